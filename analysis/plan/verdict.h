/* The verdict on a whole plan: whether it is on time, whether it fits, how many racks would fit, and what stops the
 * rest. It needs no simulation. */
#pragma once

#include "analysis/plan/climate.h"
#include "analysis/plan/cutting.h"

extern const Metric verdict_metrics[];

/* `fittings` has one for each phase. */
void verdict_write(const World *world, const Fitting *fittings, const Cutting *cutting, const SiteClimate *climate,
                   cJSON *section);
