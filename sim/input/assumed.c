#include "sim/input/assumed.h"

void assumed_add(cJSON *list, const char *path, const char *key, const char *value, const char *source) {
    cJSON *item = json_append_object(list);
    cJSON_AddStringToObject(item, "key", label_format("%s.%s", path, key).text);
    cJSON_AddStringToObject(item, "value", value);
    cJSON_AddStringToObject(item, "source", source);
}

/* A default counts whether it was left out or written out, so the resolved scenario gives the same list. */
void assumed_add_defaults_in_use(cJSON *list, const char *path, const cJSON *section, const Param *table,
                                 bool conditional) {
    for (const Param *param = table; param->key; param = param_next(param)) {
        if (!param->assumed || (param->conditional && !conditional) ||
            !text_equal(json_display(json_get(section, param->key)).text, param->fallback))
            continue;
        assumed_add(list, path, param->key, param->fallback, param->help);
    }
}

void assumed_add_defaults(cJSON *list, const char *path, const cJSON *section, const Param *table) {
    assumed_add_defaults_in_use(list, path, section, table, true);
}
