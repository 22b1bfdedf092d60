#include "models/world/probes.h"

#include "models/cluster/conditions.h"
#include "models/facility/rack_tally.h"
#include "models/jobs/workload_type.h"
#include "models/world/probe_series.h"
#include "sim/base/worklist.h"

#include <math.h>

#define MOST_DEFAULT_BINS 2000.0
#define MOST_DEFAULT_MEANS 2e6
#define VALUES_IN_BIN 3 /* the mean, the lowest and the highest */

struct Probes {
    const World *world;
    Recorder *recorder;
    Axis hall_axis, job_axis, rack_axis;
    const char **hall_names, **job_names;

    Worklist racks;  /* of one pool */
    double **lost_s; /* for each pool and GPU: the time that slowness will cost by the end, if nothing more changes */
    double *racks_up, gpus_up;
    bool sampled;
    ProbeOnlooker onlooker;

    TimeNs *ticks_seen; /* for each job that serves: the end of the last tick that is recorded */
    RackTally *rack_tally;
    size_t rack_bin; /* the bin that the tally is gathering */
};

static double column_count(const World *world) {
    return HALL_POWER + (double)world->cluster->halls.count +
           (double)(RACK_GPUS_UP - JOB_TOKENS_PER_S) * (double)world->operations->jobs.named +
           (double)(SERIES - RACK_GPUS_UP) * world->cluster->racks;
}

double probes_resolution_s(const World *world) {
    static const double round_s[] = {1e-3, 0.01, 0.1, 0.2, 0.5, 1,    2,    5,    10,    15,    30,
                                     60,   120,  300, 600, 900, 1800, 3600, 7200, 14400, 21600, 43200};
    if (world->scenario.resolution_s > 0)
        return world->scenario.resolution_s;
    const double least_s =
        world->scenario.duration_s / fmin(MOST_DEFAULT_BINS, MOST_DEFAULT_MEANS / column_count(world));
    for (size_t i = 0; i < COUNT_OF(round_s); i++)
        if (round_s[i] >= least_s)
            return round_s[i];
    return ceil(least_s / 86400) * 86400;
}

double probes_value_count(const World *world) {
    return VALUES_IN_BIN * ceil(world->scenario.duration_s / probes_resolution_s(world)) * column_count(world);
}

Probes *probes_create(const World *world) {
    const size_t jobs = world->operations->jobs.named;
    Probes *probes = NEW(Probes, 1);
    *probes = (Probes){.world = world,
                       .recorder = recorder_create(world->duration, clock_after(0, probes_resolution_s(world))),
                       .hall_names = NEW(const char *, world->cluster->halls.count),
                       .job_names = NEW(const char *, jobs),
                       .racks = worklist_create(world->cluster->racks),
                       .racks_up = NEW(double, world->cluster->racks),
                       .ticks_seen = NEW(TimeNs, jobs),
                       .rack_tally = rack_tally_create(world->facility)};
    for (size_t job = 0; job < jobs; job++)
        probes->job_names[job] = world->operations->jobs.all.items[job]->spec.name;
    probes->lost_s = NEW(double *, world->cluster->pools.count);
    LIST_EACH (pool, world->cluster->pools)
        probes->lost_s[pool->index] = NEW(double, pool_gpus(pool));
    for (size_t hall = 0; hall < world->cluster->halls.count; hall++)
        probes->hall_names[hall] = world->cluster->halls.items[hall].name;
    probes->hall_axis = (Axis){.key = "hall", .count = world->cluster->halls.count, .labels = probes->hall_names};
    probes->job_axis = (Axis){.key = "job", .count = jobs, .labels = probes->job_names};
    probes->rack_axis = (Axis){.key = "rack", .count = world->cluster->racks, .labels = NULL};
    for (size_t series = 0; series < SERIES; series++)
        recorder_add(probes->recorder, &probe_series[series],
                     series >= RACK_GPUS_UP ? &probes->rack_axis
                     : series > HALL_POWER  ? &probes->job_axis
                     : series == HALL_POWER ? &probes->hall_axis
                                            : NULL);
    LIST_EACH (job, world->operations->jobs.all)
        if (job_index(*job) < jobs && (*job)->spec.type->records_requests) {
            recorder_set(probes->recorder, (SeriesId){.index = JOB_TTFT}, job_index(*job), (Signal){.value = NAN});
            recorder_set(probes->recorder, (SeriesId){.index = JOB_ITL}, job_index(*job), (Signal){.value = NAN});
        }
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
    free(probes->racks_up);
    free(probes->ticks_seen);
    rack_tally_destroy(probes->rack_tally);
    free(probes->hall_names);
    free(probes->job_names);
    free(probes);
}

void probes_add_onlooker(Probes *probes, ProbeOnlooker onlooker) {
    probes->onlooker = onlooker;
}

static void record_from(Probes *probes, uint32_t series, size_t column, TimeNs from, double value) {
    recorder_set(probes->recorder, (SeriesId){.index = series}, column, (Signal){.since = from, .value = value});
}

