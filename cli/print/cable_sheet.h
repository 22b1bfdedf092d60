/* The cable map that `rackcast cables` prints as CSV. */
#pragma once

#include "analysis/results/table_schema.h"
#include "models/world/world.h"

extern const TableSchema cable_table;

/* `only_pool` is the name of one pool, or NULL for all. */
void cable_sheet_print(const World *world, const char *only_pool);
