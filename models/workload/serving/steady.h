/* The steady level, for runs with too many requests to follow each.
 *
 * Method:  at each moment the load is a share of what the replicas that are up can serve. Samples of the request
 *          level, taken once at each rung of a ladder of such shares, say what requests meet at that load, and are
 *          weighted by how many come. Demand beyond capacity waits in a fluid backlog, up to the timeout, and is
 *          served as samples with full batches were. A refusal ends its chain, so those samples have the mix of
 *          calls that the refusals leave.
 * Ignores: the time that batches take to fill and drain, so a spike of less than a few requests' lengths looks
 *          worse than it is; how one slow replica differs from the mean; and the delay of requests that are sent
 *          again.
 * Checked: against the request level, in tests/models/workload/serving/steady_test.c. */
#pragma once

#include "models/workload/serving/sample.h"
#include "sim/engine/random.h"

typedef struct Steady Steady;

/* At first no replica is up, and no requests come until `steady_open`. */
Steady *steady_create(const Serving *serving, Tally *tally, RandomStream stream);
void steady_destroy(Steady *steady);

void steady_advance(Steady *steady, TimeNs until);
/* The functions below act at the time that the level was last advanced to. */
void steady_open(Steady *steady);
void steady_set_live_replicas(Steady *steady, const LiveReplicas *live_replicas);
/* Notes the loss of a decode replica. Call it before the set of live replicas is changed. */
void steady_lose_replica(Steady *steady);
/* Brings the tally's histograms up to date. Its sums always are. */
void steady_flush(Steady *steady);
double steady_in_flight(const Steady *steady);
/* The requests that wait, and can no longer end within the latency target. */
double steady_overdue(const Steady *steady);
