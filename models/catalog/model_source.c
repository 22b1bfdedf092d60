#include "models/catalog/model_source.h"

#include "models/catalog/hugging_face.h"

bool model_read(Document *document, cJSON *object, Llm *llm) {
    *llm = (Llm){0};
    return param_read(document, object, llm_params, llm) && llm_kind.check(document, object, llm);
}

static bool find_model(Document *document, Catalog *catalog, cJSON *node, Llm *llm, const char **name) {
    if (cJSON_IsString(node) && !hugging_face_import(document, node))
        return false;
    if (cJSON_IsObject(node)) {
        *name = "a custom model";
        return model_read(document, node, llm);
    }
    if (!cJSON_IsString(node))
        return document_reject(document, node,
                               "a model cannot be %s\nname one from \"rackcast catalog\", or describe it in an object",
                               json_kind(node));
    const CatalogEntry *entry = catalog_use(catalog, &llm_kind, node->valuestring, node);
    if (!entry)
        return false;
    *name = entry->name;
    *llm = *(const Llm *)entry->spec;
    return true;
}

bool model_resolve(Document *document, Catalog *catalog, cJSON *node, Llm *llm, const char **name) {
    if (!find_model(document, catalog, node, llm, name))
        return false;
    LLM_EACH_KIND (kind, llm) {
        if (mixer_types[kind->spec.mixer]->measured)
            continue;
        CatalogEntry *entry = catalog_use(catalog, &mixer_kernels_kind, "mixers", NULL);
        catalog_rely_on(entry, label_format("%s_speed", mixer_names[kind->spec.mixer]).text);
        llm->kernels = entry->spec;
    }
    return true;
}

void model_check_length(Document *document, const cJSON *node, const Llm *llm, const char *what, double tokens) {
    if (llm->max_sequence && tokens > llm->max_sequence)
        document_warn(document, node,
                      "%s of %s tokens is beyond the model's limit of %s\nit is priced as if the model had been "
                      "extended to that length",
                      what, label_count(tokens).text, label_count(llm->max_sequence).text);
}
