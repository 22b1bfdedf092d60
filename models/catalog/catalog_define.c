/* Reads the definition of one entry: its header, its figures, and the struct that its kind makes of them. */
#include "models/catalog/catalog_state.h"

typedef struct {
    uint32_t format;
    const char *kind, *like, *description, *source, *projected;
    FigureStatus status;
    bool projection;
} Header;

const Param catalog_entry_params[] = {
    {.key = "format",
     COUNT(Header, format, 1, CATALOG_FORMAT),
     .absent = "the current one",
     .help = "Version of the entry's format"},
    {.key = "kind",
     TEXT(Header, kind),
     .absent = "that of the entry which it overrides or is like",
     .help = "What a new entry is"},
    {.key = "like", TEXT(Header, like), .absent = "none", .help = "An entry whose figures a new entry starts from"},
    {.key = "description", TEXT(Header, description), .absent = "none", .help = "One line about the entry"},
    {.key = "projection",
     FLAG(Header, projection),
     .absent = "false",
     .help = "Results on it are projections, and say so"},
    {.key = "projected",
     TEXT(Header, projected),
     .absent = "all of it",
     .help = "Of a projection that is partly measured: a sentence on what is not"},
    {.key = "status",
     CHOICE(Header, status, figure_status_names),
     .absent = "user",
     .help = "Status of the figures that give none"},
    {.key = "source", TEXT(Header, source), .absent = "the scenario", .help = "Source of the figures that give none"},
    {0},
};

const Param catalog_figure_params[] = {
    {.key = "value", CUSTOM(Figure, value), .schema = "{}", .form = "the figure's value", .help = "The figure"},
    {.key = "status", CHOICE(Figure, status, figure_status_names), .absent = "the entry's", .help = "How it is known"},
    {.key = "source", TEXT(Figure, source), .absent = "the entry's", .help = "Where it is from"},
    {0},
};

static bool set_figure(Document *document, CatalogEntry *entry, cJSON *member, const Header *header, bool overrides) {
    Figure figure = {.param = param_find(entry->kind->figures, member->string),
                     .value = member,
                     .status = header->status,
                     .source = header->source,
                     .origin = entry->name};
    if (!figure.param) {
        Suggestion suggestion = {.typed = member->string};
        for (const Param *param = entry->kind->figures; param->key; param++)
            suggestion_offer(&suggestion, param->key);
        return document_reject(document, member, "a %s has no figure \"%s\"\n%s", entry->kind->name, member->string,
                               suggestion_remedy(&suggestion).text);
    }
    if (figure.param->reference && overrides)
        return document_reject(document, member,
                               "no model in this version reads \"%s\", so it cannot change a result\nremove it",
                               member->string);
    if (cJSON_IsObject(member) && !param_read(document, member, catalog_figure_params, &figure))
        return false;
    Figure *old = catalog_figure(entry, member->string);
    if (old)
        *old = figure;
    else
        LIST_PUSH(entry->figures, figure);
    return true;
}

static bool read_spec(const Catalog *catalog, CatalogEntry *entry, const cJSON *definition) {
    Document *document = catalog->document;
    cJSON *values = document_copy(document, definition);
    while (values->child)
        cJSON_DeleteItemFromArray(values, 0);
    LIST_EACH (figure, entry->figures) {
        if (figure->param->type == PARAM_TEXT)
            document_prefer_text(document, figure->value);
        cJSON_AddItemToObject(values, figure->param->key, cJSON_Duplicate(figure->value, true));
    }
    const Param *price = catalog_per_dollar(catalog) == 1 ? NULL : param_find(entry->kind->figures, "price");
    if (price && !json_get(values, "price"))
        document_choose(document, values, "price",
                        json_digits(strtod(price->fallback, NULL) * catalog_per_dollar(catalog)).text);
    free(entry->spec);
    entry->spec = memory_new(1, entry->kind->spec_size);
    if (!param_read(document, values, entry->kind->figures, entry->spec))
        return false;
    for (const Param *param = entry->kind->figures; param->key; param++)
        if (param->assumed && !catalog_figure(entry, param->key))
            LIST_PUSH(entry->figures, (Figure){.param = param,
                                               .value = json_get(values, param->key),
                                               .status = STATUS_ASSUMED,
                                               .origin = entry->name,
                                               .source = "The default; none is known for this entry"});
    return !entry->kind->check || entry->kind->check(document, values, entry->spec);
}

