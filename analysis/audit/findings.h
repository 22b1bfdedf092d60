/* A flaw in words, for the summary and for a crew's sheet. */
#pragma once

#include "analysis/audit/repairs.h"
#include "analysis/results/table_schema.h"

extern const TableSchema findings_table;

/* Appends a finding for each flaw of the repair, but for the cables of a missing switch. `rank` is the repair's,
 * from 1. */
void findings_add(const World *world, const CableRepair *repair, uint32_t rank, cJSON *list);
/* Adds the rows of a repair to the crew's sheet, which is a list of lists of cells. */
void findings_add_rows(const World *world, const CableRepair *repair, uint32_t rank, cJSON *sheet);
