/* Where a job's time went.
 *
 * Running earns credit: the time that its work would take alone on nominal parts, and on all the GPUs that it could
 * have had with nothing broken. A rollback turns all the running time since some earlier progress into rework. Each
 * cause is summed on its own.
 *
 * Checked: against timelines worked out by hand, in tests/models/jobs/job_test.c. */
#pragma once

#include <stdbool.h>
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
    LOST_COLLISIONS,
    LOST_SHRUNK,
    LOST_RECABLING,
    LOST_CAUSES,
} LostCause;

/* The losses that follow from a job's being stopped. */
static inline bool lost_by_stop(LostCause cause) {
    return cause == LOST_REWORK || cause == LOST_DETECT || cause == LOST_RESTART || cause == LOST_WAITING;
}

/* The losses that a part causes when it is slow, but works. */
static inline bool lost_to_straggler(LostCause cause) {
    return cause == LOST_SLOW_GPU || cause == LOST_NETWORK || cause == LOST_THERMAL;
}

/* The job's current rate of work. */
typedef struct {
    double actual_s, step_tokens; /* of a step */
    double steps_per_s;
    uint32_t gpus;
    double credited, lost[LOST_CAUSES]; /* shares of its running time */
} Pace;

/* What a job has done up to some moment; a checkpoint keeps a copy. GPU time counts only the GPUs that are up. */
typedef struct {
    double running_s, running_gpu_s, credited_s, credited_gpu_s, steps, tokens;
    double working_gpu_s; /* of the replicas that were not out */
    double slowed_s[LOST_CAUSES], slowed_gpu_s[LOST_CAUSES];
} Progress;

/* A zeroed ledger is empty. */
typedef struct {
    Progress kept;
    double stopped_s[LOST_CAUSES], stopped_gpu_s[LOST_CAUSES];
    double ran_s, steps_ran; /* rolled back or not */
    double allocated_gpu_s;
    double failure_gpu_s; /* at the job's size: in rework, detection, restarts and waiting, and of replicas out */
    double short_gpu_s;   /* below the size that it could have had */
} Ledger;

/* The GPUs that a job has, and lacks, during a stretch of time. */
typedef struct {
    /* How many of the GPUs that it holds are up. If it runs on with some down, its pace must include their share in
     * `lost[LOST_WAITING]` or `lost[LOST_SHRUNK]`; the ledger takes them out of that loss when it counts GPU time. */
    uint32_t up;
    uint32_t short_by; /* the further GPUs that the job could have had with nothing broken */
    double size_share; /* its speed without them, over its speed with them */
} Holding;

/* Adds time in which it ran, or in which it was stopped for `cause`. */
void ledger_run(Ledger *ledger, const Pace *pace, Holding holding, double seconds);
void ledger_stop(Ledger *ledger, const Pace *pace, Holding holding, LostCause cause, double seconds);
/* Does nothing if it has already gone back further. */
void ledger_roll_back(Ledger *ledger, const Progress *to);

double ledger_lost_s(const Ledger *ledger, LostCause cause);
/* Of the GPUs that the job held, and that were up. */
double ledger_lost_gpu_s(const Ledger *ledger, LostCause cause);
