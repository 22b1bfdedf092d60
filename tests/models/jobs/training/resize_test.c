/* A large job that changes size keeps its layout. Its twin is laid out again at every size. */
#include "models/jobs/training/healthy_copy.h"
#include "models/jobs/training/training_job.h"
#include "models/jobs/workload_type.h"
#include "tests/support/expect.h"
#include "tests/support/trial.h"

/* Racks come and go, a few and many at a time, while GPUs, ports and a spine fail around them. What a
 * slow GPU costs depends on its stage, so those are in racks that every layout gives to the first stage. */
#define SITE                                                                                                         \
    "{'duration': '20 h', 'cluster': {'platform': 'gb200-nvl72', 'racks': 96}, 'jobs': {'j': {'gpus': 'all', "       \
    "'segment': 64, 'sequence': 4096, 'checkpoint': {'interval': '20 min', 'stall': '5 s'}}}, "                      \
    "'operations': {'restart': '1 min'}, 'faults': {'events': ["                                                     \
    "{'at': '0 s', 'kind': 'down', 'target': 'rack[70-72]', 'for': '2 h'},"                                          \
    "{'at': '0 s', 'kind': 'down', 'target': 'rack[73-85]', 'for': '4 h'},"                                          \
    "{'at': '0 s', 'kind': 'down', 'target': 'rack[86-94]', 'for': '8 h'}, {'at': '0 s', 'kind': 'down', 'target': " \
    "'rack95'},"                                                                                                     \
    "{'at': '5 h', 'kind': 'gpu_slow', 'target': 'rack0/tray0', 'speed': 0.9, 'for': '6 h'},"                        \
    "{'at': '6 h', 'kind': 'down', 'target': 'rack7', 'for': '5 h'},"                                                \
    "{'at': '9 h', 'kind': 'down', 'target': 'rack[20-24]', 'for': '5 h'},"                                          \
    "{'at': '10 h', 'kind': 'down', 'target': 'rack93/tray[0-2]', 'for': '3 h'},"                                    \
    "{'at': '12 h', 'kind': 'down', 'target': 'rack9/tray0/gpu0/port0'},"                                            \
    "{'at': '12 h', 'kind': 'down', 'target': 'plane0/spine0'},"                                                     \
    "{'at': '15 h', 'kind': 'gpu_slow', 'target': 'rack1/tray1', 'speed': 0.95},"                                    \
    "{'at': '17 h', 'kind': 'down', 'target': 'rack[30-32]', 'for': '1 h'}]}}"
#define DENSE "jobs.j.model=llama3-70b; jobs.j.tp=4; jobs.j.batch_per_replica=8;"

static const char *const layouts[] = {
    DENSE "jobs.j.cp=2; jobs.j.pp=8",
    DENSE "jobs.j.pp=4; jobs.j.jitter=2%; jobs.j.batch_per_replica=4",
    DENSE "jobs.j.pp=5; jobs.j.checkpoint={'interval': '20 min'}; fabric.storage={'bandwidth': '500 GB/s'}",
    DENSE "jobs.j.tp=8; jobs.j.pp=1; jobs.j.fsdp=4",
    "jobs.j.model=deepseek-v3; jobs.j.tp=1; jobs.j.ep=32; jobs.j.pp=4; jobs.j.batch_per_replica=8",
    "jobs.j.model=llama3-70b; jobs.j.tp=4; jobs.j.pp=8; jobs.j.global_batch=384; jobs.j.recovery=shrink",
    DENSE "jobs.j.cp=2; jobs.j.pp=8; jobs.j.recovery=drop",
};

static Trial create(const char *layout) {
    Trial trial = trial_create(SITE, (WorldOptions){0}, "%s", layout);
    EXPECT_THAT(trial.world, "%s: %s", layout, trial_error(&trial).text);
    return trial;
}

static Job *job_of(const Trial *trial) {
    return trial->world->operations->jobs.all.items[0];
}

/* Every rank has a GPU of its own, and each segment is alone in one rack. */
static bool is_sound(const Job *job) {
    const Placement *placement = &job->placement;
    uint32_t seated = 0, racks = 0;
    for (uint32_t rank = 0; rank < placement->ranks.count; rank++) {
        const Seat seat = placement->roster->seats[placement->ranks.items[rank].index];
        seated += seat.job == placement->job && seat.rank == rank;
    }
    for (uint32_t rack = 0; rack < pool_racks(job->spec.pool); rack++)
        racks += placement->held[rack] > 0;
    return seated == job->pace.gpus && racks == divide_up(job->pace.gpus, 64);
}

