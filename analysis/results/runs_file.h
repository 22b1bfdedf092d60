/* runs.csv: a row for each run that finished, with its seed and every number of its summary. */
#pragma once

#include "analysis/evaluation/spread.h"
#include "analysis/results/table_schema.h"

extern const TableSchema runs_table;

bool runs_file_write(const char *path, const Samples *samples, uint64_t seed, Error *error);
