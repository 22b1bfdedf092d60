/* The replicas that hold requests, counted by how fast they run.
 *
 * Method:  each replica is filed under a grade of pace, 5% wide, so a change visits no other replica. Neighbouring
 *          grades are then merged into a few groups.
 * Ignores: a group of under 0.4% of its duty's replicas, except in the mean.
 * Checked: in tests/models/workload/serving/census_test.c. */
#pragma once

#include "models/workload/serving/iteration.h"

enum { MOST_GROUPS = 5, PACE_GRADES = 64 };

typedef struct {
    double replicas;
    Speed speed; /* their mean; a health of 0 for those that are stalled */
} ReplicaGroup;

typedef struct {
    double replicas[DUTIES]; /* that are up, and the mean of their speeds */
    Speed speeds[DUTIES];
    /* All zero for a duty whose replicas are alike. Otherwise all its replicas, the fastest first. */
    ReplicaGroup groups[DUTIES][MOST_GROUPS];
} LiveReplicas;

/* A zeroed one describes a replica that is down. */
typedef struct {
    bool has_requests; /* it is up, or stalled */
    Speed speed;
    double pace; /* its share of a healthy replica's speed; 0 unless it is up */
} ReplicaCondition;

/* A zeroed census is empty. */
typedef struct {
    ReplicaGroup sums[DUTIES][PACE_GRADES]; /* of the speeds in each grade */
    double stalled[DUTIES];
} Census;

/* `sign` is 1 to add the replica, and -1 to take it out again. */
void census_count(Census *census, Duty duty, const ReplicaCondition *condition, double sign);
LiveReplicas census_live_replicas(const Census *census);

/* Whether each duty that the job has is done by some replica. */
bool live_replicas_serve(const LiveReplicas *live_replicas, const Serving *serving);
/* The share of the replicas that are outside their duty's largest group, in the duty where that is highest. */
double live_replicas_unlike_share(const LiveReplicas *live_replicas);
/* The same replicas at their mean speed, without the stalled ones. */
LiveReplicas live_replicas_alike(const LiveReplicas *live_replicas);
