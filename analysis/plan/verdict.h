/* The verdict on a whole plan: whether it fits, what would, and what stops it. It needs no simulation. */
#pragma once

#include "analysis/plan/cutting.h"

extern const Metric verdict_metrics[];

/* `fittings` has one for each phase. */
void verdict_write(const World *world, const Fitting *fittings, const Cutting *cutting, cJSON *section);
