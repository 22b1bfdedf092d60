/* Parsing into a document, and changing it. */
#include "sim/input/document_places.h"
#include "sim/input/input_file.h"
#include "sim/input/json_scan.h"

#include <ctype.h>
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
    arena_clear(&document->arena);
    free(document);
}

Arena *document_arena(Document *document) {
    return &document->arena;
}

static const Source *add_source(Document *document, const char *name, const char *text, bool command_line) {
    Source *source = arena_adopt(&document->arena, NEW(Source, 1));
    *source = (Source){.name = arena_format(&document->arena, "%s", name),
                       .text = arena_format(&document->arena, "%s", text),
                       .command_line = command_line};
    return source;
}

/* Gives `node` and all below it a place. With `spots`, it takes their offsets in order. */
static void add_places(Document *document, cJSON *node, Place place, const JsonSpot **spots) {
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
        add_places(document, child, place, spots);
}

static int by_key(const void *first, const void *second) {
    return strcmp(((const cJSON *)first)->string, ((const cJSON *)second)->string);
}

static void leave_node(void *node) {
    (void)node;
}

static bool keys_are_unique(Document *document, const cJSON *node) {
    void *seen = NULL;
    size_t count = 0;
    bool good = true;
    for (const cJSON *child = node->child; good && child; child = child->next)
        if (child->string && ++count > MOST_KEYS)
            good = document_reject(document, node, "this object has more than %d keys\nuse fewer", MOST_KEYS);
        else if (child->string && *(const cJSON **)memory_checked(tsearch(child, &seen, by_key)) != child)
            good = document_reject(document, child, "\"%s\" is given twice\nkeep one of the two", child->string);
        else
            good = keys_are_unique(document, child);
    tdestroy(seen, leave_node);
    return good;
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

static cJSON *parse(Document *document, const char *name, const char *text, size_t length) {
    const Source *source = add_source(document, name, text, false);
    const size_t readable = text_valid_length(text, strlen(text));
    if (readable < length) {
        document_reject_at(document, source, readable,
                           "this is not UTF-8 text; it may be UTF-16 or a Windows code page\nsave the file as UTF-8");
        return NULL;
    }
    JsonScan scan = {0};
    cJSON *tree = scan_and_parse(text, &scan);
    if (tree) {
        const JsonSpot *spots = scan.spots.items;
        LIST_PUSH(document->trees, tree);
        add_places(document, tree, (Place){.source = source}, &spots);
    } else {
        document_reject_at(document, source, scan.error_offset, scan.error.text);
    }
    free(scan.spots.items);
    return tree && keys_are_unique(document, tree) ? tree : NULL;
}

cJSON *document_parse(Document *document, const char *name, const char *text) {
    return parse(document, name, text, strlen(text));
}

cJSON *document_load(Document *document, const char *path, const cJSON *asked_by) {
    Error error;
    size_t length;
    char *text = input_file_read(path, LARGEST_FILE_BYTES, &length, &error);
    if (!text) {
        document_reject(document, asked_by, "%s", error.text);
        return NULL;
    }
    cJSON *tree = parse(document, path, text, length);
    free(text);
    return tree;
}

cJSON *document_copy(Document *document, const cJSON *node) {
    cJSON *copy = memory_checked(cJSON_Duplicate(node, true));
    LIST_PUSH(document->trees, copy);
    return copy;
}

/* Puts `value` in place of `old`, or else at the end of `parent` under `key`. */
static void attach(cJSON *parent, cJSON *old, const char *key, cJSON *value) {
    if (!old)
        cJSON_AddItemToObject(parent, key, value);
    else if (cJSON_IsObject(parent))
        cJSON_ReplaceItemInObjectCaseSensitive(parent, old->string, value);
    else
        cJSON_ReplaceItemViaPointer(parent, old, value);
}

/* JSON if it reads as JSON, and otherwise the text itself. */
static cJSON *lenient_value(const char *text, Error *why_not_json) {
    JsonScan scan = {0};
    cJSON *value = scan_and_parse(text, &scan);
    free(scan.spots.items);
    *why_not_json = scan.error;
    return value ? value : memory_checked(cJSON_CreateString(text));
}

cJSON *document_choose(Document *document, cJSON *object, const char *key, const char *value) {
    Error ignored;
    cJSON *node = lenient_value(value, &ignored);
    attach(object, json_get(object, key), key, node);
    add_places(document, node, (Place){.parent = object->valueint}, NULL);
    return node;
}

/* Follows `path` to the container of its last part, adding the objects that are missing. */
static cJSON *reach(Document *document, cJSON *parent, const char **path, Place place) {
    for (int depth = 1;; depth++) {
        if (depth > JSON_DEEPEST_NESTING) {
            document_reject_at(document, place.source, 0, "the path is more than 64 levels deep\ncheck it");
            return NULL;
        }
        const char *rest = NULL, *dot = strchr(*path, '.');
        cJSON *child = json_step(parent, *path, &rest);
        if (child && !*rest)
            return parent;
        if (!child && (!cJSON_IsObject(parent) || !**path || dot == *path)) {
            const Label message =
                cJSON_IsArray(parent) ? label_format("%s has no item \"%s\"\nit has %d, numbered from 0",
                                                     document_key(document, parent), *path, cJSON_GetArraySize(parent))
                : cJSON_IsBool(parent)
                    ? label_format("%s is true or false, and has no \"%s\"\nmake it an object, such as {}",
                                   document_key(document, parent), *path)
                    : label_format(
                          "the path cannot go on with \"%s\"\nwrite keys joined by dots, as in cluster.racks=16",
                          *path);
            document_reject_at(document, place.source, 0, message.text);
            return NULL;
        }
        if (!child && strcspn(*path, "[") < strcspn(*path, ".")) {
            document_reject_at(
                document, place.source, 0,
                label_format("there is no list \"%.*s\" to index\nset the whole list, as in faults.events=[{...}]",
                             (int)strcspn(*path, "["), *path)
                    .text);
            return NULL;
        }
        if (!child && !dot)
            return parent;
        if (!child) {
            child = json_section(parent, arena_format(&document->arena, "%.*s", (int)(dot - *path), *path));
            place.parent = parent->valueint;
            add_places(document, child, place, NULL);
            rest = dot + 1;
        }
        parent = child;
        *path = rest;
    }
}

static bool is_plain_text(const char *text) {
    for (const char *at = text; *at; at++)
        if (iscntrl((unsigned char)*at))
            return false;
    return text_valid_length(text, strlen(text)) == strlen(text);
}

bool document_assign(Document *document, cJSON *root, const char *option, const char *assignment) {
    const Source *source = add_source(document, option, assignment, true);
    const char *equals = strchr(assignment, '=');
    if (!equals || !is_plain_text(assignment))
        return document_reject_at(document, source, 0,
                                  "expected PATH=VALUE, in UTF-8 on one line\nfor example cluster.racks=16");
    const char *path = arena_format(&document->arena, "%.*s", (int)(equals - assignment), assignment), *rest;
    Place place = {.source = source, .value_offset = (size_t)(equals + 1 - assignment)};
    cJSON *parent = reach(document, root, &path, place);
    if (!parent)
        return false;
    cJSON *old = json_step(parent, path, &rest);
    if (old && text_equal(equals + 1, "null")) {
        cJSON_Delete(cJSON_DetachItemViaPointer(parent, old));
        return true;
    }
    Error why_not_json;
    cJSON *value = lenient_value(equals + 1, &why_not_json);
    place.parent = parent->valueint;
    place.position = old ? document->places.items[old->valueint].position : 0;
    attach(parent, old, path, value);
    add_places(document, value, place, NULL);
    if (cJSON_IsString(value) && (equals[1] == '{' || equals[1] == '['))
        return document_reject(document, value, "%s", why_not_json.text);
    return keys_are_unique(document, value);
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
            attach(target, old, member->string,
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
