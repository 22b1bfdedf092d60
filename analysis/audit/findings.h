/* A flaw in words, for the summary and for a crew's sheet. */
#pragma once

#include "analysis/audit/repairs.h"

/* Appends a finding for each flaw of the repair, but for the cables of a missing switch. `rank` is the repair's,
 * from 1. */
void findings_add(const World *world, const CableRepair *repair, uint32_t rank, cJSON *list);
/* The sheet is a list of rows, each a list of cells. It has a row for every cable, those of a missing switch too. */
cJSON *findings_begin_sheet(void);
void findings_add_rows(const World *world, const CableRepair *repair, uint32_t rank, cJSON *sheet);
