/* Changes a scenario by its parameter tables, so that a new key is fuzzed as soon as it is declared. */
#include "tests/fuzz/fuzz.h"

#include <string.h>

static const Param *any_param(RandomStream *stream, const Param *table) {
    const Param *picked = table;
    uint32_t seen = 0;
    for (const Param *param = table; param->key; param = param_next(param))
        picked = trial_pick(stream, ++seen) ? picked : param;
    return picked;
}

static Label edge_value(RandomStream *stream, const Param *param) {
    static const char *const strays[] = {"null", "true", "false", "0",    "1",           "3",          "-1",    "0.5",
                                         "{}",   "[]",   "[[]]",  "\"\"", "{\"a\": {}}", "[\"a\", 1]", "rack*", "1 d"};
    const double edges[] = {param->min, param->max, param->min + 1, param->min + trial_pick(stream, 64),
                            param->max * pow(1e-9, random_uniform(stream))};
    const double value = edges[trial_pick(stream, COUNT_OF(edges))];
    uint32_t choices = 0;
    while (param->choices && param->choices[choices])
        choices++;
    if (param->word && !trial_pick(stream, 4))
        return label_format("%s", param->word);
    if (choices)
        return label_format("%s", param->choices[trial_pick(stream, choices)]);
    if (param->type == PARAM_COUNT)
        return json_digits(floor(value));
    if (param->type == PARAM_QUANTITY || param->type == PARAM_DISTRIBUTION)
        return units_format(value, param->unit);
    return label_format("%s", strays[trial_pick(stream, param->type == PARAM_FLAG ? 3 : COUNT_OF(strays))]);
}

static void change(Document *document, RandomStream *stream, cJSON *object, const Param *table) {
    const Param *param = any_param(stream, table);
    if (!param->children || !trial_pick(stream, 16)) {
        document_choose(document, object, param->key, edge_value(stream, param).text);
        return;
    }
    cJSON *inner = json_section(object, param->key);
    if (inner->child && (param->type == PARAM_NAMED || param->type == PARAM_LIST))
        inner = cJSON_GetArrayItem(inner, (int)trial_pick(stream, (uint32_t)cJSON_GetArraySize(inner)));
    else if (cJSON_IsObject(inner) && param->type == PARAM_NAMED)
        inner = json_section(inner, "a");
    if (cJSON_IsObject(inner))
        change(document, stream, inner, param->children);
}

char *fuzz_mutate_scenario(const char *text, unsigned seed) {
    Document *document = document_create();
    RandomStream stream = random_stream(seed, "mutation", "");
    cJSON *root = document_parse(document, "", text);
    if (cJSON_IsObject(root))
        change(document, &stream, root, scenario_params);
    char *changed = cJSON_IsObject(root) ? json_print(root, false) : NULL;
    document_destroy(document);
    return changed;
}
