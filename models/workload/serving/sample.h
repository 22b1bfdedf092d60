/* A short run of the request level on a few replicas that stand for all, at one steady load.
 *
 * Checked: in tests/models/workload/serving/sample_test.c, and with the steady level. */
#pragma once

#include "models/workload/serving/census.h"
#include "models/workload/serving/fleet.h"
#include "models/workload/serving/sample_store.h"
#include "sim/engine/random.h"

/* The same for every job and every seed, so that they can share samples. */
RandomStream sample_stream(void);

/* The caller frees each sample. A load is given for one decode replica, and every duty must have some replica up. */
Sample *sample_at_rate(const Serving *serving, const LiveReplicas *live_replicas, double requests_per_s,
                       RandomStream stream);
/* Like `sample_at_rate`, on more replicas, and for as long as it takes to know the share within target to 0.4 points,
 * up to 600,000 requests. */
Sample *sample_precisely(const Serving *serving, const LiveReplicas *live_replicas, double requests_per_s,
                         RandomStream stream);
Sample *sample_with_users(const Serving *serving, const LiveReplicas *live_replicas, double users, RandomStream stream);
/* Samples with the number of users that gives the most requests a second, and no pause between chained calls. The sums
 * of this sample and of `sample_in_overload` leave out the queue, and their only meaningful histogram is the time
 * between tokens. */
Sample *sample_at_capacity(const Serving *serving, const LiveReplicas *live_replicas, RandomStream stream);
/* Samples with batches that are always full. The mix of calls is what remains when `refused_share` of them are refused,
 * each refusal ending its chain. */
Sample *sample_in_overload(const Serving *serving, const LiveReplicas *live_replicas, double refused_share,
                           RandomStream stream);

/* The requests a second that each replica ended. */
double sample_per_s(const Sample *sample);
/* The requests that were served or refused; at least 1. */
double sample_ended(const Sample *sample);
/* Shares of those: the ones within target, and the ones after which the user went on. */
double sample_within_share(const Sample *sample);
double sample_followed_share(const Sample *sample);
/* A refusal ends its chain. */
double sample_calls_of_a_user(const Sample *sample, const Demand *demand);

/* About how long a user takes over all calls at that load, queues aside. It is found in closed form. */
double sample_stay_s(const Serving *serving, const LiveReplicas *live_replicas, double requests_per_s);
