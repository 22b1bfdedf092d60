/* The request level: every request is routed, queued, prefilled, perhaps sent on, and decoded, as events.
 *
 * The events have a queue of their own, which the world runs up to its present; so a request costs no settling pass.
 * A replica that only decodes has one event for a stretch of passes, until a request finishes or another arrives.
 *
 * A fixed number of users starts in its stride: those who fit are already part of the way through an answer, and
 * their first request has no time to first token. In a benchmark, which has `rounds`, they all ask at once.
 *
 * Ignores: that running requests with one prefix could share its memory, and that a prefill replica holds a cache
 *          until it is fetched.
 * Checked: against Little's law, the M/D/1 queue and sums by hand, in tests/models/workload/serving/serving_test.c. */
#pragma once

#include "models/workload/serving/iteration.h"
#include "models/workload/serving/tally.h"
#include "sim/engine/random.h"

typedef struct Fleet Fleet;

typedef struct {
    const Serving *serving;
    Tally *tally;
    RandomStream stream;
    bool exact; /* an event for every pass */
} FleetSetup;

/* A new fleet has all its replicas down, and gets no requests until `fleet_open`. */
Fleet *fleet_create(FleetSetup setup);
void fleet_destroy(Fleet *fleet);

void fleet_advance(Fleet *fleet, TimeNs until);
/* The functions below act at the time that the fleet was last advanced to. */
void fleet_open(Fleet *fleet);
/* Has tokens counted at least every `longest_s`. Until this is called they are counted after every pass. */
void fleet_limit_stretches(Fleet *fleet, double longest_s);
/* A `speed` of NULL takes the replica down, and its requests are sent again. */
void fleet_set_speed(Fleet *fleet, uint32_t index, const Speed *speed);
/* A replica that drains gets new requests only while no other is up. */
void fleet_set_draining(Fleet *fleet, uint32_t index, bool draining);

typedef struct {
    double running, waiting, cache_share, pass_s;
} ReplicaReading;

ReplicaReading fleet_read(const Fleet *fleet, uint32_t index);
/* Whether every user of a benchmark has had the last answer. */
bool fleet_is_done(const Fleet *fleet);
/* The requests that have arrived and not ended, found by counting them one by one. */
double fleet_in_flight(const Fleet *fleet);
/* The requests in flight that can no longer end within the latency target. */
double fleet_overdue(const Fleet *fleet);
