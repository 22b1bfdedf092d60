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
    double seconds, replicas, users; /* that it was measured for, that decoded, and of a concurrency */
    bool is_full;                    /* it was asked for more users than it can hold */
} Sample;

/* Each of these is for the caller to free. The load is for each replica that decodes, and every duty has some up. */
Sample *sample_at_rate(const Serving *serving, const LiveReplicas *live_replicas, double requests_per_s,
                       RandomStream stream);
Sample *sample_with_users(const Serving *serving, const LiveReplicas *live_replicas, double users, RandomStream stream);
/* With as many users as give the most requests a second, who do not pause between chained calls. This and the
 * next have no queue in their sums, and their only histogram of use is that of the time between tokens. */
Sample *sample_at_capacity(const Serving *serving, const LiveReplicas *live_replicas, RandomStream stream);
/* With batches that are always full, of the calls that are left when this share is refused and ends its chain. */
Sample *sample_in_overload(const Serving *serving, const LiveReplicas *live_replicas, double refused_share,
                           RandomStream stream);

/* The requests a second that each replica ended. */
double sample_per_s(const Sample *sample);
