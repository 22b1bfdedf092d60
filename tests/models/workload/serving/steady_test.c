/* The steady level, against the request level. */
#include "tests/support/expect.h"
#include "tests/support/service.h"

typedef struct {
    const char *key;
    double tolerance;
} Bound;

static void expect_agreement(const char *overrides, const Bound *bounds) {
    Trial requests = trial_create(SERVICE, (WorldOptions){0}, "duration=20 min;jobs.j.level=requests;%s", overrides),
          steady = trial_create(SERVICE, (WorldOptions){0}, "duration=20 min;jobs.j.level=steady;%s", overrides);
    trial_run(&requests);
    trial_run(&steady);
    for (const Bound *bound = bounds; bound->key; bound++) {
        const double ratio = service_value(&steady, bound->key) / service_value(&requests, bound->key);
        EXPECT_THAT(fabs(ratio - 1) <= bound->tolerance, "%s is %.3f times as much with %s", bound->key, ratio,
                    overrides);
    }
    EXPECT_NEAR(service_value(&steady, "requests.served") + service_value(&steady, "requests.refused") +
                    service_value(&steady, "requests.in_flight"),
                service_value(&steady, "requests.arrived"), 1e-9);
    trial_destroy(&requests);
    trial_destroy(&steady);
}

static const Bound usual[] = {{"output_tokens_per_s", 0.03},
                              {"energy_j", 0.03},
                              {"ttft_s.mean", 0.1},
                              {"itl_s.mean", 0.1},
                              {"ttft_s.p99", 0.2},
                              {"itl_s.p99", 0.2},
                              {0}};

TEST(the_levels_agree_on_random_services_up_to_nine_tenths_of_capacity) {
    RandomStream stream = random_stream(1, "steady", "");
    for (int round = 0; round < 8; round++) {
        const uint32_t replicas = 2 + trial_pick(&stream, 11), output = 100 + trial_pick(&stream, 400);
        const Label design = label_format(
            "jobs.j.replicas=%u;" TRAFFIC "output_tokens={'distribution': 'exponential', 'mean': %u};%s", replicas,
            output, round % 2 ? "jobs.j.tp=1;" : "jobs.j.tp=2;jobs.j.prefill={'replicas': 3, 'tp': 2};");
        const double capacity =
            trial_value(SERVICE, label_format("%sduration=1 s", design.text).text, "jobs.j.capacity_per_s");
        expect_agreement(label_format("%s" TRAFFIC "rate=%.2f /s", design.text, (0.2 + 0.1 * round) * capacity).text,
                         usual);
    }
}

TEST(the_levels_agree_on_a_concurrency_on_chains_and_on_a_changing_rate) {
    expect_agreement("jobs.j.replicas=16;" VARIED USERS(1000), usual);
    expect_agreement(WIDE_EXPERTS VARIED TRAFFIC "rate=100 /s", usual);
    expect_agreement(TRAFFIC "calls=3;" TRAFFIC "rate=15 /s", usual);
    expect_agreement(TRAFFIC "daily_swing=50%;" TRAFFIC "spikes=[{'at': '5 min', 'for': '10 min', 'factor': 3}]",
                     usual);
}

TEST(the_levels_agree_on_an_overload_and_on_lost_capacity) {
    expect_agreement(
        "jobs.j.tp=1;jobs.j.max_batch=64;" TRAFFIC "rate=40 /s",
        (const Bound[]){
            {"output_tokens_per_s", 0.03}, {"requests.refused", 0.1}, {"ttft_s.p50", 0.05}, {"queue.mean", 0.1}, {0}});
    expect_agreement(
        "jobs.j.replicas=18;" TRAFFIC
        "rate=150 /s;faults.events=[{'at': '5 min', 'kind': 'down', 'target': 'rack0/tray[0-5]'}]",
        (const Bound[]){
            {"output_tokens_per_s", 0.03}, {"itl_s.mean", 0.1}, {"requests.retried", 0.15}, {"goodput", 1e-6}, {0}});
}

