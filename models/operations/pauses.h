/* Which jobs give way to a curtailment that the battery and the caps cannot meet.
 *
 * Jobs are taken in the order of the queue. Each runs if it fits beside those before it: at the lowest cap, or under
 * "pause" at full power. One that does not fit gives up some racks if it can shrink, and is otherwise paused. Given
 * notice, jobs stop just early enough to have saved their work when the limit begins. A job gets nothing back until the
 * limit rises or another job ends, so that none is stopped and started over and over. The first job that waits only
 * because racks are off claims some, and all are then considered afresh, once.
 *
 * Checked: in tests/models/facility/grid_test.c. */
#pragma once

#include "models/facility/shedding.h"
#include "models/jobs/job.h"

/* A zeroed one has paused nobody. */
typedef struct {
    Stance *stances;       /* for each of the facility's jobs; NULL while there is no limit to meet */
    double limit_w;        /* the limit that the stances were chosen for */
    double in_force_w;     /* the utility's limit at the last pass; 0 before the first */
    size_t done;           /* how many jobs were done when the stances were chosen */
    size_t past;           /* how many of the notices are for limits that have begun */
    TimeNs prepared_until; /* the beginning of the last limit for which jobs have begun to stop */
    bool in_time;          /* the notice of that limit was long enough for them to save */
    Claim claim;
    uint32_t *claimed_after; /* for each job: one more than its interruptions, when it last claimed racks */
    EventTicket alarm;
} Pauses;

/* Before the settling pass. `claims` says of each job whether it waits for others that it has pre-empted. */
void pauses_act(Pauses *pauses, const JobContext *context, const bool *claims);
void pauses_destroy(Pauses *pauses);
