/* A short run of the request level on a few replicas that stand for all, at one steady load.
 *
 * Checked: with the steady level, in tests/models/workload/serving/steady_test.c. */
#pragma once

#include "models/workload/serving/fleet.h"
#include "sim/engine/random.h"

/* The replicas that are up, and the mean of their speeds. */
typedef struct {
    double replicas[DUTIES];
    Speed speeds[DUTIES];
} LiveReplicas;

typedef struct {
    Tally tally;
    double seconds;  /* for which it was measured */
    double replicas; /* that decoded */
    double users;    /* if their number was fixed */
    bool is_full;    /* it was asked for more users than it can hold */
} Sample;

/* The caller frees each sample. A load is given for one decode replica, and every duty must have some replica up. */
Sample *sample_at_rate(const Serving *serving, const LiveReplicas *live_replicas, double requests_per_s,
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
