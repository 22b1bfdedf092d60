#include "analysis/plan/plan_files.h"

#include "analysis/plan/limits.h"
#include "analysis/results/table_file.h"
#include "models/world/summary.h"
#include "sim/base/files.h"

enum { MATERIAL_COLUMNS = 14, LIMIT_COLUMNS = 9 };

static Label cell(const cJSON *node) {
    return cJSON_IsNumber(node) && isfinite(node->valuedouble) ? label_format("%.12g", node->valuedouble)
                                                               : (Label){.text = {0}};
}

/* A piece of equipment has no cost, because the item in `part_of` pays for it. */
static void write_item(FILE *file, const cJSON *phase, const char *name, const char *unit, const cJSON *item) {
    table_file_write_row(file,
                         (const char *const[MATERIAL_COLUMNS]){
                             phase->string, json_text(phase, "date"), name, cell(json_get(item, "count")).text,
                             cell(json_get(item, "added")).text, unit, cell(json_get(item, "cost")).text,
                             json_text(item, "order_by"), json_text(item, "part_of"), json_text(item, "hall"),
                             cell(json_get(item, "rating_w")).text, cell(json_get(item, "added_w")).text,
                             label_format("%d", RESULT_FORMAT).text, cell(json_get(item, "spare")).text},
                         MATERIAL_COLUMNS);
}

bool plan_files_write_materials(const char *path, const cJSON *summary, Error *error) {
    FILE *file = files_create(path, error);
    if (!file)
        return false;
    fputs("phase,date,item,count,added,unit,cost,order_by,part_of,hall,rating_w,added_w,format,spare\n", file);
    for (const cJSON *phase = json_get(summary, "phases")->child; phase; phase = phase->next) {
        for (const cJSON *item = json_get(phase, "materials")->child; item; item = item->next)
            write_item(file, phase, item->string, json_text(item, "unit"), item);
        for (const cJSON *item = json_get(phase, "equipment")->child; item; item = item->next)
            write_item(file, phase, json_text(item, "item"), "each", item);
    }
    return files_close(file, path, error);
}

bool plan_files_write_limits(const char *path, const cJSON *summary, Error *error) {
    FILE *file = files_create(path, error);
    if (!file)
        return false;
    fputs("phase,limit,where,need,capacity,unit,given,judged,format\n", file);
    for (const cJSON *phase = json_get(summary, "phases")->child; phase; phase = phase->next)
        for (LimitKind kind = 0; kind < LIMITS; kind++) {
            const cJSON *limit = json_get(json_get(phase, "limits"), limit_infos[kind].key);
            const char *suffix = limit_suffix(kind);
            if (limit)
                table_file_write_row(file,
                                     (const char *const[LIMIT_COLUMNS]){
                                         phase->string, limit->string, json_text(limit, "where"),
                                         cell(json_get(limit, label_format("need%s", suffix).text)).text,
                                         cell(json_get(limit, label_format("capacity%s", suffix).text)).text,
                                         suffix + (*suffix != '\0'), json_display(json_get(limit, "given")).text,
                                         json_display(json_get(limit, "judged")).text,
                                         label_format("%d", RESULT_FORMAT).text},
                                     LIMIT_COLUMNS);
        }
    return files_close(file, path, error);
}

void plan_files_add_labels(cJSON *data) {
    cJSON *names = cJSON_AddArrayToObject(data, "phase_names"), *labels = json_section(data, "labels");
    for (const cJSON *phase = json_find(data, "summary.phases")->child; phase; phase = phase->next)
        cJSON_AddItemToArray(names, cJSON_CreateString(phase->string));
    for (LimitKind kind = 0; kind < LIMITS; kind++)
        cJSON_AddStringToObject(labels, label_format("limits.%s", limit_infos[kind].key).text, limit_infos[kind].label);
    for (Item item = 0; item < ITEMS; item++)
        cJSON_AddStringToObject(labels, label_format("materials.%s", costs_params[item].key).text,
                                costs_params[item].help);
}
