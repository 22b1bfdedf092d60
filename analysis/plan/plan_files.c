#include "analysis/plan/plan_files.h"

#include "analysis/plan/limits.h"
#include "analysis/results/table_file.h"
#include "models/world/summary.h"
#include "sim/base/files.h"

static const TableField materials_fields[] = {
    FIELD("phase", TEXT, NULL, "The phase's name"),
    FIELD("date", DATE, NULL, "The phase's date; empty unless the scenario has a start"),
    FIELD("item", TEXT, NULL, "A key of costs, or a kind of equipment"),
    FIELD("count", NUMBER, NULL, "How much the site has in this phase, in the column unit"),
    FIELD("added", NUMBER, NULL, "How much of that the phase adds"),
    FIELD("unit", TEXT, NULL, "each, TB, kW or kWh"),
    FIELD("cost", NUMBER, "money", "Of what is added; empty for equipment"),
    FIELD("order_by", DATE, NULL, "The last day to order it"),
    FIELD("part_of", TEXT, NULL, "For equipment, the item that pays for it and sets its lead time"),
    FIELD("hall", TEXT, NULL, "For equipment, where it stands"),
    FIELD("rating_w", NUMBER, "W", "For equipment, the rating of each"),
    FIELD("added_w", NUMBER, "W", "For equipment, the rating that the phase adds in all"),
    FORMAT_FIELD,
    FIELD("spare", INTEGER, NULL, "For equipment, how many could be lost at full load"),
    {0},
};

const TableSchema materials_table = {.name = "materials.csv",
                                     .about = "From plan --out. A row for each priced item in each phase, and then for "
                                              "each kind of the plant's equipment in each hall.",
                                     .fields = materials_fields};

static const TableField limits_fields[] = {
    FIELD("phase", TEXT, NULL, "The phase's name"),
    FIELD("limit", TEXT, NULL, "Which limit, such as site_power or leaf_ports"),
    FIELD("where", TEXT, NULL, "The hall, pool or part that comes nearest to it"),
    FIELD("need", NUMBER, NULL, "What the phase needs, in the column unit"),
    FIELD("capacity", NUMBER, NULL, "What there is; empty for no limit"),
    FIELD("unit", TEXT, NULL, "w, m3_s, kg, bytes or Bps, as summary keys end; empty for a count"),
    FIELD("given", BOOLEAN, NULL, "Whether the scenario gave the capacity, rather than leaving it to be sized"),
    FIELD("judged", BOOLEAN, NULL, "Whether it counts towards the phase's fit"),
    FORMAT_FIELD,
    {0},
};

const TableSchema limits_table = {
    .name = "limits.csv", .about = "From plan --out. A row for each limit in each phase.", .fields = limits_fields};

enum { MATERIAL_COLUMNS = 14, LIMIT_COLUMNS = 9 };

static Label cell(const cJSON *node) {
    return cJSON_IsNumber(node) && isfinite(node->valuedouble) ? label_format("%.12g", node->valuedouble)
                                                               : (Label){.text = {0}};
}

/* A piece of equipment has no cost, because the item in `part_of` pays for it. */
static void write_item(FILE *file, const cJSON *phase, const char *name, const char *unit, const cJSON *item) {
    table_file_write_row(file, &materials_table,
                         (const char *const[MATERIAL_COLUMNS]){
                             phase->string, json_text(phase, "date"), name, cell(json_get(item, "count")).text,
                             cell(json_get(item, "added")).text, unit, cell(json_get(item, "cost")).text,
                             json_text(item, "order_by"), json_text(item, "part_of"), json_text(item, "hall"),
                             cell(json_get(item, "rating_w")).text, cell(json_get(item, "added_w")).text,
                             label_format("%d", RESULT_FORMAT).text, cell(json_get(item, "spare")).text},
                         MATERIAL_COLUMNS);
}

bool plan_files_write_materials(const char *path, const cJSON *summary, Error *error) {
    FILE *file = table_file_create(path, &materials_table, error);
    if (!file)
        return false;
    for (const cJSON *phase = json_get(summary, "phases")->child; phase; phase = phase->next) {
        for (const cJSON *item = json_get(phase, "materials")->child; item; item = item->next)
            write_item(file, phase, item->string, json_text(item, "unit"), item);
        for (const cJSON *item = json_get(phase, "equipment")->child; item; item = item->next)
            write_item(file, phase, json_text(item, "item"), "each", item);
    }
    return files_close(file, path, error);
}

bool plan_files_write_limits(const char *path, const cJSON *summary, Error *error) {
    FILE *file = table_file_create(path, &limits_table, error);
    if (!file)
        return false;
    for (const cJSON *phase = json_get(summary, "phases")->child; phase; phase = phase->next)
        for (LimitKind kind = 0; kind < LIMITS; kind++) {
            const cJSON *limit = json_get(json_get(phase, "limits"), limit_infos[kind].key);
            const char *suffix = limit_suffix(kind);
            if (limit)
                table_file_write_row(file, &limits_table,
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
