/* scores.csv, which the instructor exports. rounds.c writes it. */
#pragma once

#include "analysis/results/table_schema.h"

extern const TableSchema score_table;