/* The ranks at the same place in their stage that have the same GPU. */
static size_t count_kept(const GpuList *before, const GpuList *after, uint32_t stages) {
    const size_t old = before->count / stages, now = after->count / stages;
    size_t kept = 0;
    for (size_t stage = 0; stage < stages; stage++)
        for (size_t within = 0; within < old && within < now; within++)
            kept += before->items[stage * old + within].index == after->items[stage * now + within].index;
    return kept;
}

TEST(a_job_that_grows_keeps_its_gpus_in_their_ranks) {
    Trial trial = trial_create(SITE, (WorldOptions){0}, "%s; duration=5h", layouts[0]);
    const GpuList *ranks = &job_of(&trial)->placement.ranks;
    GpuList before = {0};
    while (world_step(trial.world))
        if (ranks->count == 73UL * 64 && !before.count)
            before = (GpuList){.items = memory_copy(ranks->items, ranks->count, sizeof(GpuId)), .count = ranks->count};
    EXPECT(ranks->count == 86UL * 64 && count_kept(&before, ranks, 8) >= 72UL * 64);
    free(before.items);
    trial_destroy(&trial);
}

static StepTime price(const Job *job) {
    traffic_settle(job->fabric->traffic);
    return step_price(training_job_step(job));
}

LONG_TEST(a_step_that_was_resized_equals_a_fresh_one_on_the_same_gpus) {
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        Trial trial = create(layouts[i]);
        Job *job = job_of(&trial);
        bool has_kept = false;
        while (world_step(trial.world)) {
            has_kept = has_kept || job->placement.kept;
            EXPECT_THAT(!job_holds_gpus(job) || is_sound(job), "%s", layouts[i]);
        }
        const StepTime resized = price(job);
        job->spec.type->placed(job, PLACEMENT_NEW);
        const StepTime fresh = price(job);
        EXPECT_THAT(has_kept && fabs(resized.actual_s / fresh.actual_s - 1) < 1e-4 &&
                        fabs(resized.at_full_speed_s / fresh.at_full_speed_s - 1) < 1e-4 &&
                        fabs(resized.checkpoint_s - fresh.checkpoint_s) <= 1e-3 * fresh.checkpoint_s,
                    "%s: %d, %.6f s and %.6f s", layouts[i], has_kept, resized.actual_s, fresh.actual_s);
        trial_destroy(&trial);
    }
}

static Progress run(const char *layout, bool resizes) {
    Trial trial = create(layout);
    job_of(&trial)->placement.request.resizes = resizes;
    trial_run(&trial);
    const Progress kept = job_of(&trial)->ledger.kept;
    trial_destroy(&trial);
    return kept;
}

/* Without the last layout, which drops replicas: how many a fault takes depends on the ranks that it happens to hit. */
LONG_TEST(a_job_that_keeps_its_layout_agrees_with_one_that_is_laid_out_again) {
    for (size_t i = 0; i + 1 < COUNT_OF(layouts); i++) {
        const Progress kept = run(layouts[i], true), again = run(layouts[i], false);
        EXPECT_NEAR(kept.tokens, again.tokens, 2e-3);
        EXPECT_NEAR(kept.credited_gpu_s, again.credited_gpu_s, 2e-3);
    }
}

LONG_TEST(a_healthy_copy_prices_each_size_as_a_new_layout_does) {
    static const uint32_t racks[] = {96, 95, 70, 73, 80, 92};
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        Trial trial = create(layouts[i]);
        const Job *job = job_of(&trial);
        job->fabric->recabling_share = i ? 0 : 0.5;
        HealthyCopy *copy = healthy_copy_create(&job->spec, job->fabric);
        for (size_t at = 0; at < COUNT_OF(racks); at++) {
            const uint32_t gpus = racks[at] * 64 / job->spec.request.unit * job->spec.request.unit;
            const Nominal afresh = nominal_price(&job->spec, job->fabric, gpus, false);
            Nominal resized;
            EXPECT(healthy_copy_price(copy, gpus, &resized));
            EXPECT_NEAR(resized.step_s, afresh.step_s, 1e-3);
            EXPECT_NEAR(resized.recabling_s, afresh.recabling_s, 1e-3);
            EXPECT_NEAR(resized.write_s, afresh.write_s, 2e-3);
        }
        healthy_copy_destroy(copy);
        trial_destroy(&trial);
    }
}
