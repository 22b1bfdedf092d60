#include "models/workload/serving/census.h"

#include <string.h>

#define GRADE_WIDTH 0.05 /* in the logarithm of the pace */
#define LEAST_GROUP_SHARE 0.004

static void add_to(ReplicaGroup *sum, double replicas, const Speed *speed, double factor) {
    sum->replicas += replicas;
    sum->speed.health += factor * speed->health;
    sum->speed.clock += factor * speed->clock;
    sum->speed.link_token_s += factor * speed->link_token_s;
    sum->speed.link_latency_s += factor * speed->link_latency_s;
    sum->speed.send_byte_s += factor * speed->send_byte_s;
}

static ReplicaGroup mean_of(const ReplicaGroup *sum) {
    ReplicaGroup mean = {0};
    add_to(&mean, sum->replicas, &sum->speed, 1 / fmax(1, sum->replicas));
    return mean;
}

void census_count(Census *census, Duty duty, const ReplicaCondition *condition, double sign) {
    if (!condition->has_requests)
        return;
    if (condition->speed.health == 0) {
        census->stalled[duty] += sign;
        return;
    }
    const double grade = fmin(PACE_GRADES - 1, round(-log(fmin(1, condition->pace)) / GRADE_WIDTH));
    ReplicaGroup *sum = &census->sums[duty][(size_t)grade];
    add_to(sum, sign, &condition->speed, sign);
    if (sum->replicas == 0) /* so that no rounding is left behind */
        *sum = (ReplicaGroup){0};
}

/* Merges each run of `width` grades, and returns the number of groups. `groups` has room for every grade. */
static size_t merge_grades(const ReplicaGroup *sums, size_t width, double least_replicas, ReplicaGroup *groups) {
    size_t count = 0;
    for (size_t grade = 0; grade < PACE_GRADES; grade++) {
        if (sums[grade].replicas == 0)
            continue;
        ReplicaGroup sum = {0};
        for (size_t next = grade; next < grade + width && next < PACE_GRADES; next++)
            add_to(&sum, sums[next].replicas, &sums[next].speed, 1);
        if (sum.replicas >= least_replicas)
            groups[count++] = mean_of(&sum);
        grade += width - 1;
    }
    return count;
}

static void find_groups(const Census *census, Duty duty, LiveReplicas *live_replicas) {
    const double least_replicas = LEAST_GROUP_SHARE * live_replicas->replicas[duty];
    ReplicaGroup groups[PACE_GRADES];
    size_t count = MOST_GROUPS;
    for (size_t width = 2; count >= MOST_GROUPS; width *= 2)
        count = merge_grades(census->sums[duty], width, least_replicas, groups);
    if (census->stalled[duty] > least_replicas)
        groups[count++] = (ReplicaGroup){.replicas = census->stalled[duty]};
    if (count > 1)
        memcpy(live_replicas->groups[duty], groups, count * sizeof *groups);
}

LiveReplicas census_live_replicas(const Census *census) {
    LiveReplicas live_replicas = {.replicas = {0}};
    for (Duty duty = 0; duty < DUTIES; duty++) {
        ReplicaGroup all = {0};
        for (const ReplicaGroup *sum = census->sums[duty]; sum < census->sums[duty] + PACE_GRADES; sum++)
            add_to(&all, sum->replicas, &sum->speed, 1);
        live_replicas.replicas[duty] = all.replicas;
        live_replicas.speeds[duty] = mean_of(&all).speed;
        find_groups(census, duty, &live_replicas);
    }
    return live_replicas;
}

bool live_replicas_serve(const LiveReplicas *live_replicas, const Serving *serving) {
    return live_replicas->replicas[DUTY_DECODE] > 0 &&
           (live_replicas->replicas[DUTY_PREFILL] > 0 || !serving_is_split(serving));
}

double live_replicas_unlike_share(const LiveReplicas *live_replicas) {
    double share = 0;
    for (Duty duty = 0; duty < DUTIES; duty++) {
        double all = 0, most = 0;
        for (size_t group = 0; group < MOST_GROUPS; group++) {
            all += live_replicas->groups[duty][group].replicas;
            most = fmax(most, live_replicas->groups[duty][group].replicas);
        }
        share = fmax(share, (all - most) / fmax(1, all));
    }
    return share;
}

LiveReplicas live_replicas_alike(const LiveReplicas *live_replicas) {
    LiveReplicas alike = *live_replicas;
    memset(alike.groups, 0, sizeof alike.groups);
    return alike;
}
