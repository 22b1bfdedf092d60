/* Parsing into a document, and merging its trees. */
#include "sim/input/document_places.h"
#include "sim/input/input_file.h"

#include <search.h>
#include <string.h>

enum { LARGEST_FILE_BYTES = 128 * 1000 * 1000, MOST_KEYS = 4096 };

Document *document_create(void) {
    Document *document = NEW(Document, 1);
    LIST_PUSH(document->places, (Place){0});
    return document;
}

void document_destroy(Document *document) {
    if (!document)
        return;
    LIST_EACH (tree, document->trees)
        cJSON_Delete(*tree);
    free(document->trees.items);
    free(document->places.items);
    free(document->warnings.items);
    free(document->ranges.items);
    arena_clear(&document->arena);
    free(document);
}

Arena *document_arena(Document *document) {
    return &document->arena;
}

const Source *document_add_source(Document *document, const char *name, const char *text, bool command_line) {
    Source *source = arena_adopt(&document->arena, NEW(Source, 1));
    *source = (Source){.name = arena_format(&document->arena, "%s", name),
                       .text = arena_format(&document->arena, "%s", text),
                       .command_line = command_line};
    return source;
}

void document_add_places(Document *document, cJSON *node, Place place, const JsonSpot **spots) {
    if (spots) {
        place.key_offset = (*spots)->key;
        place.value_offset = (*spots)->value;
        (*spots)++;
    }
    place.key = node->string ? arena_format(&document->arena, "%s", node->string) : NULL;
    node->valueint = (int)document->places.count;
    LIST_PUSH(document->places, place);
    place.parent = node->valueint;
    place.position = 0;
    for (cJSON *child = node->child; child; child = child->next, place.position++)
        document_add_places(document, child, place, spots);
}

static int by_key(const void *first, const void *second) {
    return strcmp(((const cJSON *)first)->string, ((const cJSON *)second)->string);
}

static bool check_keys(Document *document, const cJSON *node, size_t most) {
    void *seen = NULL;
    size_t count = 0;
    bool good = true;
    for (const cJSON *child = node->child; good && child; child = child->next) {
        count += child->string != NULL;
        if (count > most)
            good = document_reject(document, node, "this object has more than %zu keys\nuse fewer", most);
        else if (child->string && *(const cJSON **)memory_checked(tsearch(child, &seen, by_key)) != child)
            good = document_reject(document, child, "\"%s\" is given twice\nkeep one of the two", child->string);
        else
            good = check_keys(document, child, most);
    }
    while (seen)
        tdelete(*(const cJSON **)seen, &seen, by_key);
    return good;
}

bool document_check_keys(Document *document, const cJSON *node) {
    return check_keys(document, node, MOST_KEYS);
}

/* The scan has left 0 in place of Infinity and NaN. */
static void restore_numbers(const Document *document, cJSON *node) {
    const Place *place = &document->places.items[node->valueint];
    if (cJSON_IsNumber(node))
        node->valuedouble = strtod(place->source->text + place->value_offset, NULL);
    for (cJSON *child = node->child; child; child = child->next)
        restore_numbers(document, child);
}

/* NULL if `text` is not JSON; `scan` then says why. */
static cJSON *scan_and_parse(const char *text, JsonScan *scan) {
    char *blanked = memory_checked(strdup(text));
    cJSON *tree = NULL;
    if (json_scan(blanked, scan)) {
        const char *end = blanked;
        tree = cJSON_ParseWithOpts(blanked, &end, true);
        scan->error_offset = (size_t)(end - blanked);
        if (!tree)
            error_set(&scan->error, "this is not valid JSON\ncheck the \\u escapes near here");
    }
    free(blanked);
    return tree;
}

static cJSON *parse(Document *document, const char *name, const char *text, size_t length, bool foreign) {
    const Source *source = document_add_source(document, name, text, false);
    const size_t readable = text_valid_length(text, strlen(text));
    if (readable < length) {
        document_reject_at(document, source, readable,
                           "this is not UTF-8 text; it may be UTF-16 or a Windows code page\nsave the file as UTF-8");
        return NULL;
    }
    JsonScan scan = {.foreign = foreign};
    cJSON *tree = scan_and_parse(text, &scan);
    if (tree) {
        const JsonSpot *spots = scan.spots.items;
        LIST_PUSH(document->trees, tree);
        document_add_places(document, tree, (Place){.source = source}, &spots);
    } else {
        document_reject_at(document, source, scan.error_offset, scan.error.text);
    }
    free(scan.spots.items);
    if (tree && foreign)
        restore_numbers(document, tree);
    return tree && check_keys(document, tree, foreign ? JSON_MOST_VALUES : MOST_KEYS) ? tree : NULL;
}

