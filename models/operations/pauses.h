/* Pausing jobs for a curtailment.
 *
 * Jobs are paused from the end of the queue: under "pause" until the others can run at full power, and otherwise only
 * as far as the lowest cap is not enough. The first job is always capped rather than paused, if that will do. Given
 * notice, they stop just early enough to have saved their work when the limit begins.
 *
 * Checked: in tests/models/facility/grid_test.c. */
#pragma once

#include "models/operations/job.h"

typedef struct {
    size_t paused;       /* jobs at the end of the queue */
    size_t past;         /* notices before this one are of limits that have begun */
    TimeNs prepared_for; /* the beginning of the limit for which jobs have begun to stop */
    EventTicket alarm;
} Pauses;

/* Before the settling pass. `ranked` has the jobs in the order in which they are placed. */
void pauses_act(Pauses *pauses, const JobContext *context, const JobList *ranked);
