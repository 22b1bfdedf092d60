/* The serving test: replicas of an inference job on some GPUs, under as many users as its target allows. */
#include "models/bringup/gate_state.h"
#include "models/cluster/conditions.h"
#include "models/jobs/workload_type.h"
#include "models/workload/serving/balance.h"
#include "models/workload/serving/replica_links.h"
#include "sim/base/integers.h"
#include "sim/base/roots.h"

typedef struct {
    Serving serving;
    Speed speeds[DUTIES];
} Trial;

/* Above 0 if so many users miss a target. */
static double excess(double users, void *context) {
    const Trial *trial = context;
    const Balance balance = balance_find(&trial->serving, trial->speeds, users);
    return fmax(balance.itl_s / trial->serving.target.itl_s, balance.ttft_s / trial->serving.target.ttft_s) - 1;
}

static Speed speed_on(const Serving *serving, const Fabric *idle, const GpuId *gpus) {
    Fabric fabric = *idle;
    if (!traffic_tenants(fabric.traffic))
        traffic_add_tenant(fabric.traffic);
    ReplicaLinks links = replica_links_create(serving, &fabric, (TenantId){0});
    replica_links_route(&links, 0, gpus);
    traffic_settle(fabric.traffic);
    const Speed speed = replica_links_speed(&links, 0);
    replica_links_route(&links, 0, NULL);
    traffic_settle(fabric.traffic);
    replica_links_destroy(&links);
    return speed;
}

static Trial trial_on(const Serving *job, const Fabric *idle, const GpuId *gpus, double speed) {
    Trial trial = {.serving = *job};
    if (serving_is_split(job)) { /* its prompts come prefilled */
        trial.serving.demand.mean.reused = job->demand.mean.input - 1;
        trial.serving.prefix_cache = true;
    }
    trial.serving.shapes[DUTY_DECODE].replicas = 1;
    trial.serving.shapes[DUTY_PREFILL] = (ReplicaShape){0};
    trial.speeds[DUTY_DECODE] = speed_on(&trial.serving, idle, gpus);
    trial.speeds[DUTY_DECODE].health = speed;
    return trial;
}

/* That a replica holds within the target on healthy hardware; 0 if it misses that with one. */
static double most_users(const Serving *job, const Fabric *ideal, const GpuId *gpus) {
    Trial trial = trial_on(job, ideal, gpus, 1);
    const double slots = balance_slots(&trial.serving);
    return excess(1, &trial) > 0 ? 0 : excess(slots, &trial) <= 0 ? slots : roots_find(excess, &trial, 1, slots);
}

/* Requests. No job may use the fabric's traffic. `speed` is that of the slowest GPU. */
static double served_per_s(const Serving *job, const Fabric *idle, const GpuId *gpus, double speed, double users) {
    const Trial trial = trial_on(job, idle, gpus, speed);
    return speed == 0 || isinf(trial.speeds[DUTY_DECODE].link_token_s)
               ? 0
               : balance_find(&trial.serving, trial.speeds, users).requests_per_s;
}

/* NULL if the pool has none. */
static const Serving *serving_for(const Gates *gates, const Stage *stage, const Pool *pool) {
    LIST_EACH (job, *gates->jobs) {
        const JobSpec *spec = &(*job)->spec;
        if (spec->type->service_to_test && spec->pool == pool &&
            (!stage->job_name || text_equal(stage->job_name, spec->name)))
            return spec->type->service_to_test(spec);
    }
    return NULL;
}

/* The model of the measurement: what a replica truly serves to so many users, as a share of a healthy one's. */
static double served_share(Gates *gates, const Serving *serving, Specimen replica, double users) {
    const Pool *pool = replica.pool;
    const Bench *bench = fabric_gate_bench(gates, pool);
    double speed = INFINITY;
    for (const GpuId *gpu = replica.gpus; gpu < replica.gpus + replica.count; gpu++) {
        const GpuClock clock = pool->clocks.gpus[gpu->index];
        speed = fmin(speed, conditions_health(pool->conditions, PART_GPU, gpu->index) * clock.actual / clock.capped);
    }
    return served_per_s(serving, &bench->real, replica.gpus, speed, users) /
           served_per_s(serving, bench->ideal, replica.gpus, 1, users);
}

/* Half a replica cannot serve. So one probe scores each of its GPUs, and then its links are searched. */
static void troubleshoot(const Test *test, uint32_t first, uint32_t end) {
    const Specimen replica = specimen_slice(test->specimen, first, end);
    const double threshold = test->stage->threshold;
    const size_t before = test->verdict->suspects.count;
    Observation probe = test->observation;
    probe.repeat = ++test->verdict->readings;
    for (uint32_t at = first; at < end; at++)
        if (telemetry_observe(test->gates->telemetry, probe, SENSOR_SPEED_SCORE, test_gpu(test, at)) <
            suspect_below(threshold))
            test_accuse(test, at, SYMPTOM_SLOW);
    bisection_conclude(test, replica.gpus[0], before,
                       1 + (replica.count > 1 ? fabric_gate_search(test, replica, threshold) : 0));
}

static void serve_on(const Test *test, const Serving *serving, uint32_t first, uint32_t end) {
    const Specimen replica = specimen_slice(test->specimen, first, end);
    const double users = most_users(serving, fabric_gate_bench(test->gates, replica.pool)->ideal, replica.gpus);
    if (users == 0)
        return;
    const double share = served_share(test->gates, serving, replica, users);
    if (!test_passes(test, test_measure(test, share, test_gpu(test, first)), test->stage->threshold))
        troubleshoot(test, first, end);
}

/* Replicas keep to their NVLink domains where they can, and the last overlaps the one before, so that every GPU serves.
 */
void serving_gate_run(const Test *test) {
    const Specimen specimen = test->specimen;
    const Serving *serving = serving_for(test->gates, test->stage, specimen.pool);
    const uint32_t size = serving ? shape_gpus(serving->shapes) : 0;
    for (uint32_t first = 0, end; size && first < specimen.count; first = end) {
        end = size <= specimen.pool->platform->domain_gpus ? specimen_run_end(specimen, first, pool_domain_of)
                                                           : specimen.count;
        for (uint32_t at = first; size <= end - first && at < end; at += size)
            serve_on(test, serving, smaller(at, end - size), smaller(at + size, end));
    }
}

bool serving_gate_check(Gates *gates, Document *document, const Stage *stage, Specimen specimen) {
    const Serving *serving = serving_for(gates, stage, specimen.pool);
    bool exists = serving != NULL;
    LIST_EACH (pool, gates->cluster->pools)
        exists = exists || serving_for(gates, stage, pool);
    if (!serving)
        return exists ||
               document_reject(
                   document, param_place(stage->section, "job"),
                   "the stage \"%s\" has no inference job to try\nadd one under \"jobs\", and name it in \"job\"",
                   stage->name);
    if (shape_gpus(serving->shapes) > specimen.count)
        return document_reject(document, param_place(stage->section, "scope"),
                               "a replica needs %u GPUs, and the stage \"%s\" covers %u\nwiden its scope",
                               shape_gpus(serving->shapes), stage->name, specimen.count);
    return most_users(serving, fabric_gate_bench(gates, specimen.pool)->ideal, specimen.gpus) > 0 ||
           document_reject(document, stage->section,
                           "healthy hardware cannot pass stage \"%s\": even one user misses the target of %s to the "
                           "first token and %s between tokens\nloosen the job's target, or raise its tp",
                           stage->name, units_format(serving->target.ttft_s, UNIT_TIME).text,
                           units_format(serving->target.itl_s, UNIT_TIME).text);
}
