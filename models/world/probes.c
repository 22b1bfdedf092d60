#include "models/world/probes.h"

#include "models/cluster/conditions.h"
#include "sim/worklist.h"

#include <math.h>

#define MOST_DEFAULT_BINS 2000.0
#define MOST_DEFAULT_VALUES 2e6

enum { GPUS_UP, JOB_TOKENS_PER_S, JOB_TOKENS, JOB_STEP_TIME, JOB_GPUS, RACK_GPUS_UP, RACK_SPEED, SERIES };

const SeriesInfo probe_series[] = {
    [GPUS_UP] = {"gpus_up", "1", "GPUs that are not down"},
    [JOB_TOKENS_PER_S] = {"job_tokens_per_s", "1/s",
                          "Tokens that the job processes a second, rolled back later or not"},
    [JOB_TOKENS] = {"job_tokens", "1", "Tokens trained so far; it falls at a rollback"},
    [JOB_STEP_TIME] = {"job_step_time", "s", "Time of the job's latest step; NaN before its first"},
    [JOB_GPUS] = {"job_gpus", "1", "GPUs on which the job is stepping"},
    [RACK_GPUS_UP] = {"rack_gpus_up", "1", "GPUs of the rack that are not down"},
    [RACK_SPEED] = {"rack_slowest_speed", "1", "Speed of the slowest of them, as a share of nominal"},
    {0},
};

struct Probes {
    const World *world;
    Recorder *recorder;
    Axis job_axis, rack_axis;
    const char **job_names;
    Worklist racks;  /* of one pool */
    double **lost_s; /* for each pool and GPU: the time that slowness will cost by the end, if nothing more changes */
    bool sampled;
};

static double column_count(const World *world) {
    return 1 + (double)(RACK_GPUS_UP - JOB_TOKENS_PER_S) * (double)world->operations->jobs.count +
           (double)(SERIES - RACK_GPUS_UP) * world->cluster->racks;
}

double probes_resolution_s(const World *world) {
    static const double round_s[] = {1e-3, 0.01, 0.1, 0.2, 0.5, 1,    2,    5,    10,    15,    30,
                                     60,   120,  300, 600, 900, 1800, 3600, 7200, 14400, 21600, 43200};
    if (world->scenario.resolution_s > 0)
        return world->scenario.resolution_s;
    const double least_s =
        world->scenario.duration_s / fmin(MOST_DEFAULT_BINS, MOST_DEFAULT_VALUES / column_count(world));
    for (size_t i = 0; i < COUNT_OF(round_s); i++)
        if (round_s[i] >= least_s)
            return round_s[i];
    return ceil(least_s / 86400) * 86400;
}

double probes_value_count(const World *world) {
    return ceil(world->scenario.duration_s / probes_resolution_s(world)) * column_count(world);
}

Probes *probes_create(const World *world) {
    const size_t jobs = world->operations->jobs.count;
    Probes *probes = NEW(Probes, 1);
    *probes = (Probes){.world = world,
                       .recorder = recorder_create(world->duration, clock_after(0, probes_resolution_s(world))),
                       .job_names = NEW(const char *, jobs),
                       .racks = worklist_create(world->cluster->racks)};
    for (size_t job = 0; job < jobs; job++)
        probes->job_names[job] = world->operations->jobs.items[job]->spec.name;
    probes->lost_s = NEW(double *, world->cluster->pools.count);
    LIST_EACH (pool, world->cluster->pools)
        probes->lost_s[pool->index] = NEW(double, pool_gpus(pool));
    probes->job_axis = (Axis){"job", jobs, probes->job_names};
    probes->rack_axis = (Axis){"rack", world->cluster->racks, NULL};
    for (size_t series = 0; series < SERIES; series++)
        recorder_add(probes->recorder, &probe_series[series],
                     series >= RACK_GPUS_UP ? &probes->rack_axis
                     : series > GPUS_UP     ? &probes->job_axis
                                            : NULL);
    return probes;
}

void probes_destroy(Probes *probes) {
    if (!probes)
        return;
    recorder_destroy(probes->recorder);
    worklist_destroy(&probes->racks);
    LIST_EACH (pool, probes->world->cluster->pools)
        free(probes->lost_s[pool->index]);
    free(probes->lost_s);
    free(probes->job_names);
    free(probes);
}

static void record(Probes *probes, uint32_t series, size_t column, double value, double slope_per_s) {
    recorder_set(probes->recorder, (SeriesId){series}, column,
                 (Signal){queue_now(probes->world->queue), value, slope_per_s});
}

static void sample_job(Probes *probes, size_t column, const Job *job) {
    const bool running = job->state == JOB_RUNNING;
    const double tokens_per_s = running ? job->pace.step_tokens / job->pace.actual_s : 0;
    record(probes, JOB_TOKENS_PER_S, column, tokens_per_s, 0);
    record(probes, JOB_TOKENS, column, ledger_progress(&job->ledger).tokens, tokens_per_s);
    record(probes, JOB_STEP_TIME, column, job->pace.actual_s, 0);
    record(probes, JOB_GPUS, column, running ? job->pace.gpus : 0, 0);
}

static void sample_rack(Probes *probes, const Pool *pool, uint32_t rack) {
    const GpuRange gpus = pool_gpus_in(pool, PART_RACK, rack);
    double up = 0, slowest = 1;
    for (uint32_t gpu = gpus.first; gpu < gpus.first + gpus.count; gpu++) {
        const double speed = conditions_health(pool->conditions, PART_GPU, gpu);
        up += speed > 0;
        slowest = speed > 0 ? fmin(slowest, speed) : slowest;
    }
    record(probes, RACK_GPUS_UP, pool->parts[PART_RACK].first_number + rack, up, 0);
    record(probes, RACK_SPEED, pool->parts[PART_RACK].first_number + rack, slowest, 0);
}

static double slowdown(double health) {
    return health > 0 ? 1 - health : 0;
}

static void sample_racks(Probes *probes, const Pool *pool) {
    size_t count;
    const HealthChange *changes = conditions_changes(pool->conditions, &count);
    for (uint32_t rack = 0; !probes->sampled && rack < pool_racks(pool); rack++)
        worklist_add(&probes->racks, rack);
    for (size_t i = 0; i < count; i++)
        if (changes[i].kind == PART_GPU) {
            worklist_add(&probes->racks, pool_rack_of(pool, (GpuId){changes[i].index}));
            probes->lost_s[pool->index][changes[i].index] +=
                (slowdown(changes[i].after) - slowdown(changes[i].before)) *
                clock_seconds(probes->world->duration - queue_now(probes->world->queue));
        }
    LIST_EACH (rack, probes->racks.pending)
        sample_rack(probes, pool, *rack);
    worklist_clear(&probes->racks);
}

void probes_sample(Probes *probes) {
    const World *world = probes->world;
    record(probes, GPUS_UP, 0, world->cluster->gpus - faults_gpus_down(world->faults), 0);
    for (size_t job = 0; job < world->operations->jobs.count; job++)
        sample_job(probes, job, world->operations->jobs.items[job]);
    LIST_EACH (pool, world->cluster->pools)
        sample_racks(probes, pool);
    probes->sampled = true;
}

const Recorder *probes_finish(Probes *probes) {
    recorder_finish(probes->recorder);
    return probes->recorder;
}

double probes_mean_speed(const Probes *probes, Part gpu) {
    return 1 - probes->lost_s[gpu.pool][gpu.index] / clock_seconds(probes->world->duration);
}
