/* The progress of work that comes in parts: one after another, or several at once on threads. */
#pragma once

#include "analysis/evaluation/outcome.h"

#include <stdatomic.h>

/* Parts that follow each other. Set `whole`, and leave the rest 0. */
typedef struct {
    RunProgress whole;
    double from, to; /* the shares of the whole between which the present stage lies */
} Stages;

/* Begins the next stage, and returns where it reports, from 0 to 1. `work` is its size, and `work_after` the best guess
 * at all the later stages, in any one unit, such as runs. A guess may be revised, and the whole never goes back. */
RunProgress stages_next(Stages *stages, double work, double work_after);

/* Parts of equal size, done on several threads at once. A zeroed one is ready. */
typedef struct {
    atomic_llong ticks;
} Headway;

/* Counts how far one part has come. `counted` belongs to that part, and starts at 0. */
void headway_count(Headway *headway, long long *counted, double share_done);
/* The parts that are done, with the fractions of those under way. */
double headway_parts(const Headway *headway);
