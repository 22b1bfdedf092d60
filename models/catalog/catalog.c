#include "models/catalog/catalog.h"

#include "models/catalog/catalog_state.h"
#include "models/catalog/engine.h"
#include "models/catalog/equipment.h"
#include "models/catalog/interconnect.h"
#include "models/catalog/llm.h"
#include "models/catalog/mixer_kernels.h"
#include "models/catalog/platform.h"
#include "models/catalog/reliability.h"
#include "models/catalog/tuning.h"
#include "sim/base/assets.h"
#include "sim/input/between.h"

#include <string.h>

#define FITTED "models/catalog/fitted.json"

const CatalogKind *const catalog_kinds[] = {
    &platform_kind,   &llm_kind,       &switch_kind,      &optics_kind, &envelope_kind,      &cdu_kind,
    &coolant_kind,    &climate_kind,   &reliability_kind, &nvlink_kind, &network_kind,       &expert_kernel_kind,
    &generation_kind, &framework_kind, &library_kind,     &engine_kind, &mixer_kernels_kind, NULL,
};

const char *const figure_status_names[] = {"user", "published", "derived", "fitted", "assumed", NULL};

CatalogEntry *catalog_lookup(const Catalog *catalog, const char *name) {
    LIST_EACH (entry, catalog->entries)
        if (text_equal((*entry)->name, name))
            return *entry;
    return NULL;
}

Figure *catalog_figure(const CatalogEntry *entry, const char *key) {
    LIST_EACH (figure, entry->figures)
        if (text_equal(figure->param->key, key))
            return figure;
    return NULL;
}

double catalog_per_dollar(const Catalog *catalog) {
    const double rate = json_number(catalog->scenario, "exchange_rate");
    return rate > 0 ? rate : 1;
}

static bool is_path(const char *text) {
    return text_ends_with(text, ".json") || strchr(text, '/');
}

/* The name of the entry in a file, unless another has it already. */
static Label stem_of(const char *path) {
    const char *slash = strrchr(path, '/'), *base = slash ? slash + 1 : path;
    const int length = (int)(strlen(base) - (text_ends_with(base, ".json") ? strlen(".json") : 0));
    return label_format("%.*s", length < 70 ? length : 70, base);
}

static bool names_file_of(const cJSON *node, const char *name) {
    for (const cJSON *child = node->child; child; child = child->next)
        if (names_file_of(child, name))
            return true;
    return cJSON_IsString(node) && is_path(node->valuestring) && text_equal(stem_of(node->valuestring).text, name);
}

/* Overrides of an entry that is in a file wait until `catalog_import` has read it. */
static bool awaits_file(const Catalog *catalog, const cJSON *member) {
    return cJSON_IsObject(member) && !catalog_lookup(catalog, member->string) && !json_get(member, "kind") &&
           !json_get(member, "like") && names_file_of(catalog->scenario, member->string);
}

static bool override(Catalog *catalog, const cJSON *scenario) {
    const cJSON *overrides = json_get(scenario, "catalog");
    for (cJSON *member = overrides ? overrides->child : NULL; member; member = member->next)
        if (!awaits_file(catalog, member) && !catalog_define(catalog, member->string, member))
            return false;
    return true;
}

/* "" unless the asset is an entry. */
static Label entry_name(const Asset *asset) {
    if (!text_starts_with(asset->path, "models/catalog/") || text_equal(asset->path, FITTED))
        return (Label){.text = {0}};
    const char *file = strrchr(asset->path, '/') + 1;
    return label_format("%.*s", (int)(strlen(file) - strlen(".json")), file);
}

void catalog_open_path(Document *document, cJSON *scenario, const char *path) {
    for (const Asset *asset = assets; asset->path; asset++) {
        const Label name = entry_name(asset);
        if (!strchr(name.text, '.') || !text_starts_with(path, label_format("catalog.%s.", name.text).text))
            continue;
        cJSON *section = json_get(scenario, "catalog");
        section = section ? section : document_choose(document, scenario, "catalog", "{}");
        if (cJSON_IsObject(section) && !json_get(section, name.text))
            document_choose(document, section, name.text, "{}");
    }
}

/* The constants that it takes from its relative were measured there, and are only assumed to hold here. */
static void mark_inherited(Document *document, CatalogEntry *entry, const cJSON *definition) {
    const char *relative = json_text(definition, "like");
    LIST_EACH (figure, entry->figures)
        if (figure->param->most_plausible > 0 && !json_get(definition, figure->param->key)) {
            figure->inherited_from = relative;
            figure->origin = entry->name;
            figure->status = STATUS_ASSUMED;
            figure->source = arena_format(document_arena(document), "As on %s, its nearest relative", relative);
        }
}

