/* Requests as a fluid: they meet what those of a sample at the same load did.
 *
 * Method:  at each moment the load is a share of what the replicas that are up can serve, and the samples of that load
 *          are added to the tally, weighted by how many requests come. Demand beyond capacity waits in a backlog, up
 *          to the timeout, and is served as samples with full batches were. A refusal ends its chain, so those samples
 *          have the mix of calls that the refusals leave.
 * Ignores: the time that batches take to fill and drain.
 * Checked: with the steady level, in tests/models/workload/serving/steady_test.c. */
#pragma once

#include "models/workload/serving/ladder.h"

typedef struct {
    const Serving *serving;
    Tally *tally;
    Ladders ladders;
    LiveReplicas live_replicas;
    Ladder *own;    /* of those replicas; NULL until it is needed, or while nothing can be served */
    Ladder *ladder; /* the one in use: that, or a borrowed one */
    double elapsed_s;
    bool crowded; /* the backlog keeps every batch full */
    double backlog, running;
} Fluid;

Fluid fluid_create(const Serving *serving, Tally *tally);
void fluid_destroy(Fluid *fluid);

void fluid_set_replicas(Fluid *fluid, const LiveReplicas *live_replicas);
/* Runs for `seconds`, which end `elapsed_s` after the job's first request. A concurrency needs no `users_per_s`. */
void fluid_run(Fluid *fluid, double users_per_s, double seconds, double elapsed_s);
/* Takes over a queue of `waiting` requests as its backlog, unless the samples of this load have such a queue. */
void fluid_take_queue(Fluid *fluid, double users_per_s, double waiting);
/* The requests of the backlog that can no longer end within the latency target. */
double fluid_overdue(const Fluid *fluid);
