/* The assumed figures that a plan rests on: its weather, its prices and lead times, and those of its simulation. */
#pragma once

#include "analysis/plan/climate.h"
#include "analysis/plan/fitting.h"

/* `fittings` has one for each phase. `simulated` is the list of assumptions from the last phase's simulation, or NULL.
 * The caller deletes the result. */
cJSON *plan_assumptions_list(const World *world, const SiteClimate *climate, const Fitting *fittings,
                             const cJSON *simulated);