static void record(Probes *probes, uint32_t series, size_t column, double value, double slope_per_s) {
    recorder_set(probes->recorder, (SeriesId){.index = series}, column,
                 (Signal){.since = queue_now(probes->world->queue), .value = value, .slope_per_s = slope_per_s});
}

static void record_tick(Probes *probes, size_t column, const RequestReading *reading) {
    record_from(probes, JOB_TOKENS_PER_S, column, reading->from, reading->tokens_per_s);
    record_from(probes, JOB_REQUESTS, column, reading->from, reading->requests_per_s);
    record_from(probes, JOB_REFUSED, column, reading->from, reading->refused_per_s);
    record_from(probes, JOB_QUEUE, column, reading->from, reading->waiting);
    record_from(probes, JOB_CACHE, column, reading->from, reading->cache_share);
    if (!isnan(reading->ttft_s))
        record_from(probes, JOB_TTFT, column, reading->from, reading->ttft_s);
    if (!isnan(reading->itl_s))
        record_from(probes, JOB_ITL, column, reading->from, reading->itl_s);
}

/* A reading is of the tick that has just ended. A job that has finished has no further ticks. */
static void sample_requests(Probes *probes, const Job *job) {
    const size_t column = job_index(job);
    const RequestReading reading = job->spec.type->read_requests(job);
    const double share_up = 1 - job->pace.lost[LOST_WAITING] - job->pace.lost[LOST_RESTART];
    if (reading.until != probes->ticks_seen[column]) {
        probes->ticks_seen[column] = reading.until;
        record_tick(probes, column, &reading);
        if (job->state == JOB_DONE)
            record_tick(probes, column, &(RequestReading){.from = reading.until, .ttft_s = NAN, .itl_s = NAN});
    }
    record(probes, JOB_TOKENS, column, reading.tokens, 0);
    record(probes, JOB_REPLICAS, column, reading.replicas, 0);
    record(probes, JOB_STEP_TIME, column, NAN, 0);
    record(probes, JOB_GPUS, column, job->state == JOB_RUNNING ? job->pace.gpus * share_up : 0, 0);
}

static void sample_steps(Probes *probes, const Job *job) {
    const size_t column = job_index(job);
    const bool running = job->state == JOB_RUNNING;
    const double tokens_per_s = running ? job->pace.step_tokens * job->pace.steps_per_s : 0;
    record(probes, JOB_TOKENS_PER_S, column, tokens_per_s, 0);
    record(probes, JOB_TOKENS, column, job->ledger.kept.tokens, tokens_per_s);
    record(probes, JOB_STEP_TIME, column, job->state == JOB_DONE ? NAN : job->pace.actual_s, 0);
    record(probes, JOB_GPUS, column, running ? job->pace.gpus : 0, 0);
}

static void sample_rack(Probes *probes, const Pool *pool, uint32_t rack) {
    const GpuRange gpus = pool_gpus_in(pool, PART_RACK, rack);
    uint32_t up = 0, withheld = 0;
    double slowest = 1;
    for (uint32_t gpu = gpus.first; gpu < gpus.first + gpus.count; gpu++) {
        const bool is_withheld = pool_withholds(pool, PART_GPU, gpu);
        const double speed = is_withheld ? 0 : conditions_health(pool->conditions, PART_GPU, gpu);
        withheld += is_withheld;
        up += speed > 0;
        slowest = speed > 0 ? fmin(slowest, speed) : slowest;
    }
    const uint32_t number = pool->parts[PART_RACK].first_number + rack;
    probes->gpus_up += up - probes->racks_up[number];
    probes->racks_up[number] = up;
    record(probes, RACK_GPUS_UP, number, up, 0);
    record(probes, RACK_SPEED, number, slowest, 0);
    if (probes->onlooker.see_rack)
        probes->onlooker.see_rack(
            probes->onlooker.watcher, number,
            (RackHealth){.down = gpus.count - up - withheld, .withheld = withheld, .slowest = slowest});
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
            worklist_add(&probes->racks, pool_rack_of(pool, (GpuId){.index = changes[i].index}));
            probes->lost_s[pool->index][changes[i].index] +=
                (slowdown(changes[i].after) - slowdown(changes[i].before)) *
                clock_seconds(probes->world->duration - queue_now(probes->world->queue));
        }
    LIST_EACH (tray, pool->withheld.changed)
        worklist_add(&probes->racks, *tray / pool->platform->trays_per_rack);
    LIST_EACH (rack, probes->racks.pending)
        sample_rack(probes, pool, *rack);
    worklist_clear(&probes->racks);
}

