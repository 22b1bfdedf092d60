#include "analysis/calibration/table_row.h"

#include <ctype.h>
#include <string.h>

enum { HGX_RACK_GPUS = 32 };

const char *table_text(const Table *table, const char *column) {
    return sheet_cell(table->sheet, sheet_column(table->sheet, column));
}

double table_number(Table *table, const char *column, double fallback) {
    const char *typed = table_text(table, column);
    const double value = *typed ? sheet_number(table->sheet, typed) : fallback;
    const bool good = *typed ? value >= 0 && value < 1e15 : !isnan(fallback);
    if (!good && !table->failed)
        error_set(
            table->error,
            "the column %s has \"%.60s\" where a number belongs\nwrite a plain number, with nothing between thousands",
            column, typed);
    table->failed = table->failed || !good;
    return good ? value : 1;
}

uint32_t table_count(Table *table, const char *column, double fallback) {
    const double value = table_number(table, column, fallback);
    const char *mark = strpbrk(table_text(table, column), ".,");
    if ((value != floor(value) || value > 1e9 || (value == 0 && fallback != 0) ||
         (mark && strlen(mark) == strlen(".000"))) &&
        !table->failed)
        table->failed = !error_set(
            table->error,
            "the column %s has \"%.60s\" where a count belongs\nwrite a whole number, with nothing between thousands",
            column, table_text(table, column));
    return table->failed ? 1 : (uint32_t)value;
}

const char *table_lowered(Table *table, const char *column) {
    char *word = arena_format(&table->set->arena, "%s", text_tidy(table_text(table, column)).text);
    for (char *at = word; *at; at++)
        *at = (char)(*at == ',' ? '.' : tolower((unsigned char)*at));
    return word;
}

const char *table_required(Table *table, const char *column) {
    if (!*table_text(table, column) && !table->failed)
        table->failed =
            !error_set(table->error, "the column %s is empty or missing\nfill it in, or remove the row", column);
    return table_lowered(table, column);
}

const char *table_model(Table *table) {
    const char *name = table_required(table, "model");
    return text_ends_with(name, ".json") ? arena_format(&table->set->arena, "%s", table_text(table, "model")) : name;
}

void table_set_model(Table *table, const char *name) {
    recipe_set_written(&table->recipe, "jobs.j.model", name);
    LIST_EACH (model, table->set->models)
        if (text_equal(model->name, name))
            recipe_set_written(&table->recipe, "jobs.j.model", model->keys);
}

const char *table_published_text(Table *table, const char *column) {
    return sheet_column(table->sheet, "licence") == SIZE_MAX ? "" : table_text(table, column);
}

bool table_has_nodes(Table *table) {
    return text_starts_with(table_lowered(table, "platform"), "hgx");
}

void table_set_cluster(Table *table, double racks) {
    Recipe *recipe = &table->recipe;
    recipe_empty(recipe, "jobs");
    recipe_remove(recipe, "halls");
    recipe_empty(recipe, "power");
    recipe_empty(recipe, "fabric");
    recipe_empty(recipe, "cluster");
    recipe_set_written(recipe, "cluster.platform", table_required(table, "platform"));
    recipe_set_number(recipe, "cluster.racks", ceil(racks));
}

double table_racks_for(Table *table, double gpus, double nvl_rack_gpus) {
    return gpus / (table_has_nodes(table) ? HGX_RACK_GPUS : nvl_rack_gpus);
}

Measurement table_measurement(Table *table, const char *column, double unit_s) {
    const char *series = table_text(table, "series");
    return (Measurement){.series = *series ? arena_format(&table->set->arena, "%s", series) : table->name,
                         .measured_s = table_number(table, column, NAN) * unit_s};
}

unsigned table_choice(Table *table, const char *column, const char *const *names, bool optional) {
    const char *word = table_lowered(table, column);
    Suggestion suggestion = {.typed = word};
    unsigned position = 0;
    for (; names[position] && !text_equal(names[position], word); position++)
        suggestion_offer(&suggestion, names[position]);
    if (!names[position] && (*word || !optional) && !table->failed)
        table->failed = !error_set(table->error, "the column %s has \"%.60s\"\n%s", column, word,
                                   suggestion_remedy(&suggestion).text);
    return position;
}
