#include "analysis/plan/plan_files.h"

#include "analysis/plan/limits.h"
#include "analysis/results/table_file.h"
#include "models/world/summary.h"
#include "sim/files.h"

enum { MATERIAL_COLUMNS = 8, LIMIT_COLUMNS = 9 };

static Label cell(const cJSON *node) {
    return cJSON_IsNumber(node) ? label_format("%.12g", node->valuedouble) : (Label){{0}};
}

/* The plant's equipment has only a count, because it is priced by the kilowatt. */
static void write_item(FILE *file, const cJSON *phase, const cJSON *item) {
    table_file_write_row(
        file,
        (const char *const[MATERIAL_COLUMNS]){phase->string, json_text(phase, "date"), item->string,
                                              cell(cJSON_IsObject(item) ? json_get(item, "count") : item).text,
                                              cell(json_get(item, "added")).text, cell(json_get(item, "cost")).text,
                                              json_text(item, "order_by"), label_format("%d", RESULT_FORMAT).text},
        MATERIAL_COLUMNS);
}

bool plan_files_write_materials(const char *path, const cJSON *summary, Error *error) {
    FILE *file = files_create(path, error);
    if (!file)
        return false;
    fputs("phase,date,item,count,added,cost,order_by,format\n", file);
    for (const cJSON *phase = json_get(summary, "phases")->child; phase; phase = phase->next) {
        for (const cJSON *item = json_get(phase, "materials")->child; item; item = item->next)
            write_item(file, phase, item);
        for (const cJSON *item = json_get(phase, "plant")->child; item; item = item->next)
            write_item(file, phase, item);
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
