/* A whole kind of job in one file: a relay of three roles, which counts laps. It gets its life from the rest. */
#include "models/jobs/job_life.h"
#include "models/jobs/job_size.h"
#include "tests/support/expect.h"
#include "tests/support/trial.h"

typedef struct {
    double lap_s;
} Relay;

typedef struct {
    double laps;
} RelayResult;

static const Param relay_params[] = {
    {.key = "lap", QUANTITY(Relay, lap_s, UNIT_TIME, 1, 100), .fallback = "2 s", .help = "The time for one lap"},
    {0},
};

static const Metric relay_metrics[] = {
    {.key = "laps", MEASURE(RelayResult, laps, UNIT_NONE), .help = "Laps that were not lost"},
    {0},
};

static bool read_relay(Document *document, const JobSite *site, JobSpec *spec) {
    request_add_role(&spec->request, 96, 48);
    request_add_role(&spec->request, 32, 16);
    request_add_role(&spec->request, 4, 4);
    spec->gpus = spec->request.unit;
    return job_size_reserve(document, site, spec);
}

static bool price_relay(Job *job, bool starting) {
    const Relay *relay = job->spec.work;
    if (starting)
        job_confirm_start(job);
    if (job_is_alive(job))
        job_follow_stall(job, false);
    job->pace =
        (Pace){.actual_s = relay->lap_s, .steps_per_s = 1 / relay->lap_s, .gpus = job->pace.gpus, .credited = 1};
    job_aim_at_end(job);
    return false;
}

static Activity run_flat_out(Job *job) {
    (void)job;
    return (Activity){.doing = DOING_BURN, .load = 1};
}

static void summarise_relay(const Job *job, const JobResult *result, Tariff tariff, cJSON *section) {
    (void)result;
    (void)tariff;
    metric_write(relay_metrics, &(RelayResult){.laps = job->ledger.kept.steps}, section);
}

static const WorkloadType relay_workload = {.name = "relay",
                                            .lockstep = true,
                                            .params = relay_params,
                                            .spec_size = sizeof(Relay),
                                            .read = read_relay,
                                            .lose = job_fail_with,
                                            .strike = job_strike_whole,
                                            .price = price_relay,
                                            .activity = run_flat_out,
                                            .metrics = relay_metrics,
                                            .summarise = summarise_relay};

static Trial relay_trial(const char *overrides) {
    const WorldOptions registered = {.further_kind = &relay_workload};
    return trial_create("{'duration': '1 h', 'cluster': {'platform': 'gb200-nvl72', 'racks': 2},"
                        "'operations': {'detect': '30 s', 'restart': '70 s', 'hang_timeout': '200 s'}, 'jobs': {'r': "
                        "{'kind': 'relay'}}}",
                        registered, "%s", overrides);
}

static bool keeps_to_one_domain(const Pool *pool, const GpuId *gpus, uint32_t count) {
    for (uint32_t i = 1; i < count; i++)
        if (pool_domain_of(pool, gpus[i]) != pool_domain_of(pool, gpus[0]))
            return false;
    return true;
}

TEST(each_role_of_a_new_kind_is_placed_in_its_own_blocks) {
    Trial trial = relay_trial("jobs.r.lap=4 s");
    const cJSON *summary = trial_run(&trial);
    const Job *job = trial.world->operations->jobs.all.items[0];
    const uint32_t gpus[] = {96, 32, 4}, blocks[] = {48, 16, 4};
    for (uint32_t role = 0; role < COUNT_OF(gpus); role++)
        for (uint32_t first = 0; first < gpus[role]; first += blocks[role])
            EXPECT(keeps_to_one_domain(job->spec.pool, placement_of_role(&job->placement, role) + first, blocks[role]));
    EXPECT(text_equal(json_text(summary, "jobs.r.kind"), "relay"));
    EXPECT_EQUAL(json_number(summary, "jobs.r.gpus"), 132);
    EXPECT_NEAR(json_number(summary, "jobs.r.laps"), 3600 / 4.0, 1e-9);
    trial_destroy(&trial);
}

/* It loses its first 1,000 s, is found dead 30 s later, and restarts on a spare tray in 70 s. */
TEST(a_new_kind_fails_restarts_on_spares_and_is_summarised) {
    Trial trial =
        relay_trial("faults.events=[{'at': '1000 s', 'kind': 'down', 'target': 'rack0/tray2', 'for': '2 h'}]");
    const cJSON *summary = trial_run(&trial), *job = json_find(summary, "jobs.r");
    EXPECT_EQUAL(json_number(job, "interruptions"), 1);
    EXPECT_NEAR(json_number(job, "lost_s.rework"), 1000, 1e-9);
    EXPECT_NEAR(json_number(job, "lost_s.detect"), 30, 1e-9);
    EXPECT_NEAR(json_number(job, "lost_s.restart"), 70, 1e-9);
    EXPECT_NEAR(json_number(job, "laps"), 2500 / 2.0, 1e-9);
    EXPECT_NEAR(json_number(summary, "cluster.useful_gpu_s"), 2500 * 132, 1e-9);
    EXPECT_NEAR(json_number(summary, "causes.scripted.lost_gpu_s"), 1100 * 132, 1e-9);
    trial_destroy(&trial);
}

TEST(a_new_kind_hangs_until_its_watchdog_ends_it_and_then_finishes) {
    Trial trial = relay_trial(
        "jobs.r.length=10 min; faults.events=[{'at': '100 s', 'kind': 'hang', 'target': 'rack0/tray2/gpu0'}]");
    EXPECT_NEAR(json_number(trial_run(&trial), "jobs.r.finished_s"), 100 + 200 + 70 + 600, 1e-9);
    trial_destroy(&trial);
}

TEST(a_new_kind_is_preempted_by_a_job_of_another_kind) {
    Trial trial = relay_trial(
        "jobs.b={'kind': 'synthetic', 'gpus': 144, 'priority': 1, 'arrival': '10 min', 'length': '10 min'}");
    const cJSON *summary = trial_run(&trial);
    EXPECT_EQUAL(json_number(summary, "jobs.r.preemptions"), 1);
    EXPECT_NEAR(json_number(summary, "jobs.r.laps"), (3600 - 600 - 70) / 2.0, 1e-9);
    trial_destroy(&trial);
}

TEST(a_new_kind_has_its_own_keys_and_no_others) {
    const char *const cases[][2] = {{"jobs.r.tp=4", "a relay job has no \"tp\""},
                                    {"jobs.r.lap=1 h", "jobs.r.lap"},
                                    {"cluster.racks=1", "can never be placed"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Trial trial = relay_trial(cases[i][0]);
        EXPECT_CONTAINS(trial_error(&trial).text, cases[i][1]);
        trial_destroy(&trial);
    }
}
