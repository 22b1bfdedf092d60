/* table.csv of a sweep or of an optimiser's search, and the folder that holds it. */
#pragma once

#include "analysis/results/table_schema.h"

extern const TableSchema sweep_table, sensitivity_table;

/* Writes table.csv, report.html and summary.json. */
bool sweep_table_write_results(const cJSON *summary, const char *folder, Error *error);
