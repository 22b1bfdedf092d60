/* How often a plan simulates its phases.
 *
 * A scenario that gives "runs" gets as many runs as it asks for, and a scenario in which nothing is random gets one.
 * Any other scenario is repeated until the 95% interval of each phase's useful GPU time, mean power, tokens and service
 * is within 1% of the mean: 3 times at least, and 8 at most. The count is the smallest that meets this, so it does not
 * depend on the number of workers, and giving it as "runs" repeats the result. */
#pragma once

#include "analysis/plan/phase_run.h"

#define WANTED_MARGIN 0.01

typedef struct {
    size_t runs;   /* the most that may be made; after the simulation, the number that count */
    bool settles;  /* it stops once the means are known */
    double margin; /* the widest 95% interval, as a share of its mean; NaN for one run */
} Repeats;

extern const Metric repeats_metrics[];

/* Whether any fabric of the site, in any phase, spreads its flows by ECMP's hash. */
bool repeats_routes_by_hash(const World *world);
/* Whether a plan's simulations of this world would differ from seed to seed. */
bool repeats_has_chance(const World *world);
Repeats repeats_create(const World *world);
/* `phase_runs` has one for each phase, prepared for `repeats->runs`. `timeline` gets as many runs as they do. */
bool repeats_simulate(Repeats *repeats, const PlanInput *input, PhaseRun *phase_runs, PhaseRun *timeline,
                      RunProgress progress, Error *error);