void probes_sample(Probes *probes) {
    const World *world = probes->world;
    const JobList *jobs = probes->sampled ? &world->operations->jobs.present : &world->operations->jobs.all;
    LIST_EACH (job, *jobs) {
        if (job_index(*job) >= world->operations->jobs.named)
            break;
        if ((*job)->spec.type->records_requests)
            sample_requests(probes, *job);
        else if (job_is_freshly_priced(*job))
            sample_steps(probes, *job);
    }
    const QueueReading queue = job_queue_read(world->operations->job_queue);
    record(probes, QUEUE_WAITING, 0, queue.waiting_jobs, 0);
    record(probes, QUEUE_WAITING_GPUS, 0, queue.waiting_gpus, 0);
    record(probes, QUEUE_GPUS, 0, queue.running_gpus, 0);
    LIST_EACH (pool, world->cluster->pools)
        sample_racks(probes, pool);
    record(probes, GPUS_UP, 0, probes->gpus_up, 0);
    probes->sampled = true;
    if (probes->onlooker.see_instant)
        probes->onlooker.see_instant(probes->onlooker.watcher);
}

static void close_rack_bin(Probes *probes) {
    for (uint32_t rack = 0; rack < probes->rack_axis.count; rack++) {
        const RackValues values = rack_tally_take(probes->rack_tally, rack);
        recorder_put_bin(probes->recorder, (SeriesId){.index = RACK_POWER}, rack, probes->rack_bin, values.power_w);
        recorder_put_bin(probes->recorder, (SeriesId){.index = RACK_GPU_C}, rack, probes->rack_bin, values.gpu_c);
    }
    probes->rack_bin++;
}

/* The temperatures of one moment. On the border of two bins they count in both. */
static void touch_temperatures(Probes *probes, TimeNs at, const FacilityReading *now) {
    Recorder *recorder = probes->recorder;
    recorder_touch(recorder, (SeriesId){.index = GPU_C}, 0, at, now->gpu_c);
    recorder_touch(recorder, (SeriesId){.index = SUPPLY_C}, 0, at, now->supply_c);
    recorder_touch(recorder, (SeriesId){.index = WATER_C}, 0, at, now->water_c);
    recorder_touch(recorder, (SeriesId){.index = AIR_C}, 0, at, now->air_c);
    rack_tally_note(probes->rack_tally, 0);
    if (at < recorder->duration && at == recorder_bin_end(recorder, probes->rack_bin)) {
        close_rack_bin(probes);
        rack_tally_note(probes->rack_tally, 0);
    }
}

static void see_bin_end(void *watcher, TimeNs at) {
    Probes *probes = watcher;
    const FacilityReading now = facility_read(probes->world->facility);
    touch_temperatures(probes, at, &now);
}

/* A battery charges or drains at one rate throughout a step. */
static void record_charge(Probes *probes, TimeNs at, const FacilityReading *now) {
    recorder_ramp_to(probes->recorder, (SeriesId){.index = BATTERY}, 0, at, now->battery_share);
    recorder_ramp_to(probes->recorder, (SeriesId){.index = STORE}, 0, at, now->store_share);
}

static void see_step_end(void *watcher, TimeNs at) {
    Probes *probes = watcher;
    const FacilityReading now = facility_read(probes->world->facility);
    touch_temperatures(probes, at, &now);
    record_charge(probes, at, &now);
}

static void see_stretch(void *watcher, TimeNs from, TimeNs until) {
    Probes *probes = watcher;
    const Facility *facility = probes->world->facility;
    const FacilityReading now = facility_read(facility);
    record_from(probes, METER, 0, from, now.meter_w);
    record_from(probes, PEAK, 0, from, now.peak_w);
    record_from(probes, IT, 0, from, now.it_w);
    record_from(probes, GENERATOR, 0, from, now.generator_w);
    record_from(probes, GRID_LIMIT, 0, from, now.limit_w);
    record_from(probes, GPU_C, 0, from, now.gpu_c);
    record_from(probes, SUPPLY_C, 0, from, now.supply_c);
    record_from(probes, WATER_C, 0, from, now.water_c);
    record_from(probes, AIR_C, 0, from, now.air_c);
    record_from(probes, OUTSIDE_C, 0, from, now.outside_c);
    record_from(probes, THROTTLE_IN, 0, from, facility_throttle_in_s(facility));
    for (size_t hall = 0; hall < probes->hall_axis.count; hall++)
        record_from(probes, HALL_POWER, hall, from, facility_hall_w(facility, hall));
    rack_tally_note(probes->rack_tally, clock_seconds(until - from));
}

FacilityWatch probes_watch(Probes *probes) {
    if (!probes)
        return (FacilityWatch){0};
    return (FacilityWatch){.see_step_end = see_step_end,
                           .see_stretch = see_stretch,
                           .see_bin_end = see_bin_end,
                           .watcher = probes,
                           .grain = probes->recorder->resolution};
}

const Recorder *probes_finish(Probes *probes) {
    if (probes->rack_bin < probes->recorder->bins)
        close_rack_bin(probes);
    recorder_finish(probes->recorder);
    return probes->recorder;
}

double probes_mean_speed(const Probes *probes, Part gpu) {
    return 1 - probes->lost_s[gpu.pool][gpu.index] / clock_seconds(probes->world->duration);
}
