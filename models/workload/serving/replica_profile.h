/* What a replica can take, as a site would measure it before it lets an autoscaler loose.
 *
 * Method:  short samples of the request level on healthy replicas. Bisection finds the highest load at which all but
 *          one request in 200 hold the latency target, leaving aside those that miss it even on an idle replica. A
 *          router evens out chance among several replicas, so that load is found for one and for eight, and is taken
 *          to go with 1 / sqrt(replicas) between them, as the spare capacity of a queue does.
 * Ignores: the further gain of more than eight replicas.
 * Checked: against runs of a fixed size, in tests/models/jobs/serving/autoscale_test.c. */
#pragma once

#include "models/workload/serving/sample.h"

typedef struct {
    double capacity_per_s; /* of each replica, whatever the latency */
    double hopeless_share; /* of the requests: those that miss the target at any load */
    /* The highest shares of capacity that hold the target: for one replica, and for `group` or more. */
    double safe_alone, safe_in_group;
    double group;
} ReplicaProfile;

/* `nominal` has all the replicas that the job may have. If the job gives the load to aim at, only the capacity is
 * measured. */
ReplicaProfile replica_profile_measure(const Serving *serving, const LiveReplicas *nominal, RandomStream stream);
/* The highest share of their capacity at which so many replicas hold the target. */
double replica_profile_safe_load(const ReplicaProfile *profile, double replicas);
/* How many of the profile's requests are as much work as one of these lengths. */
double replica_profile_weight(const Serving *serving, const LiveReplicas *nominal, Lengths lengths);
