#include "sim/records.h"

#include "sim/integers.h"
#include "sim/json.h"

#include <string.h>

/* The members of nested objects count as the record's own. */
static void flatten(Sheet *sheet, const cJSON *object) {
    for (const cJSON *member = object->child; member; member = member->next) {
        if (cJSON_IsObject(member)) {
            flatten(sheet, member);
            continue;
        }
        LIST_PUSH(sheet->header, member->string);
        LIST_PUSH(sheet->cells,
                  cJSON_IsArray(member)
                      ? arena_adopt(sheet->arena, cJSON_PrintUnformatted(member))
                      : arena_format(sheet->arena, "%s", cJSON_IsNull(member) ? "" : json_display(member).text));
    }
}

static const cJSON *list_in(const cJSON *value) {
    const cJSON *list = cJSON_IsObject(value) ? value->child : value;
    while (list && !(cJSON_IsArray(list) && (list == value || cJSON_IsObject(list->child))))
        list = list->next;
    return list;
}

bool records_read(Arena *arena, const char *text, size_t *record, SheetRowHandler *handler, void *reader,
                  Error *error) {
    Sheet sheet = {arena, .separator = ','};
    bool good = true;
    while (good && *(text += strspn(text, " \t\n"))) {
        cJSON *value = cJSON_ParseWithOpts(text, &text, false);
        const cJSON *list = list_in(value);
        good = value || error_set(error, "this is not valid JSON, near \"%.*s\"\ncorrect it",
                                  (int)smaller(40, (uint32_t)strcspn(text, "\n")), text);
        for (const cJSON *item = list ? list->child : value; good && item; item = item->next, *record += good) {
            sheet.header.count = sheet.cells.count = 0;
            if (cJSON_IsObject(item))
                flatten(&sheet, item);
            good = handler(reader, &sheet, error);
        }
        cJSON_Delete(value);
    }
    free(sheet.header.items);
    free(sheet.cells.items);
    return good;
}

const char *records_json(Arena *arena, const Lines *lines) {
    LIST_EACH (line, *lines) {
        const char first = (*line)[strspn(*line, " \t")];
        if (first)
            return first == '[' || first == '{' ? sheet_join(arena, lines) : NULL;
    }
    return NULL;
}