static void convert_price(const Catalog *catalog, const cJSON *definition) {
    cJSON *price = json_get(definition, "price");
    if (!price || catalog_per_dollar(catalog) == 1)
        return;
    const double dollars = json_number(price, "value");
    json_get(price, "value")->valuedouble = dollars * catalog_per_dollar(catalog);
    const Label source =
        label_format("%s US dollars, converted. %s", label_count(dollars).text, json_text(price, "source"));
    memory_checked(cJSON_SetValuestring(json_get(price, "source"), source.text));
}

/* An entry that is like another comes after it, and so starts from that entry's fitted constants. `fits` may be NULL.
 */
static bool define_built_in(Catalog *catalog, const Asset *asset, const cJSON *fits) {
    const Label name = entry_name(asset);
    if (!*name.text || catalog_lookup(catalog, name.text))
        return true;
    cJSON *definition = document_parse(catalog->document, asset->path, asset->text);
    const bool has_relative = json_get(definition, "like");
    for (const Asset *other = assets; has_relative && other->path; other++)
        if (text_equal(entry_name(other).text, json_text(definition, "like")) && !define_built_in(catalog, other, fits))
            return false;
    convert_price(catalog, definition);
    if (!definition || !catalog_define(catalog, name.text, definition))
        return false;
    if (has_relative)
        mark_inherited(catalog->document, catalog_lookup(catalog, name.text), definition);
    return !json_get(fits, name.text) || catalog_define(catalog, name.text, json_get(fits, name.text));
}

Catalog *catalog_create(Document *document, cJSON *scenario, bool fitted) {
    Catalog *catalog = NEW(Catalog, 1);
    *catalog = (Catalog){.document = document, .scenario = scenario};
    const cJSON *fits =
        fitted ? json_get(document_parse(document, FITTED, assets_find(FITTED)->text), "catalog") : NULL;
    bool good = true;
    for (const Asset *asset = assets; good && asset->path; asset++)
        good = define_built_in(catalog, asset, fits);
    if (good && override(catalog, scenario))
        return catalog;
    catalog_destroy(catalog);
    return NULL;
}

void catalog_destroy(Catalog *catalog) {
    if (!catalog)
        return;
    LIST_EACH (entry, catalog->entries) {
        free((*entry)->figures.items);
        free((*entry)->spec);
        free(*entry);
    }
    free(catalog->entries.items);
    free(catalog);
}

CatalogEntry *const *catalog_entries(const Catalog *catalog, size_t *count) {
    *count = catalog->entries.count;
    return catalog->entries.items;
}

CatalogEntry *catalog_find(Catalog *catalog, const CatalogKind *kind, const char *name, const cJSON *asked_by) {
    CatalogEntry *found = catalog_lookup(catalog, name);
    if (found && (!kind || found->kind == kind))
        return found;
    Suggestion suggestion = {.typed = name};
    LIST_EACH (entry, catalog->entries)
        if (!kind || (*entry)->kind == kind)
            suggestion_offer(&suggestion, (*entry)->name);
    document_reject(catalog->document, asked_by, "the catalog has no %s \"%s\"\n%s", kind ? kind->name : "entry", name,
                    suggestion_remedy(&suggestion).text);
    return NULL;
}

bool catalog_import(Catalog *catalog, cJSON *node) {
    if (catalog_lookup(catalog, node->valuestring) || !is_path(node->valuestring))
        return true;
    Document *document = catalog->document;
    const char *path = document_file_named(document, node);
    const cJSON *file = document_load(document, path, node);
    if (!file)
        return false;
    Label name = stem_of(path);
    for (int copy = 2; !name.text[0] || catalog_lookup(catalog, name.text); copy++)
        name = label_format("%s-%d", stem_of(path).text, copy);
    cJSON *definition = memory_checked(cJSON_Duplicate(file, true));
    cJSON *section = json_section(catalog->scenario, "catalog");
    cJSON *waiting = cJSON_DetachItemFromObjectCaseSensitive(section, name.text);
    for (const cJSON *figure = waiting && cJSON_IsObject(definition) ? waiting->child : NULL; figure;
         figure = figure->next) {
        cJSON_DeleteItemFromObjectCaseSensitive(definition, figure->string);
        cJSON_AddItemToObject(definition, figure->string, cJSON_Duplicate(figure, true));
    }
    cJSON_Delete(waiting);
    cJSON_AddItemToObject(section, name.text, definition);
    cJSON_SetValuestring(node, name.text);
    return between_resolve_at(document, definition, label_format("catalog.%s.", name.text).text) &&
           catalog_define(catalog, name.text, definition);
}

CatalogEntry *catalog_use(Catalog *catalog, const CatalogKind *kind, const char *name, const cJSON *asked_by) {
    CatalogEntry *entry = catalog_find(catalog, kind, name, asked_by);
    if (entry)
        entry->used = true;
    return entry;
}

const void *catalog_follow(Catalog *catalog, CatalogEntry *entry, const char *key, const CatalogKind *kind) {
    const cJSON *name = catalog_figure(entry, key)->value;
    const CatalogEntry *target = catalog_use(catalog, kind, name->valuestring, name);
    return target ? target->spec : NULL;
}
