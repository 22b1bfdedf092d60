/* Which of the catalog's figures a run rests on, and how well they are known. */
#include "models/catalog/catalog_state.h"
#include "models/catalog/reliability.h"

void catalog_rely_on(CatalogEntry *entry, const char *key) {
    Figure *figure = catalog_figure(entry, key);
    if (figure)
        figure->relied_on = true;
}

bool catalog_is_calibrated(const Figure *figure) {
    return figure->status == STATUS_FITTED && figure->param->most_plausible > 0;
}

bool catalog_is_uncertain(const CatalogEntry *entry, const Figure *figure) {
    const bool of_failures = entry->kind == &reliability_kind || text_ends_with(figure->param->key, "mtbf");
    if (figure->param->reference || figure->status == STATUS_USER || catalog_is_calibrated(figure))
        return false;
    return of_failures || figure->status == STATUS_ASSUMED || figure->status == STATUS_FITTED;
}

void catalog_list_assumptions(const Catalog *catalog, cJSON *list) {
    LIST_EACH (entry, catalog->entries)
        LIST_EACH (figure, (*entry)->figures) {
            const Param *param = figure->param;
            if (!(*entry)->used || !catalog_is_uncertain(*entry, figure) || (param->conditional && !figure->relied_on))
                continue;
            cJSON *item = json_append_object(list);
            cJSON_AddStringToObject(item, "key", label_format("catalog.%s.%s", (*entry)->name, param->key).text);
            cJSON_AddItemToObject(item, "value", cJSON_Duplicate(figure->value, true));
            cJSON_AddStringToObject(item, "source", figure->source);
        }
}

Label catalog_projected(const Catalog *catalog) {
    const char *projected = "";
    LIST_EACH (entry, catalog->entries) {
        if (!(*entry)->used || !(*entry)->projection)
            continue;
        if (!(*entry)->projected)
            return label_format("nobody has published measurements of this hardware.");
        projected = (*entry)->projected;
    }
    return label_format("%s", projected);
}