TEST(requests_of_one_length_do_not_gather_into_herds) {
    expect_agreement("duration=1 h;jobs.j.replicas=16;jobs.j.tp=2;" TRAFFIC "rate=250 /s", usual);
}

TEST(chains_that_depend_on_their_prefixes_are_not_taken_for_an_overload) {
    expect_agreement("duration=8 h;jobs.j.tp=1;" TRAFFIC "calls=12;" TRAFFIC "input_tokens=3000;" TRAFFIC
                     "output_tokens=100;" TRAFFIC "rate=0.8 /s",
                     usual);
}

#define CHAINS                                                                                     \
    "duration=1 h;jobs.j.tp=1;jobs.j.replicas=1;" TRAFFIC "calls=3;" TRAFFIC "think=20 s;" TRAFFIC \
    "timeout=30 s;" TRAFFIC "output_tokens={'distribution': 'lognormal', 'median': 200, 'sigma': 0.6};"

/* A refusal ends its chain, so a deep overload serves mostly first calls, which are short. */
TEST(the_levels_agree_on_an_overload_of_chains_and_hold_no_more_than_the_cache) {
    static const Bound bounds[] = {{"output_tokens_per_s", 0.06}, {"input_tokens_per_s", 0.06},
                                   {"requests.arrived", 0.06},    {"cache.use", 0.03},
                                   {"itl_s.mean", 0.1},           {0}};
    expect_agreement(CHAINS TRAFFIC "rate=5 /s", bounds);
    expect_agreement(CHAINS TRAFFIC "rate=60 /s", bounds);
    for (int rate = 1; rate <= 5; rate++)
        EXPECT(trial_value(SERVICE, label_format(CHAINS "jobs.j.level=steady;" TRAFFIC "rate=%d /s", rate).text,
                           "jobs.j.cache.use") <= 1);
}

TEST(a_stalled_replica_counts_towards_the_cache_that_there_is) {
    const double use = trial_value(SERVICE,
                                   "jobs.j.tp=1;jobs.j.replicas=1;duration=5 min;operations.hang_timeout=1 h;"
                                   "faults.events=[{'at': '1 min', 'kind': 'hang', 'target': 'rack0/tray0/gpu0'}]",
                                   "jobs.j.cache.use");
    EXPECT(use > 0.9 && use <= 1);
}

/* The job ends at the same time in both runs. */
TEST(the_duration_changes_nothing_that_a_service_did_before) {
    static const char *const keys[] = {"tokens", "requests.served", "ttft_s.mean", "cache.use", "energy_j"};
    for (int steady = 0; steady < 2; steady++) {
        const Label job = label_format("jobs.j.length=5 min;jobs.j.level=%s", steady ? "steady" : "requests");
        Trial brief = service_run(job.text), lasting = service_run(label_format("%s;duration=30 d", job.text).text);
        for (size_t i = 0; i < COUNT_OF(keys); i++)
            EXPECT_NEAR(service_value(&lasting, keys[i]), service_value(&brief, keys[i]), 1e-12);
        trial_destroy(&brief);
        trial_destroy(&lasting);
    }
}

/* The slow spells are too brief to be sampled, and differ from each other and from full speed. */
TEST(the_levels_agree_through_passing_changes_of_speed) {
    Arena arena = {0};
    const char *events = "";
    for (int spell = 0; spell < 30; spell++)
        events =
            arena_format(&arena, "%s{'at': '%d s', 'kind': 'gpu_slow', 'target': 'rack0', 'speed': %g, 'for': '5 s'},",
                         events, 600 + 15 * spell, 0.99 - 0.01 * spell);
    const char *overrides = arena_format(&arena, "faults.events=[%s]", events);
    expect_agreement(overrides, usual);
    arena_clear(&arena);
}
