/* The tables of a plan's result folder, and its report. */
#pragma once

#include "analysis/results/table_schema.h"
#include "sim/input/json.h"

extern const TableSchema materials_table, limits_table;

bool plan_files_write_materials(const char *path, const cJSON *summary, Error *error);
bool plan_files_write_limits(const char *path, const cJSON *summary, Error *error);
/* Adds the names of the phases in order, and the labels of limits and items, to the data of the page. */
void plan_files_add_labels(cJSON *data);
