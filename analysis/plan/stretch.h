/* The stretch of time for which a phase of a plan is simulated.
 *
 * Jobs that never end can be sampled for any time, so the window is chosen to see enough faults. Jobs that arrive or
 * end make a timeline, and then each phase is simulated for its own part of it, as a run would live through it. */
#pragma once

#include "models/world/world.h"

typedef struct {
    double from_s; /* where the jobs' timeline stands when the simulation begins */
    double window_s;
} Stretch;

Stretch stretch_of_phase(Document *document, const World *world, size_t phase, double gpus);
/* Counts the arrivals and lengths of `jobs`, which may be NULL, from the beginning of the stretch. Jobs that lie
 * outside it are removed, and named in `left_out` with the reason. */
void stretch_move_jobs(Document *document, Stretch stretch, cJSON *jobs, cJSON *left_out);
