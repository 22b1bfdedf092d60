/* The groups that replicas of unlike speeds fall into. */
#include "models/workload/serving/census.h"
#include "tests/support/expect.h"

static void add(Census *census, double replicas, double health) {
    const ReplicaCondition condition = {.has_requests = true, .speed = {.health = health, .clock = 1}, .pace = health};
    for (int i = 0; i < fabs(replicas); i++)
        census_count(census, DUTY_DECODE, &condition, copysign(1, replicas));
}

TEST(slow_and_stalled_replicas_are_groups_of_their_own_until_they_recover) {
    Census census = {0};
    add(&census, 30, 1);
    add(&census, 4, 0.25);
    add(&census, 2, 0);
    LiveReplicas live = census_live_replicas(&census);
    const ReplicaGroup *groups = live.groups[DUTY_DECODE];
    EXPECT_EQUAL(live.replicas[DUTY_DECODE], 34);
    EXPECT_NEAR(live.speeds[DUTY_DECODE].health, 31.0 / 34, 1e-12);
    EXPECT(groups[0].replicas == 30 && groups[1].replicas == 4 && groups[2].replicas == 2);
    EXPECT(groups[1].speed.health == 0.25 && groups[2].speed.health == 0);
    EXPECT_NEAR(live_replicas_unlike_share(&live), 6.0 / 36, 1e-12);
    add(&census, -4, 0.25);
    add(&census, -2, 0);
    add(&census, 6, 0.98);
    live = census_live_replicas(&census);
    EXPECT_EQUAL(live_replicas_unlike_share(&live), 0);
}

TEST(many_speeds_merge_into_few_groups_that_keep_the_count_and_the_mean) {
    Census census = {0};
    for (int percent = 1; percent <= 100; percent++)
        add(&census, 1, percent / 100.0);
    const LiveReplicas live = census_live_replicas(&census);
    double replicas = 0, health = 0;
    for (size_t i = 0; i < MOST_GROUPS; i++) {
        replicas += live.groups[DUTY_DECODE][i].replicas;
        health += live.groups[DUTY_DECODE][i].replicas * live.groups[DUTY_DECODE][i].speed.health;
    }
    EXPECT_EQUAL(replicas, 100);
    EXPECT_NEAR(health, 50.5, 1e-12);
}
