#include "models/cluster/conditions.h"
#include "tests/support/expect.h"
#include "tests/support/trial.h"

TEST(health_is_the_least_share_whatever_the_order_of_coming_and_going) {
    enum { SLOTS = 12, GPUS = 2 };
    Pool pool = {.conditions = conditions_create(), .parts[PART_GPU].count = GPUS};
    RandomStream stream = random_stream(1, "conditions", "");
    ConditionId ids[SLOTS] = {0};
    double shares[SLOTS] = {0};
    for (int turn = 0; turn < 2000; turn++) {
        const uint32_t slot = trial_pick(&stream, SLOTS), gpu = slot % GPUS;
        shares[slot] = trial_pick(&stream, 5) / 5.0;
        if (ids[slot].index)
            conditions_remove(&pool, ids[slot]);
        ids[slot] = ids[slot].index ? (ConditionId){0} : conditions_add(&pool, PART_GPU, gpu, shares[slot]);
        double least = 1;
        for (uint32_t other = gpu; other < SLOTS; other += GPUS)
            least = ids[other].index ? fmin(least, shares[other]) : least;
        EXPECT_EQUAL(conditions_health(pool.conditions, PART_GPU, gpu), least);
    }
    conditions_destroy(pool.conditions);
}

TEST(a_side_condition_names_its_part_and_leaves_its_health_alone) {
    Trial trial = trial_create("{'cluster': {'pools': {'old': {'platform': 'hgx-h100', 'racks': 1}, "
                               "'new': {'platform': 'gb300-nvl72', 'racks': 1}}}}",
                               (WorldOptions){0}, "%s", "");
    Cluster *cluster = trial.world->cluster;
    const Pool *pool = &cluster->pools.items[1];
    const uint32_t number = pool->parts[PART_GPU].first_number + 5;
    cluster_forget_changes(cluster);
    const ConditionId id = conditions_add_side(cluster, CONDITION_PLATE_BLOCKED, number, 0.25);
    EXPECT_EQUAL(conditions_side_share(cluster, CONDITION_PLATE_BLOCKED, number), 0.25);
    EXPECT_EQUAL(conditions_side_share(cluster, CONDITION_DRAINED, number), 1);
    EXPECT_EQUAL(conditions_health(pool->conditions, PART_GPU, 5), 1);
    size_t count;
    const HealthChange *change = conditions_changes(cluster->site.conditions, &count);
    EXPECT(count == 1 && change->condition == CONDITION_PLATE_BLOCKED);
    const Part part = conditions_changed_part(cluster, &cluster->site, change);
    EXPECT(text_equal(cluster_part_name(cluster, part).text, "rack1/tray1/gpu1"));
    conditions_remove(&cluster->site, id);
    EXPECT_EQUAL(conditions_side_share(cluster, CONDITION_PLATE_BLOCKED, number), 1);
    trial_destroy(&trial);
}

/* A row that is left out of a table of traits would silently be all zeroes. */
TEST(every_kind_of_part_has_its_traits) {
    for (PartKind kind = 0; kind < PART_KINDS; kind++)
        EXPECT(part_kind_name(kind) != NULL);
    for (size_t i = 0; i < SINGLE_KINDS; i++)
        EXPECT(part_is_single(cluster_single_kinds[i]));
}
