#include "models/jobs/serving/replica_count.h"
#include "tests/support/expect.h"
#include "tests/support/trial.h"

/* A test that passes from some number of replicas of each duty on. */
typedef struct {
    uint32_t least[DUTIES], most_gpus, asked;
} Threshold;

static bool reaches(void *context, const Serving *serving) {
    Threshold *threshold = context;
    threshold->asked++;
    EXPECT(serving_gpus(serving) <= threshold->most_gpus);
    return serving->shapes[DUTY_DECODE].replicas >= threshold->least[DUTY_DECODE] &&
           serving->shapes[DUTY_PREFILL].replicas >= threshold->least[DUTY_PREFILL];
}

static ReplicaShape pairs(uint32_t replicas) {
    return (ReplicaShape){.replicas = replicas, .tp = 2, .pp = 1, .attention_dp = 1, .ep = 1};
}

TEST(the_least_size_is_found_from_any_start_if_it_is_within_the_limit) {
    for (uint32_t least = 1; least <= 45; least++)
        for (uint32_t start = 1; start <= 50; start += 7) {
            Threshold threshold = {.least = {least}, .most_gpus = 81};
            Serving serving = {.shapes = {pairs(start)}};
            const CountSearch search = {.passes = reaches, .context = &threshold, .most_gpus = threshold.most_gpus};
            EXPECT_EQUAL(replica_count_find(search, &serving), least <= 40);
            EXPECT_EQUAL(serving.shapes[DUTY_DECODE].replicas, least <= 40 ? least : start);
            EXPECT(threshold.asked <= 12);
        }
}

TEST(each_duty_gets_its_own_least_size) {
    RandomStream stream = random_stream(1, "sizes", "");
    for (int round = 0; round < 200; round++) {
        Threshold threshold = {.least = {1 + trial_pick(&stream, 60), 1 + trial_pick(&stream, 20)}, .most_gpus = 4000};
        Serving serving = {.shapes = {pairs(1 + trial_pick(&stream, 60)), pairs(1 + trial_pick(&stream, 20))}};
        EXPECT(
            replica_count_find((CountSearch){.passes = reaches, .context = &threshold, .most_gpus = 4000}, &serving));
        for (Duty duty = 0; duty < DUTIES; duty++)
            EXPECT_EQUAL(serving.shapes[duty].replicas, threshold.least[duty]);
    }
}
