/* The steady level, against the request level. */
#include "tests/support/expect.h"
#include "tests/support/service.h"

#include <gsl/gsl_statistics.h>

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

LONG_TEST(the_levels_agree_on_random_services_up_to_nine_tenths_of_capacity) {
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

LONG_TEST(requests_of_one_length_do_not_gather_into_herds) {
    expect_agreement("duration=1 h;jobs.j.replicas=16;jobs.j.tp=2;" TRAFFIC "rate=250 /s", usual);
}

LONG_TEST(chains_that_depend_on_their_prefixes_are_not_taken_for_an_overload) {
    expect_agreement("duration=8 h;jobs.j.tp=1;" TRAFFIC "calls=12;" TRAFFIC "input_tokens=3000;" TRAFFIC
                     "output_tokens=100;" TRAFFIC "rate=0.65 /s",
                     usual);
}

#define CHAINS                                                                                     \
    "duration=1 h;jobs.j.tp=1;jobs.j.replicas=1;" TRAFFIC "calls=3;" TRAFFIC "think=20 s;" TRAFFIC \
    "timeout=30 s;" TRAFFIC "output_tokens={'distribution': 'lognormal', 'median': 200, 'sigma': 0.6};"

/* A refusal ends its chain, so a deep overload serves mostly first calls, which are short. */
LONG_TEST(the_levels_agree_on_an_overload_of_chains_and_hold_no_more_than_the_cache) {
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

static double within_at(const char *level, const char *overrides) {
    Trial trial = trial_create(SERVICE, (WorldOptions){0}, "jobs.j.level=%s;%s", level, overrides);
    trial_run(&trial);
    const double within = service_value(&trial, "within_target");
    EXPECT_NEAR(service_value(&trial, "requests.served") + service_value(&trial, "requests.refused") +
                    service_value(&trial, "requests.in_flight"),
                service_value(&trial, "requests.arrived"), 1e-9);
    trial_destroy(&trial);
    return within;
}

/* Returns the request level's share. Where latencies lie close to the target, the seed alone moves it by several
 * points; so a wider gap is judged again on the mean of more seeds, less twice the standard error that is left. */
static double expect_one_verdict(const char *overrides) {
    enum { SEEDS = 8 };
    const double requests = within_at("requests", overrides);
    double gap = fabs(within_at("steady", overrides) - requests), gaps[SEEDS];
    if (gap > 0.02) {
        Arena arena = {0};
        for (int seed = 0; seed < SEEDS; seed++) {
            const char *seeded = arena_format(&arena, "seed=%d;%s", 2 + seed, overrides);
            gaps[seed] = within_at("steady", seeded) - within_at("requests", seeded);
        }
        gap = fabs(gsl_stats_mean(gaps, 1, SEEDS)) - 2 * gsl_stats_sd(gaps, 1, SEEDS) / sqrt(SEEDS);
        arena_clear(&arena);
    }
    EXPECT_THAT(gap <= 0.02, "they differ by %.3f with %s", gap, overrides);
    return requests;
}

static Label random_fault(RandomStream *stream, uint32_t trays, uint32_t run_s) {
    static const char *const kinds[] = {"'gpu_slow', 'speed': 0.25", "'gpu_slow', 'speed': 0.6", "'hang'", "'crash'",
                                        "'down', 'for': '5 min'"};
    const uint32_t at_s = trial_pick(stream, run_s), tray = trial_pick(stream, trays);
    return label_format("{'at': '%u s', 'target': 'rack0/tray%u/gpu0', 'kind': %s}", at_s, tray,
                        kinds[trial_pick(stream, COUNT_OF(kinds))]);
}

/* Each run has about 120,000 requests. Every sixth is an overload from the start. */
LONG_TEST(the_levels_agree_on_the_verdict_of_random_services_with_faults_spikes_and_overload) {
    RandomStream stream = random_stream(1, "verdicts", "");
    Arena arena = {0};
    int contested = 0;
    for (int round = 0; round < 18; round++) {
        const uint32_t replicas = 2 + 2 * trial_pick(&stream, 5), itl_ms = 20 + trial_pick(&stream, 40);
        const char *design =
            arena_format(&arena, "jobs.j.tp=2;jobs.j.replicas=%u;jobs.j.target.itl=%u ms;%s%s%s", replicas, itl_ms,
                         VARIED, round % 2 ? "jobs.j.prefill={'replicas': 4, 'tp': 2};" : "",
                         round % 5 == 4 ? "jobs.j.routing=round_robin;" : "");
        const double load = round % 6 == 3 ? 1.2 : 0.25 + 0.5 * random_uniform(&stream);
        const double rate =
            load * trial_value(SERVICE, arena_format(&arena, "%sduration=1 s", design), "jobs.j.capacity_per_s");
        const uint32_t run_s = (uint32_t)(1.2e5 / rate), spike_at_s = trial_pick(&stream, run_s);
        const uint32_t spike_s = 5U << trial_pick(&stream, 6), factor = 1 + trial_pick(&stream, 4);
        const Label first = random_fault(&stream, replicas / 2, run_s), second = random_fault(&stream, 3, run_s);
        const double within =
            expect_one_verdict(arena_format(&arena,
                                            "%sduration=%u s;" TRAFFIC "rate=%.2f /s;faults.events=[%s, %s];" TRAFFIC
                                            "spikes=[{'at': '%u s', 'for': '%u s', 'factor': %u}]",
                                            design, run_s, rate, first.text, second.text, spike_at_s, spike_s, factor));
        contested += within > 0.05 && within < 0.97;
    }
    EXPECT(contested >= 6); /* to agree on all or nothing would prove little */
    arena_clear(&arena);
}

#define A_SLOW_TRAY                                                                                       \
    "duration=1 h;jobs.j.tp=2;jobs.j.replicas=16;jobs.j.target.itl=30 ms;" TRAFFIC "rate=100 /s;" TRAFFIC \
    "output_tokens=300;faults.events=[{'at': '5 min', 'kind': 'gpu_slow', 'target': 'rack0/tray0', 'speed': 0.2}];"

/* At their mean speed all sixteen would be within the target. */
TEST(a_few_slow_replicas_fail_a_check_at_both_levels) {
    const double requests = within_at("requests", A_SLOW_TRAY), steady = within_at("steady", A_SLOW_TRAY);
    EXPECT(requests < 0.99 && steady < 0.99);
    EXPECT(fabs(steady - requests) < 0.005);
}

/* Two of the sixteen are slow for 55 of the 60 minutes, and get their full share. */
TEST(round_robin_loses_the_share_of_the_slow_replicas) {
    EXPECT_NEAR(within_at("steady", A_SLOW_TRAY "jobs.j.routing=round_robin"), 1 - 2.0 / 16 * 55 / 60, 0.01);
}

LONG_TEST(many_short_spikes_add_up_although_each_is_too_small_to_follow) {
    Arena arena = {0};
    const char *spikes = "";
    for (int spike = 0; spike < 20; spike++)
        spikes = arena_format(&arena, "%s{'at': '%d s', 'for': '4 s', 'factor': 20},", spikes, 3000 + 150 * spike);
    EXPECT(expect_one_verdict(arena_format(&arena, "duration=100 min;" TRAFFIC "spikes=[%s]", spikes)) < 0.97);
    arena_clear(&arena);
}

#define A_HUGE_SPIKE TRAFFIC "spikes=[{'at': '8 min', 'for': '1 min', 'factor': 1e4}];"

TEST(a_spike_changes_nothing_before_it_and_is_sampled_if_it_is_huge) {
    Trial calm = service_run("jobs.j.length=5 min"), ended = service_run(A_HUGE_SPIKE "jobs.j.length=5 min");
    Trial struck = service_run(A_HUGE_SPIKE);
    EXPECT_EQUAL(service_value(&ended, "ttft_s.mean"), service_value(&calm, "ttft_s.mean"));
    EXPECT_CONTAINS(json_text(struck.summary, "jobs.j.level"), "steady");
    EXPECT_NEAR(service_value(&struck, "requests.arrived"), 40 * (540 + 60 * 1e4), 1e-3);
    EXPECT_NEAR(service_value(&struck, "requests.served") + service_value(&struck, "requests.refused") +
                    service_value(&struck, "requests.in_flight"),
                service_value(&struck, "requests.arrived"), 1e-9);
    trial_destroy(&calm);
    trial_destroy(&ended);
    trial_destroy(&struck);
}

TEST(a_service_that_never_gets_gpus_serves_nothing_through_a_spike) {
    static const char starved[] =
        "{'duration': '1 h', 'cluster': {'platform': 'hgx-h100', 'racks': 1}, 'jobs': {"
        "'hog': {'kind': 'synthetic', 'gpus': 32, 'priority': 5}, 's': {'kind': 'inference', 'model': 'llama3-8b', "
        "'tp': 1, 'replicas': 2, 'level': 'steady', 'arrival': '1 s', 'traffic': {'input_tokens': 1000, "
        "'output_tokens': 100, 'rate': '4/s', 'spikes': [{'at': '50 min', 'for': '1 min', 'factor': 0}]}}}}";
    for (int seed = 1; seed <= 4; seed++) {
        Trial trial = trial_create(starved, (WorldOptions){0}, "seed=%d", seed);
        trial_run(&trial);
        const cJSON *requests = json_find(trial.summary, "jobs.s.requests");
        EXPECT_EQUAL(json_number(requests, "served"), 0);
        EXPECT_NEAR(json_number(requests, "refused") + json_number(requests, "in_flight"),
                    json_number(requests, "arrived"), 1e-9);
        trial_destroy(&trial);
    }
}