cJSON *document_parse(Document *document, const char *name, const char *text) {
    return parse(document, name, text, strlen(text), false);
}

static cJSON *load(Document *document, const char *path, const cJSON *asked_by, bool foreign) {
    Error error;
    size_t length;
    char *text = input_file_read(path, LARGEST_FILE_BYTES, &length, &error);
    if (!text) {
        document_reject(document, asked_by, "%s", error.text);
        return NULL;
    }
    cJSON *tree = parse(document, path, text, length, foreign);
    free(text);
    return tree;
}

cJSON *document_load(Document *document, const char *path, const cJSON *asked_by) {
    return load(document, path, asked_by, false);
}

cJSON *document_load_foreign(Document *document, const char *path, const cJSON *asked_by) {
    return load(document, path, asked_by, true);
}

cJSON *document_copy(Document *document, const cJSON *node) {
    cJSON *copy = memory_checked(cJSON_Duplicate(node, true));
    LIST_PUSH(document->trees, copy);
    return copy;
}

cJSON *document_import(Document *document, const cJSON *tree) {
    cJSON *copy = document_copy(document, tree);
    document_add_places(document, copy, (Place){0}, NULL);
    return copy;
}

void document_attach(cJSON *parent, cJSON *old, const char *key, cJSON *value) {
    if (!old)
        cJSON_AddItemToObject(parent, key, value);
    else if (cJSON_IsObject(parent))
        cJSON_ReplaceItemInObjectCaseSensitive(parent, old->string, value);
    else
        cJSON_ReplaceItemViaPointer(parent, old, value);
}

cJSON *document_lenient_value(const char *text, Error *why_not_json) {
    JsonScan scan = {0};
    cJSON *value = scan_and_parse(text, &scan);
    free(scan.spots.items);
    *why_not_json = scan.error;
    return value ? value : memory_checked(cJSON_CreateString(text));
}

cJSON *document_choose(Document *document, cJSON *object, const char *key, const char *value) {
    Error ignored;
    cJSON *node = document_lenient_value(value, &ignored);
    document_attach(object, json_get(object, key), key, node);
    document_add_places(document, node, (Place){.parent = object->valueint}, NULL);
    return node;
}

bool document_was_given(const Document *document, const cJSON *node) {
    return node && document->places.items[node->valueint].source;
}

bool document_same_origin(const Document *document, const cJSON *a, const cJSON *b) {
    return document->places.items[a->valueint].source == document->places.items[b->valueint].source;
}

void document_merge(cJSON *target, const cJSON *patch) {
    target->valueint = patch->valueint;
    for (const cJSON *member = patch->child; member; member = member->next) {
        cJSON *old = json_get(target, member->string);
        if (cJSON_IsNull(member) && old && !cJSON_IsNull(old)) {
            cJSON_DeleteItemFromObjectCaseSensitive(target, member->string);
            continue;
        }
        const bool nested = cJSON_IsObject(member);
        if (!nested || !cJSON_IsObject(old))
            document_attach(target, old, member->string,
                            memory_checked(nested ? cJSON_CreateObject() : cJSON_Duplicate(member, true)));
        if (nested)
            document_merge(json_get(target, member->string), member);
    }
}

void document_prefer_text(Document *document, cJSON *node) {
    const Place *place = &document->places.items[node->valueint];
    if (!cJSON_IsNumber(node) || !place->source || !place->source->command_line)
        return;
    const char *typed = place->source->text + place->value_offset;
    if (*typed != '{' && *typed != '[') {
        node->valuestring = memory_checked(strdup(typed));
        node->type = cJSON_String;
    }
}

const char *document_file_named(Document *document, const cJSON *node) {
    const Source *source = document->places.items[node->valueint].source;
    const char *slash = source && !source->command_line ? strrchr(source->name, '/') : NULL;
    if (!slash || node->valuestring[0] == '/')
        return node->valuestring;
    return arena_format(&document->arena, "%.*s/%s", (int)(slash - source->name), source->name, node->valuestring);
}