static const CatalogKind *kind_named(Document *document, const cJSON *node) {
    Suggestion suggestion = {.typed = node->valuestring};
    for (const CatalogKind *const *kind = catalog_kinds; *kind; kind++) {
        if (text_equal((*kind)->name, node->valuestring))
            return *kind;
        suggestion_offer(&suggestion, (*kind)->name);
    }
    document_reject(document, node, "unknown kind \"%s\"\n%s", node->valuestring, suggestion_remedy(&suggestion).text);
    return NULL;
}

static CatalogEntry *add_entry(Catalog *catalog, const char *name, const cJSON *definition, const Header *header) {
    CatalogEntry entry = {.description = ""};
    if (header->kind) {
        entry.kind = kind_named(catalog->document, json_get(definition, "kind"));
        if (!entry.kind)
            return NULL;
    }
    if (header->like) {
        const CatalogEntry *base = catalog_find(catalog, entry.kind, header->like, json_get(definition, "like"));
        if (!base)
            return NULL;
        entry.kind = base->kind;
        entry.projection = base->projection;
        entry.projected = base->projected;
        LIST_EACH (figure, base->figures)
            LIST_PUSH(entry.figures, *figure);
    }
    if (!entry.kind) {
        Suggestion suggestion = {.typed = name};
        LIST_EACH (other, catalog->entries)
            suggestion_offer(&suggestion, (*other)->name);
        document_reject(catalog->document, definition,
                        "the catalog has no entry \"%s\", and a new one needs \"kind\" or \"like\"\n%s", name,
                        suggestion_remedy(&suggestion).text);
        return NULL;
    }
    entry.name = arena_format(document_arena(catalog->document), "%s", name);
    LIST_PUSH(catalog->entries, memory_copy(&entry, 1, sizeof entry));
    return catalog->entries.items[catalog->entries.count - 1];
}

static void drop_retired_figures(Document *document, const CatalogKind *kind, const char *name, cJSON *definition) {
    for (const RetiredFigure *retired = kind->retired; retired && retired->key; retired++) {
        cJSON *figure = json_get(definition, retired->key);
        if (!figure)
            continue;
        document_warn(document, figure,
                      "%s.%s no longer exists, and is dropped\nits work is now done by %s. If it came from a "
                      "calibration, calibrate again",
                      name, retired->key, retired->successor);
        cJSON_Delete(cJSON_DetachItemViaPointer(definition, figure));
    }
}

bool catalog_define(Catalog *catalog, const char *name, cJSON *definition) {
    Document *document = catalog->document;
    if (!cJSON_IsObject(definition))
        return document_reject(document, definition, "an entry cannot be %s\nwrite an object of figures",
                               json_kind(definition));
    cJSON *reserved = document_copy(document, definition);
    for (const cJSON *member = definition->child; member; member = member->next)
        if (!param_find(catalog_entry_params, member->string))
            cJSON_DeleteItemFromObjectCaseSensitive(reserved, member->string);
    CatalogEntry *entry = catalog_lookup(catalog, name);
    Header header = {.source = "the scenario"};
    if (json_number(reserved, "format") > CATALOG_FORMAT)
        return document_reject(
            document, json_get(reserved, "format"),
            "this entry has a newer format than %d, the last that this version reads\nupgrade rackcast",
            CATALOG_FORMAT);
    if (!param_read(document, reserved, catalog_entry_params, &header))
        return false;
    if (entry && (header.like || (header.kind && !text_equal(header.kind, entry->kind->name))))
        return document_reject(document, definition,
                               "\"%s\" is already a %s in the catalog\n"
                               "give a new entry a new name, or remove \"like\" and \"kind\" to override figures",
                               name, entry->kind->name);
    const bool overrides = entry || header.like;
    if (!entry)
        entry = add_entry(catalog, name, definition, &header);
    if (!entry)
        return false;
    drop_retired_figures(document, entry->kind, name, definition);
    entry->description = header.description ? header.description : entry->description;
    entry->projected = header.projected ? header.projected : entry->projected;
    entry->projection = json_get(reserved, "projection") ? header.projection : entry->projection;
    for (cJSON *member = definition->child; member; member = member->next)
        if (!param_find(catalog_entry_params, member->string) &&
            !set_figure(document, entry, member, &header, overrides))
            return false;
    return read_spec(catalog, entry, definition);
}
