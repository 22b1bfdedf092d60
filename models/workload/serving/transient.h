/* A spell in which the steady level follows every request, on all the job's replicas, until they have settled.
 *
 * Method:  its fleet first replays the recent demand, uncounted, so that the change meets batches and queues as full
 *          as they were. It has settled when the requests in flight have held level over a window of several stays.
 * Checked: with the steady level, in tests/models/workload/serving/steady_test.c. */
#pragma once

#include "models/workload/serving/census.h"
#include "models/workload/serving/fleet.h"

typedef struct {
    const Serving *serving;
    Tally *tally;
    const ReplicaCondition *conditions; /* of each replica, before the change */
    const bool *draining;
    TimeNs replay_from, now;
    RandomStream stream;
} TransientSetup;

typedef struct {
    const Serving *serving;
    Fleet *fleet;
    Tally *tally;
    Tally uncounted; /* what the fleet has done since it was last added to `tally` */
    double followed; /* requests, without the replayed ones */
    double running;  /* the mean over the last advance */
    /* The present window, and how things stood when it began. */
    TimeNs window_end;
    double window_s, present_before, within_before, judged_before, waited_before_s;
    double disturbed_at; /* `followed` at the last change */
    bool has_settled;
} Transient;

Transient *transient_create(TransientSetup setup);
/* Adds its histograms to the tally first. */
void transient_destroy(Transient *transient);

/* After a change. The next windows are `window_s` long, and the first of them is only for the change to take effect. */
void transient_disturb(Transient *transient, TimeNs now, double window_s);
/* From `now` to `until`, which is no later than `window_end`. */
void transient_advance(Transient *transient, TimeNs now, TimeNs until);
/* Brings the tally's histograms up to date. Its sums always are. */
void transient_flush(Transient *transient);
