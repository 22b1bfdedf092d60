/* How many replicas a service should have, judged from its router's counters up to now.
 *
 * Method:  as in NVIDIA Dynamo's planner, the requests of the last window are set against a profile of what a replica
 *          can take. As in Kubernetes' HorizontalPodAutoscaler, a load within the tolerance of the aim changes nothing,
 *          the size rises at once, and it falls only to the highest that was called for during a delay. A rise that
 *          chance cannot explain is followed without waiting for the window to fill. If requests miss the target
 *          although all replicas are up, an "auto" aim is lowered for a while.
 * Ignores: forecasts of demand.
 * Checked: against timelines worked out by hand, in tests/models/workload/serving/autoscaler_test.c. */
#pragma once

#include "models/workload/serving/replica_profile.h"

/* What the router has counted since the service opened. */
typedef struct {
    double at_s;
    double work;        /* requests that have come, each weighted by its size */
    double ended, late; /* of those that were served or timed out: all, and those outside the target */
} Counters;

typedef struct {
    double at_s;
    uint32_t replicas;
} Recommendation;

typedef struct {
    const AutoscaleSpec *spec;
    ReplicaProfile profile;
    uint32_t replicas;          /* that it wants */
    double demand_per_s;        /* behind its latest decision */
    double caution;             /* an "auto" aim is divided by 1 plus this */
    double settled_s;           /* since when all the replicas that it wants have been up, under the present caution */
    LIST(Counters) history;     /* back to the start of the window */
    LIST(Recommendation) peaks; /* of the delay: those that no later one has reached, so the first is the highest */
} Autoscaler;

/* The caller sets its `profile` before any of the functions below. */
Autoscaler autoscaler_create(const AutoscaleSpec *spec);
void autoscaler_destroy(Autoscaler *autoscaler);

/* The share of their capacity at which it wants so many replicas to run. */
double autoscaler_aim(const Autoscaler *autoscaler, uint32_t replicas);
/* The fewest replicas that take that demand at the aim, within the least and the most. */
uint32_t autoscaler_size_for(const Autoscaler *autoscaler, double demand_per_s);
/* Forgets the past, and wants `replicas`. */
void autoscaler_begin(Autoscaler *autoscaler, Counters now, uint32_t replicas);
/* Sets `replicas`. `ready` is how many are up. */
void autoscaler_decide(Autoscaler *autoscaler, Counters now, uint32_t ready);
