#include "analysis/sweep/sweep_table.h"

#include "analysis/variants/variants_folder.h"

#include <math.h>

static const TableField sweep_fields[] = {
    FIELD("variant", INTEGER, NULL, "Its number, from 0"),
    FIELD("VARIED", ANY, NULL, "A column for each varied key, with the value as --set takes it, such as 20 min"),
    FIELD("stage", TEXT, NULL, "From optimise: search, playoff or confirmation"),
    FIELD("status", TEXT, NULL,
          "done; passed or failed if the scenario has checks; invalid if it was refused; error if it broke down"),
    FIELD("RESULT", ANY, NULL,
          "A column for each result that is shown, under its summary key and in that key's unit. If that key is varied "
          "too, .result follows it"),
    FIELD("RESULT.ci95", NUMBER, NULL, "Half the width of the result's 95% interval, if there are several runs"),
    FIELD("pareto", BOOLEAN, NULL, "With --minimise or --maximise: whether no other variant is better in every aim"),
    FIELD("reason", TEXT, NULL, "Why it failed, was refused or was ruled out"),
    FIELD("VARIED.si", NUMBER, NULL,
          "For each varied key whose values have units, the value as a number in SI, such as 1200"),
    FORMAT_FIELD,
    {0},
};

const TableSchema sweep_table = {.name = "table.csv: sweep",
                                 .about =
                                     "From sweep, merge or optimise, with --out. A row for each variant that was run.",
                                 .fields = sweep_fields};

static const TableField sensitivity_fields[] = {
    FIELD("key", TEXT, NULL, "The key that overrides the figure"),
    FIELD("value", TEXT, NULL, "Its assumed value, as --set takes it"),
    FIELD("low_value", TEXT, NULL, "The lower value that was tried"),
    FIELD("high_value", TEXT, NULL, "The higher value that was tried"),
    FIELD("low_answer", NUMBER, NULL, "The ranked result at the lower value, in that result's unit"),
    FIELD("high_answer", NUMBER, NULL, "The ranked result at the higher value"),
    FIELD("effect", NUMBER, NULL, "The larger of the two changes in the result, without its sign"),
    FIELD("same_sign", BOOLEAN, NULL, "Whether both values move the result the same way"),
    {.name = "value.si",
     .type = FIELD_NUMBER,
     .help = "The assumed value as a number in SI; empty if it is no quantity",
     .path = "si.value"},
    {.name = "low_value.si", .type = FIELD_NUMBER, .help = "The lower value as a number in SI", .path = "si.low_value"},
    {.name = "high_value.si",
     .type = FIELD_NUMBER,
     .help = "The higher value as a number in SI",
     .path = "si.high_value"},
    FORMAT_FIELD,
    {0},
};

const TableSchema sensitivity_table = {
    .name = "table.csv: ranking",
    .about = "From sweep --rank --out. A row for each assumed figure, the largest effect first.",
    .fields = sensitivity_fields};

static cJSON *tabulate_ranking(const cJSON *ranking) {
    static const char *const values[] = {"value", "low_value", "high_value"};
    cJSON *table = variants_folder_begin_table(&sensitivity_table);
    const cJSON *figure;
    cJSON_ArrayForEach (figure, ranking) {
        cJSON *item = memory_checked(cJSON_Duplicate(figure, true));
        for (size_t i = 0; i < COUNT_OF(values); i++)
            cJSON_AddNumberToObject(json_section(item, "si"), values[i],
                                    table_value_in_si(json_get(figure, values[i])));
        variants_folder_add_row(table, &sensitivity_table, item);
        cJSON_Delete(item);
    }
    return table;
}

typedef struct {
    const cJSON *axes, *columns;
    cJSON *with_units; /* has the path of each varied key whose values have units */
    bool has_intervals, has_front;
    cJSON *table, *line;
} Tabulation;

static void add_line(Tabulation *tabulation) {
    tabulation->line = memory_checked(cJSON_CreateArray());
    cJSON_AddItemToArray(tabulation->table, tabulation->line);
}

