/* How a run, or a batch of runs, tells of its progress and of how it ended. */
#pragma once

#include "sim/base/text.h"

typedef enum {
    RUN_DONE,
    RUN_FAILED,       /* something broke down, such as the solver or the disk */
    RUN_REFUSED,      /* the input is bad */
    RUN_CHECK_FAILED, /* it finished, but one of the scenario's checks did not hold */
    RUN_CUT_SHORT,    /* it was told to stop; a batch keeps the results of the runs that had finished */
} RunOutcome;

/* Whether it reached its end, and so has all its results. */
static inline bool outcome_is_complete(RunOutcome outcome) {
    return outcome == RUN_DONE || outcome == RUN_CHECK_FAILED;
}

/* `report` hears now and then how much is done, and returns false to give up. A zeroed one hears nothing. */
typedef struct {
    bool (*report)(void *listener, double share_done);
    void *listener;
} RunProgress;

/* False if the listener gives up. */
static inline bool outcome_report_progress(RunProgress progress, double share_done) {
    return !progress.report || progress.report(progress.listener, share_done);
}

/* The error of work that was given up before it wrote anything. Always false. */
static inline bool outcome_interrupted(Error *error) {
    return error_set(error, "interrupted\nno results were written or changed");
}
