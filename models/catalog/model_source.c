#include "models/catalog/model_source.h"

#include "models/catalog/hugging_face.h"

bool model_resolve(Document *document, Catalog *catalog, cJSON *node, Llm *llm, const char **name) {
    if (cJSON_IsString(node) && !hugging_face_import(document, node))
        return false;
    if (cJSON_IsObject(node)) {
        *name = "a custom model";
        return param_read(document, node, llm_params, llm) && llm_kind.check(document, node, llm);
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
