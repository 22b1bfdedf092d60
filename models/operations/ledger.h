/* Where a job's time went.
 *
 * Running earns credit: the time that its work would take alone on nominal parts. Credit stays provisional until a
 * checkpoint; a rollback turns all the running time since then into rework. Each cause is summed on its own.
 *
 * Checked: against timelines worked out by hand, in tests/models/operations/job_test.c. */
#pragma once

#include <stdint.h>

typedef enum {
    LOST_CHECKPOINT,
    LOST_REWORK,
    LOST_DETECT,
    LOST_RESTART,
    LOST_WAITING,
    LOST_SLOW_GPU,
    LOST_NETWORK,
    LOST_THERMAL,
    LOST_POWER,
    LOST_CAUSES,
} LostCause;

/* The job's current rate of work. */
typedef struct {
    double actual_s, step_tokens; /* of a step */
    double steps_per_s;
    uint32_t gpus;
    double credited, lost[LOST_CAUSES]; /* shares of its running time */
} Pace;

typedef struct {
    double running_s, running_gpu_s, credited_s, credited_gpu_s, steps, tokens, slowed_s[LOST_CAUSES];
} Progress;

/* A zeroed ledger is empty. */
typedef struct {
    Progress saved, unsaved;
    double stopped_s[LOST_CAUSES];
    double ran_s, steps_ran; /* rolled back or not */
    double allocated_gpu_s;
    double failure_gpu_s; /* in rework, detection, restarts and waiting */
} Ledger;

void ledger_run(Ledger *ledger, const Pace *pace, double seconds);
void ledger_stop(Ledger *ledger, const Pace *pace, LostCause cause, double seconds);
void ledger_save(Ledger *ledger);
void ledger_roll_back(Ledger *ledger);

/* Saved and unsaved together. */
Progress ledger_progress(const Ledger *ledger);
double ledger_lost_s(const Ledger *ledger, LostCause cause);
