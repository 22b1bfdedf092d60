/* Where a job's time went.
 *
 * Running earns credit: the time that its work would take alone on nominal parts. A rollback turns all the running time
 * since some earlier progress into rework. Each cause is summed on its own.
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

/* GPU time counts only the GPUs that are up. */
typedef struct {
    double running_s, running_gpu_s, credited_s, credited_gpu_s, steps, tokens;
    double slowed_s[LOST_CAUSES], slowed_gpu_s[LOST_CAUSES];
} Progress;

/* A zeroed ledger is empty. */
typedef struct {
    Progress kept;
    double stopped_s[LOST_CAUSES], stopped_gpu_s[LOST_CAUSES];
    double ran_s, steps_ran; /* rolled back or not */
    double allocated_gpu_s;
    double failure_gpu_s; /* at the job's size, in rework, detection, restarts and waiting */
} Ledger;

/* `up` is how many of its GPUs are. Those that are down must be within the pace's share of waiting. */
void ledger_run(Ledger *ledger, const Pace *pace, uint32_t up, double seconds);
void ledger_stop(Ledger *ledger, const Pace *pace, uint32_t up, LostCause cause, double seconds);
/* Does nothing if it has already gone back further. */
void ledger_roll_back(Ledger *ledger, const Progress *to);

double ledger_lost_s(const Ledger *ledger, LostCause cause);
double ledger_lost_gpu_s(const Ledger *ledger, LostCause cause);
