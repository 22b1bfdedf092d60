/* The states of a job, and the moves between them.
 *
 *   PENDING -> WAITING -> PLACED -> (RESTARTING ->) RUNNING -> DONE
 *
 * A running job leaves RUNNING for a while to be CHECKPOINTING or STALLED. It goes back to WAITING through UNDETECTED
 * when it fails, and through STOPPING when it is stopped on purpose. The table in job_state.c has every move. */
#pragma once

#include "models/facility/facility.h"
#include "models/jobs/ledger.h"

typedef enum {
    JOB_PENDING, /* it has not arrived yet */
    JOB_WAITING, /* for GPUs, or for a hold to be lifted; it may still have GPUs from before */
    JOB_PLACED,  /* within one settling pass: it has GPUs, and has not been priced on them yet */
    JOB_RESTARTING,
    JOB_RUNNING,
    JOB_CHECKPOINTING,
    JOB_STOPPING,   /* it writes a checkpoint, and will then wait to be placed again */
    JOB_STALLED,    /* by a hang, a flap or the loss of a replica, which it may yet survive */
    JOB_UNDETECTED, /* it is dead, and nobody has noticed yet */
    JOB_DONE,
    JOB_STATES,
} JobState;

typedef struct {
    bool present;   /* it has arrived, and is not done */
    bool alive;     /* it has processes on its GPUs, which a loss would kill */
    bool saving;    /* it writes a checkpoint */
    LostCause lost; /* what its time counts as, unless it runs */
    Doing doing;    /* what its GPUs do, unless it runs */
    unsigned next;  /* a bit for each state that may follow */
} JobStateTraits;

extern const JobStateTraits job_states[JOB_STATES];

static inline bool job_state_may_follow(JobState from, JobState to) {
    return job_states[from].next >> to & 1;
}
