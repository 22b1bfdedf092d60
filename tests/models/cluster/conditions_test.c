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
