#include "sim/input/json.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

cJSON *json_get(const cJSON *object, const char *key) {
    return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
}

static bool ends_component(char next) {
    return next == '\0' || next == '.' || next == '[';
}

cJSON *json_step(const cJSON *parent, const char *path, const char **rest) {
    cJSON *found = NULL;
    const char *end = path;
    if (cJSON_IsArray(parent)) {
        const bool bracketed = *path == '[';
        char *after;
        const unsigned long index = strtoul(path + bracketed, &after, 10);
        if (!isdigit((unsigned char)path[bracketed]) || index > INT_MAX || (bracketed && *after != ']'))
            return NULL;
        end = after + bracketed;
        found = ends_component(*end) ? cJSON_GetArrayItem(parent, (int)index) : NULL;
    } else if (cJSON_IsObject(parent)) {
        for (cJSON *member = parent->child; member; member = member->next) {
            const size_t length = strlen(member->string);
            if (path + length > end && text_starts_with(path, member->string) && ends_component(path[length])) {
                found = member;
                end = path + length;
            }
        }
    }
    if (found)
        *rest = end + (*end == '.');
    return found;
}

cJSON *json_find(const cJSON *root, const char *path) {
    cJSON *node = json_step(root, path, &path);
    while (node && *path)
        node = json_step(node, path, &path);
    return node;
}

double json_number(const cJSON *root, const char *path) {
    const cJSON *node = json_find(root, path);
    return node && cJSON_IsNumber(node) ? node->valuedouble : NAN;
}

const char *json_text(const cJSON *root, const char *path) {
    const char *text = cJSON_GetStringValue(json_find(root, path));
    return text ? text : "";
}

cJSON *json_section(cJSON *parent, const char *key) {
    cJSON *section = json_get(parent, key);
    return section ? section : memory_checked(cJSON_AddObjectToObject(parent, key));
}

cJSON *json_append_object(cJSON *list) {
    cJSON *object = memory_checked(cJSON_CreateObject());
    cJSON_AddItemToArray(list, object);
    return object;
}

const char *json_kind(const cJSON *node) {
    if (cJSON_IsObject(node))
        return "an object";
    if (cJSON_IsArray(node))
        return "a list";
    if (cJSON_IsString(node))
        return "text";
    if (cJSON_IsNumber(node))
        return "a number";
    return cJSON_IsBool(node) ? "true or false" : "null";
}

Label json_digits(double value) {
    if (value >= 0 && value < INT_MAX && value == (int)value && !signbit(value)) /* several times as fast */
        return label_format("%d", (int)value);
    Label digits = label_format("%.15g", value);
    for (int precision = 16; precision <= 17 && strtod(digits.text, NULL) != value; precision++)
        digits = label_format("%.*g", precision, value);
    return digits;
}

/* cJSON's own printing changes the last bit of about one double in six. */
static void spell_numbers(cJSON *node) {
    if (cJSON_IsNumber(node) && isfinite(node->valuedouble)) {
        node->valuestring = memory_checked(strdup(json_digits(node->valuedouble).text));
        node->type = cJSON_Raw;
    }
    for (cJSON *child = node->child; child; child = child->next)
        spell_numbers(child);
}

char *json_print(const cJSON *root, bool indented) {
    cJSON *copy = memory_checked(cJSON_Duplicate(root, true));
    spell_numbers(copy);
    char *body = memory_checked(indented ? cJSON_Print(copy) : cJSON_PrintUnformatted(copy));
    char *text = NULL;
    const int length = asprintf(&text, "%s\n", body);
    free(body);
    cJSON_Delete(copy);
    return memory_checked(length < 0 ? NULL : text);
}

Label json_display(const cJSON *node) {
    if (cJSON_IsString(node))
        return label_format("%s", node->valuestring);
    char *text = json_print(node, false);
    const Label label = label_format("%.*s", (int)strlen(text) - 1, text);
    free(text);
    return label;
}

void json_reset(cJSON *node, int type) {
    cJSON_Delete(node->child);
    cJSON_free(node->valuestring);
    node->child = NULL;
    node->valuestring = NULL;
    node->type = type;
}
