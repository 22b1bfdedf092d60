/* Where each named job of a plan stands on a phase's date, so that the phase goes on where the one before left off.
 *
 * Method:  the phase before is simulated up to the date, and its jobs are read: the work that they have left, and
 *          whether they hold GPUs. The scenario's jobs are then rewritten so that time 0 is the date.
 * Ignores: a restart or a checkpoint that is under way, and requests that wait.
 * Checked: against runs of the whole expansion, in tests/analysis/plan/timeline_test.c. */
#pragma once

#include "models/world/world.h"

/* Why a phase leaves out a job that has nothing left to do. */
#define LEFT_OUT_DONE "it is done before the phase begins"

typedef enum { STANDING_UNSEEN, STANDING_WAITS, STANDING_HOLDS_GPUS, STANDING_DONE } Standing;

typedef struct {
    const cJSON *section; /* the job's, in the scenario */
    double arrival_s;
    Standing standing; /* unseen until it has arrived in a phase that can run it */
    double share_left; /* of its length or its tokens */
    double open_s;     /* the time since it first started */
    /* Its size when the site has the racks of every phase. The scenario's length is for that size. 0 if it fits in no
     * phase, and NO_INDEX if it has not been measured. */
    uint32_t full_gpus;
} JobStanding;

typedef LIST(JobStanding) Backlog; /* in the scenario's order; the caller frees its items */

/* A number of a job's section, or 0 if it lacks the key. The world must have read the job already. */
double backlog_job_value(Document *document, const cJSON *job, const char *key);

/* The jobs before anything has run. `whole` is a world with the racks of every phase, from which `full_gpus` is taken;
 * it is NULL if no job needs `full_gpus`. */
Backlog backlog_create(Document *document, const cJSON *jobs, const World *whole);
/* A copy in which no job has begun. */
Backlog backlog_restarted(const Backlog *backlog);
/* Takes in what the jobs of `world` have done, and where they stand after `span_s`. */
void backlog_advance(Backlog *backlog, const World *world, double span_s);
bool backlog_is_done(const Backlog *backlog);

/* Rewrites `jobs` for a simulation that begins at `from_s` and lasts `window_s`. Jobs that lie outside it are removed,
 * and named in `left_out` with the reason. */
void backlog_resume(Document *document, const Backlog *backlog, double from_s, double window_s, cJSON *jobs,
                    cJSON *left_out);
/* A job that takes all GPUs lasts longer on fewer. Rewrites such lengths for the sizes that `world`, which was built
 * from `jobs`, gives them. True if any has changed. */
bool backlog_fit_lengths(Document *document, const Backlog *backlog, const World *world, cJSON *jobs);
