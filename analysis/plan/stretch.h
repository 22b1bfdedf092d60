/* The stretch of time for which a phase of a plan is simulated.
 *
 * Jobs that never end can be sampled for any time, so the window is chosen to see enough faults. Jobs that arrive or
 * end make a timeline, and then each phase is simulated for its own part of it, as a run would live through it. A job
 * that spans phases brings along the work that it did in the first run of each earlier one. */
#pragma once

#include "analysis/spread.h"
#include "models/world/world.h"

typedef struct {
    double from_s; /* where the jobs' timeline stands when the simulation begins */
    double window_s;
} Stretch;

Stretch stretch_of_phase(Document *document, const World *world, size_t phase, double gpus);
/* Counts the arrivals of `jobs` from the beginning of the stretch, and takes `work_done` off their lengths and targets.
 * Jobs that lie outside the stretch are removed, and named in `left_out` with the reason. `jobs` and `work_done` may be
 * NULL. */
void stretch_move_jobs(Document *document, Stretch stretch, cJSON *jobs, const cJSON *work_done, cJSON *left_out);

/* Whether the phase after this one goes on with its timeline. */
bool stretch_continues(Document *document, const World *world, size_t phase);
/* Adds what each job does until the next phase, at its pace in the first of `samples`. `work_done` has a number for
 * each job's name: tokens for a job with a target, and otherwise seconds. */
void stretch_add_work(Document *document, const World *world, size_t phase, double window_s, const Samples *samples,
                      cJSON *work_done);
