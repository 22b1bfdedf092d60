#include "sim/input/override.h"

#include "sim/input/document_places.h"

#include <string.h>

Override override_parse(Arena *arena, const char *origin, const char *assignment) {
    const char *equals = strchr(assignment, '=');
    if (!equals)
        return override_written(origin, assignment, NULL);
    return override_written(origin, arena_format(arena, "%.*s", (int)(equals - assignment), assignment), equals + 1);
}

Overrides overrides_with(Arena *arena, Overrides base, Override last) {
    const size_t count = base.count + 1;
    Override *items = arena_adopt(arena, NEW(Override, count));
    for (size_t i = 0; i < base.count; i++)
        items[i] = base.items[i];
    items[base.count] = last;
    return (Overrides){.items = items, .count = count, .capacity = count};
}

const Override *overrides_find(Overrides overrides, const char *path) {
    const Override *last = NULL;
    LIST_EACH (override, overrides)
        if (text_equal(override->path, path))
            last = override;
    return last;
}

static bool have_same_value(const Override *first, const Override *second) {
    switch (first->kind) {
    case OVERRIDE_WRITTEN:
    case OVERRIDE_TEXT:
        return first->text && second->text && text_equal(first->text, second->text);
    case OVERRIDE_NUMBER:
        return first->number == second->number;
    case OVERRIDE_FLAG:
        return first->flag == second->flag;
    case OVERRIDE_TREE:
        return first->tree == second->tree;
    case OVERRIDE_EMPTY:
    case OVERRIDE_REMOVAL:
        break;
    }
    return true;
}

bool overrides_equal(Overrides first, Overrides second) {
    if (first.count != second.count)
        return false;
    for (size_t i = 0; i < first.count; i++) {
        const Override *one = &first.items[i], *other = &second.items[i];
        if (one->kind != other->kind || !text_equal(one->path, other->path) || !have_same_value(one, other))
            return false;
    }
    return true;
}

static bool lacks_value(const Override *override) {
    return override->kind == OVERRIDE_WRITTEN && !override->text;
}

static const char *describe_value(Arena *arena, const Override *override) {
    switch (override->kind) {
    case OVERRIDE_WRITTEN:
    case OVERRIDE_TEXT:
        return override->text;
    case OVERRIDE_NUMBER:
        return arena_format(arena, "%s", json_digits(override->number).text);
    case OVERRIDE_FLAG:
        return override->flag ? "true" : "false";
    case OVERRIDE_TREE:
        return arena_format(arena, "%s", text_tidy(json_display(override->tree).text).text);
    case OVERRIDE_EMPTY:
        return "{}";
    case OVERRIDE_REMOVAL:
        break;
    }
    return "null";
}

const char *override_describe(Arena *arena, const Override *override) {
    if (lacks_value(override))
        return override->path;
    return arena_format(arena, "%s=%s", override->path, describe_value(arena, override));
}

static cJSON *create_value(const Override *override, Error *why_not_json) {
    switch (override->kind) {
    case OVERRIDE_WRITTEN:
        return document_lenient_value(override->text, why_not_json);
    case OVERRIDE_TEXT:
        return cJSON_CreateString(override->text);
    case OVERRIDE_NUMBER:
        return cJSON_CreateNumber(override->number);
    case OVERRIDE_FLAG:
        return cJSON_CreateBool(override->flag);
    case OVERRIDE_TREE:
        return cJSON_Duplicate(override->tree, true);
    case OVERRIDE_EMPTY:
        return cJSON_CreateObject();
    case OVERRIDE_REMOVAL:
        break;
    }
    return cJSON_CreateNull();
}

/* `parent` has no member that `path` starts with. Says why none can be added; "" if one can. */
static Label why_not_added(Document *document, const cJSON *parent, const char *path) {
    if (cJSON_IsArray(parent))
        return label_format("%s has no item \"%s\"\nit has %d, numbered from 0", document_key(document, parent), path,
                            cJSON_GetArraySize(parent));
    if (cJSON_IsBool(parent))
        return label_format("%s is true or false, and has no \"%s\"\nmake it an object, such as {}",
                            document_key(document, parent), path);
    if (!cJSON_IsObject(parent) || *path == '\0' || *path == '.')
        return label_format("the path cannot go on with \"%s\"\nwrite keys joined by dots, as in cluster.racks=16",
                            path);
    if (strcspn(path, "[") < strcspn(path, "."))
        return label_format("there is no list \"%.*s\" to index\nset the whole list, as in faults.events=[{...}]",
                            (int)strcspn(path, "["), path);
    return (Label){.text = {0}};
}

/* Follows `path` to the container of its last part, adding the objects that are missing, and leaves `path` at that
 * part. NULL after rejecting the input. */
static cJSON *reach(Document *document, cJSON *parent, const char **path, Place place) {
    for (int depth = 1; depth <= JSON_DEEPEST_NESTING; depth++) {
        const char *rest = NULL;
        cJSON *child = json_step(parent, *path, &rest);
        if (child && !*rest)
            return parent;
        if (!child) {
            const Label obstacle = why_not_added(document, parent, *path);
            if (*obstacle.text) {
                document_reject_at(document, place.source, 0, obstacle.text);
                return NULL;
            }
            const char *dot = strchr(*path, '.');
            if (!dot)
                return parent;
            child = json_section(parent, arena_format(&document->arena, "%.*s", (int)(dot - *path), *path));
            place.parent = parent->valueint;
            document_add_places(document, child, place, NULL);
            rest = dot + 1;
        }
        parent = child;
        *path = rest;
    }
    document_reject_at(document, place.source, 0, "the path is more than 64 levels deep\ncheck it");
    return NULL;
}

static bool removes(const Override *override) {
    return override->kind == OVERRIDE_REMOVAL ||
           (override->kind == OVERRIDE_WRITTEN && text_equal(override->text, "null"));
}

/* Text that opens a bracket was meant as JSON, and is not to pass as plain text. */
static bool is_broken_json(const Override *override, const cJSON *value) {
    return override->kind == OVERRIDE_WRITTEN && cJSON_IsString(value) &&
           (*override->text == '{' || *override->text == '[');
}

bool override_apply(Document *document, cJSON *root, const Override *override) {
    const Source *source =
        document_add_source(document, override->origin, override_describe(&document->arena, override), true);
    if (lacks_value(override) || !text_is_one_line(source->text))
        return document_reject_at(document, source, 0,
                                  "expected PATH=VALUE, in UTF-8 on one line\nfor example cluster.racks=16");
    Place place = {.source = source, .value_offset = strlen(override->path) + strlen("=")};
    const char *key = override->path;
    cJSON *parent = reach(document, root, &key, place);
    if (!parent)
        return false;
    cJSON *old = json_step(parent, key, &(const char *){NULL});
    if (old && removes(override)) {
        cJSON_Delete(cJSON_DetachItemViaPointer(parent, old));
        return true;
    }
    Error why_not_json = {.text = {0}};
    cJSON *value = memory_checked(create_value(override, &why_not_json));
    place.parent = parent->valueint;
    place.position = old ? document->places.items[old->valueint].position : 0;
    document_attach(parent, old, key, value);
    document_add_places(document, value, place, NULL);
    if (is_broken_json(override, value))
        return document_reject(document, value, "%s", why_not_json.text);
    return document_check_keys(document, value);
}
