#include "models/workload/serving/speculation.h"

#include "models/catalog/model_source.h"

#include <math.h>

enum { MOST_CHOSEN_DRAFTS = 3 };

const Param speculation_params[] = {
    {.key = "draft_tokens",
     COUNT(Speculation, draft_tokens, 1, MOST_DRAFTS),
     .absent = "from 1 to 3, whichever is fastest for the batch",
     .help = "Tokens that are drafted for each request in a pass"},
    {.key = "accepted",
     QUANTITY(Speculation, accepted, UNIT_NONE, 1, MOST_DRAFTS + 1),
     .absent = "as published for that many drafts: about 1.8, 2.3 and 2.5",
     .help = "The mean tokens that a request gains in a pass, the model's own included"},
    {.key = "model",
     CUSTOM(Speculation, model),
     .names_file = true,
     .schema = "{\"type\": [\"string\", \"object\"]}",
     .form = MODEL_FORMS,
     .absent = "the model's multi-token prediction layer, or else a head of one layer as in EAGLE",
     .help = "A smaller model that drafts"},
    {0},
};

static bool read_word(Document *document, cJSON *node, const Llm *target, bool *speculates) {
    static const char *const words[] = {"none", "mtp", NULL};
    unsigned choice;
    if (!param_read_value(document, node, &(Param){.type = PARAM_CHOICE, .choices = words}, &choice))
        return false;
    *speculates = choice > 0;
    return !*speculates || target->mtp_layers > 0 ||
           document_reject(
               document, node,
               "the model has no layer for multi-token prediction\n"
               "for a head such as EAGLE's write { \"draft_tokens\": 3 }, and add a \"model\" for a draft model");
}

static bool read_section(Document *document, Catalog *catalog, cJSON *node, const Llm *target,
                         Speculation *speculation) {
    const char *name;
    if (!param_read(document, node, speculation_params, speculation) ||
        (speculation->model && !model_resolve(document, catalog, speculation->model, &speculation->llm, &name)))
        return false;
    if (speculation->model && llm_active_parameters(&speculation->llm) >= llm_active_parameters(target))
        return document_reject(document, speculation->model,
                               "the draft model is no smaller than the one that it drafts for\nuse a smaller one");
    if (speculation->accepted > 0 && !speculation->draft_tokens)
        return document_reject(document, json_get(node, "accepted"),
                               "this depends on how many tokens are drafted\nadd \"draft_tokens\"");
    return speculation->accepted <= speculation->draft_tokens + 1 ||
           document_reject(document, json_get(node, "accepted"),
                           "a pass gives at most its %s and one more\nuse at most %u",
                           label_plural(speculation->draft_tokens, "draft token").text, speculation->draft_tokens + 1);
}

bool speculation_read(Document *document, Catalog *catalog, cJSON *node, const Llm *target, Speculation *speculation) {
    bool speculates = node != NULL;
    if (node && !(cJSON_IsObject(node) ? read_section(document, catalog, node, target, speculation)
                                       : read_word(document, node, target, &speculates)))
        return false;
    if (!speculates)
        return true;
    speculation->predicts = !speculation->model && target->mtp_layers > 0;
    speculation->least_drafts = speculation->draft_tokens ? speculation->draft_tokens : 1;
    speculation->most_drafts = speculation->draft_tokens ? speculation->draft_tokens : MOST_CHOSEN_DRAFTS;
    return true;
}

/* For 0 to 4 drafts, from github.com/SemiAnalysisAI/InferenceX, golden_al_distribution: DeepSeek V4 Pro with its own
 * layer, and Kimi K2.5 with EAGLE3, both thinking. Each further draft is taken to add half of what the last did. */
double speculation_gain(const Speculation *speculation, uint32_t drafts) {
    static const double predicted[] = {1, 1.79, 2.27, 2.49, 2.54}, drafted[] = {1, 1.83, 2.43, 2.88, 3.24};
    const double *gains = speculation->predicts ? predicted : drafted;
    const uint32_t last = COUNT_OF(predicted) - 1;
    if (drafts && speculation->accepted > 0)
        return speculation->accepted;
    if (drafts <= last)
        return gains[drafts];
    return gains[last] + (gains[last] - gains[last - 1]) * (1 - exp2(-(double)(drafts - last)));
}
