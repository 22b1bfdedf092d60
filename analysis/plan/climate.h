/* The weather that a plan is judged and simulated in.
 *
 * Method:  limits are judged in the hottest hour of the site's weather, or of a design climate if the scenario gives
 *          none. A simulation is shorter than a year, so it gets a year in miniature: the year's hours are sorted by
 *          temperature and cut into as many equal bands as the simulation has hours, and each hour takes the mean of
 *          one band. The bands are dealt out in the pattern of days spaced evenly through the year, so that nights
 *          stay cooler than afternoons.
 * Checked: against a run of a whole year, in tests/analysis/plan/delivery_test.c. */
#pragma once

#include "models/world/world.h"

#define DESIGN_CLIMATE "mild"

typedef struct {
    Weather weather;
    bool assumed; /* the scenario gives no weather, so this is the design climate */
} SiteClimate;

/* Gives the world's phases the design climate, unless the scenario has weather. False after rejecting the input.
 * Destroy it in either case. */
bool climate_choose(Document *document, World *world, SiteClimate *climate);
void climate_destroy(SiteClimate *climate);

/* Replaces the weather in a `cooling` section by hours that stand for all of it, for a run of `window_s`. */
void climate_set_typical_hours(const SiteClimate *climate, double window_s, cJSON *cooling);
/* Says which design summer is assumed; "" if the weather is the scenario's own. */
Label climate_caution(const SiteClimate *climate);
