#include "models/workload/serving/replica_profile.h"

#include "models/workload/serving/balance.h"

#define GROUP 8.0
#define ALLOWED_LATE 0.005
#define LOWEST_LOAD 0.005
#define HIGHEST_LOAD 0.95
/* A trace is sampled with a fixed number of users, who never come in bursts. So its safe load is cut to this share of
 * theirs, which is assumed. */
#define TRACE_MARGIN 0.8
#define SATURATING 2.0 /* users for each place in the batch */
/* The hopeless share is measured with some error, and grows a little with any load. */
#define HOPELESS_SLACK 1.25

enum { BISECTIONS = 6 };

typedef struct {
    const Serving *serving;
    LiveReplicas replicas;
    RandomStream stream;
    double capacity_per_s;
    double full_users; /* on each replica, at capacity */
} Bench;

typedef struct {
    double load, late_share;
} Outcome;

/* `effort` is a share of the capacity; for a trace, of the users who fill it. */
static Outcome try_out(const Bench *bench, double effort) {
    Sample *sample =
        bench->serving->demand.file
            ? sample_with_users(bench->serving, &bench->replicas, effort * bench->full_users, bench->stream)
            : sample_at_rate(bench->serving, &bench->replicas, effort * bench->capacity_per_s, bench->stream);
    const double *sums = sample->tally.sums;
    const Outcome outcome = {
        .load = bench->serving->demand.file ? TRACE_MARGIN * sample_per_s(sample) / bench->capacity_per_s : effort,
        .late_share = 1 - sums[SUM_WITHIN_TARGET] / fmax(1, sums[SUM_JUDGED] + sums[SUM_TIMED_OUT])};
    free(sample);
    return outcome;
}

/* The search is in the square root of the effort, so that a low answer is as precise as it needs to be. */
static double find_safe_load(const Bench *bench, Outcome idle) {
    double holds = sqrt(LOWEST_LOAD), fails = sqrt(HIGHEST_LOAD), load = idle.load;
    for (int step = 0; step < BISECTIONS; step++) {
        const double middle = (holds + fails) / 2;
        const Outcome outcome = try_out(bench, middle * middle);
        if (outcome.late_share <= HOPELESS_SLACK * idle.late_share + ALLOWED_LATE) {
            holds = middle;
            load = outcome.load;
        } else {
            fails = middle;
        }
    }
    return fmax(LOWEST_LOAD, fmin(HIGHEST_LOAD, load));
}

ReplicaProfile replica_profile_measure(const Serving *serving, const LiveReplicas *nominal, RandomStream stream) {
    Sample *full = sample_at_capacity(serving, nominal, stream);
    Bench bench = {.serving = serving,
                   .replicas = *nominal,
                   .stream = stream,
                   .capacity_per_s = sample_per_s(full),
                   .full_users = full->users / full->replicas};
    ReplicaProfile profile = {.capacity_per_s = bench.capacity_per_s,
                              .group = fmin(GROUP, nominal->replicas[DUTY_DECODE])};
    free(full);
    if (serving->autoscale.load > 0)
        return profile;
    bench.replicas.replicas[DUTY_DECODE] = 1;
    const Outcome idle = try_out(&bench, LOWEST_LOAD);
    profile.hopeless_share = idle.late_share;
    profile.safe_alone = find_safe_load(&bench, idle);
    bench.replicas.replicas[DUTY_DECODE] = profile.group;
    profile.safe_in_group = profile.group > 1 ? find_safe_load(&bench, idle) : profile.safe_alone;
    return profile;
}

double replica_profile_safe_load(const ReplicaProfile *profile, double replicas) {
    if (replicas >= profile->group)
        return profile->safe_in_group;
    const double towards_group = (1 - 1 / sqrt(replicas)) / (1 - 1 / sqrt(profile->group));
    return profile->safe_alone + towards_group * (profile->safe_in_group - profile->safe_alone);
}

static double full_per_s(const Serving *serving, const LiveReplicas *nominal) {
    return balance_find(serving, nominal->speeds, SATURATING * balance_slots(serving)).requests_per_s;
}

double replica_profile_weight(const Serving *serving, const LiveReplicas *nominal, Lengths lengths) {
    Serving other = *serving;
    other.demand.mean = lengths;
    return balance_slots(&other) >= 1 ? full_per_s(serving, nominal) / full_per_s(&other, nominal) : 1;
}
