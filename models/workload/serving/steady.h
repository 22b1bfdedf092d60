/* The steady level, for runs with too many requests to follow each.
 *
 * Method:  while the demand and the replicas change slowly, requests are a fluid that meets what samples of the request
 *          level did (fluid.h). After a sudden change, such as a fault or a spike, every request is followed until the
 *          service has settled (transient.h). A change is left to the fluid if the requests that it puts at stake,
 *          with those of all changes left so far, are under 0.2% of the requests so far. Unlike replicas are taken at
 *          their mean speed under the same allowance, and after that are sampled as the mix that they are.
 * Ignores: the transients of a concurrency, and those that would take over a million requests to follow.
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
/* In place of `steady_open`: goes on from where `fleet` stands at `now`. Set the replicas first. */
void steady_take_over(Steady *steady, const Fleet *fleet, TimeNs opened, TimeNs now);
/* The requests of a replica that goes down are sent again. */
void steady_set_replica(Steady *steady, uint32_t replica, ReplicaCondition condition);
/* A replica that drains gets no new requests, and loses none when it goes down. */
void steady_set_draining(Steady *steady, uint32_t replica, bool draining);
/* Brings the tally's histograms up to date. Its sums always are. */
void steady_flush(Steady *steady);
double steady_in_flight(const Steady *steady);
/* The requests in flight that can no longer end within the latency target. */
double steady_overdue(const Steady *steady);