/* The heading goes with the table's first row. */
static void add_cell(const Tabulation *tabulation, const char *heading, const cJSON *value) {
    if (tabulation->line == tabulation->table->child->next)
        cJSON_AddItemToArray(tabulation->table->child, cJSON_CreateString(heading));
    cJSON_AddItemToArray(tabulation->line, value ? cJSON_Duplicate(value, true) : cJSON_CreateNull());
}

static void add_number(const Tabulation *tabulation, const char *heading, double number) {
    add_cell(tabulation, heading, &(const cJSON){.type = cJSON_Number, .valuedouble = number});
}

static bool is_varied(const Tabulation *tabulation, const char *path) {
    const cJSON *axis;
    cJSON_ArrayForEach (axis, tabulation->axes)
        if (text_equal(json_text(axis, "path"), path))
            return true;
    return false;
}

static void add_row(Tabulation *tabulation, const cJSON *row) {
    const cJSON *values = json_get(row, "values"), *item;
    add_line(tabulation);
    add_cell(tabulation, "variant", json_get(row, "variant"));
    cJSON_ArrayForEach (item, tabulation->axes)
        add_cell(tabulation, json_text(item, "path"), json_get(values, json_text(item, "path")));
    if (json_get(row, "stage"))
        add_cell(tabulation, "stage", json_get(row, "stage"));
    add_cell(tabulation, "status", json_get(row, "status"));
    cJSON_ArrayForEach (item, tabulation->columns) {
        const char *path = json_text(item, "path");
        add_cell(tabulation, label_format("%s%s", path, is_varied(tabulation, path) ? ".result" : "").text,
                 json_get(json_get(row, "results"), path));
        if (tabulation->has_intervals)
            add_cell(tabulation, label_format("%s.ci95", path).text, json_get(json_get(row, "ci95"), path));
    }
    if (tabulation->has_front)
        add_cell(tabulation, "pareto", json_get(row, "pareto"));
    const cJSON *reason = json_get(row, "error") ? json_get(row, "error") : json_find(row, "failed_checks.0");
    add_cell(tabulation, "reason", reason ? reason : json_get(row, "ruled_out"));
    cJSON_ArrayForEach (item, tabulation->with_units)
        add_number(tabulation, label_format("%s.si", item->string).text,
                   table_value_in_si(json_get(values, item->string)));
    add_number(tabulation, "format", VARIANTS_FORMAT);
}

static void survey_row(Tabulation *tabulation, const cJSON *row) {
    const cJSON *values = json_get(row, "values"), *value;
    tabulation->has_intervals |= json_get(row, "ci95") != NULL;
    tabulation->has_front |= json_get(row, "pareto") != NULL;
    cJSON_ArrayForEach (value, values)
        if (cJSON_IsString(value) && !json_get(tabulation->with_units, value->string) &&
            !isnan(table_value_in_si(value)))
            cJSON_AddTrueToObject(tabulation->with_units, value->string);
}

static cJSON *tabulate_variants(const cJSON *summary) {
    const cJSON *rows = json_get(summary, "rows"), *row;
    Tabulation tabulation = {.axes = json_get(summary, "axes"),
                             .columns = json_get(summary, "columns"),
                             .with_units = memory_checked(cJSON_CreateObject()),
                             .table = memory_checked(cJSON_CreateArray())};
    add_line(&tabulation);
    cJSON_ArrayForEach (row, rows)
        survey_row(&tabulation, row);
    cJSON_ArrayForEach (row, rows)
        add_row(&tabulation, row);
    cJSON_Delete(tabulation.with_units);
    return tabulation.table;
}

bool sweep_table_write_results(const cJSON *summary, const char *folder, Error *error) {
    const cJSON *ranking = json_get(summary, "ranking");
    cJSON *table = ranking ? tabulate_ranking(ranking) : tabulate_variants(summary);
    const bool written = variants_folder_write_results(folder, summary, table, error);
    cJSON_Delete(table);
    return written;
}
