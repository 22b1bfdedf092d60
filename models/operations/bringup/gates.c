#include "models/operations/bringup/gates.h"

#include "models/cluster/conditions.h"
#include "models/fabric/benchmark.h"
#include "models/operations/bringup/serving_gate.h"
#include "sim/integers.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics.h>

#define MESSAGE_BYTES 16e9
#define HOTTEST_C 100.0 /* bounds the noise of a temperature, which is a share of it */
#define HOPELESS 0.02
#define DOUBTFUL 0.5

typedef struct {
    Fabric real, *ideal;
} Bench;

struct Gates {
    const Cluster *cluster;
    Fabric *const *fabrics;
    const Telemetry *telemetry;
    const JobList *jobs;
    double noise;
    Bench *benches; /* for each pool; zeroed until it is needed */
};

typedef struct {
    Gates *gates;
    const Stage *stage;
    Specimen specimen;
    Observation observation;
    Verdict *verdict;
} Test;

Gates *gates_create(const Cluster *cluster, Fabric *const *fabrics, const Telemetry *telemetry, const JobList *jobs,
                    double noise) {
    return memory_copy(&(Gates){cluster, fabrics, telemetry, jobs, noise, NEW(Bench, cluster->pools.count)}, 1,
                       sizeof(Gates));
}

void gates_destroy(Gates *gates) {
    if (!gates)
        return;
    LIST_EACH (pool, gates->cluster->pools) {
        traffic_destroy(gates->benches[pool->index].real.traffic);
        fabric_destroy(gates->benches[pool->index].ideal);
    }
    free(gates->benches);
    free(gates);
}

static const Bench *bench_of(Gates *gates, const Pool *pool) {
    Bench *bench = &gates->benches[pool->index];
    if (!bench->ideal)
        *bench =
            (Bench){benchmark_borrow(gates->fabrics[pool->index]), fabric_create_ideal(gates->fabrics[pool->index])};
    return bench;
}

static Part gpu_at(const Test *test, uint32_t at) {
    return (Part){test->specimen.pool->index, PART_GPU, test->specimen.gpus[at].index};
}

static double observe(const Test *test, Sensor sensor, Part part) {
    return telemetry_observe(test->gates->telemetry, test->observation, sensor, part);
}

static double measure(const Test *test, double share, Part part) {
    return telemetry_measure(test->gates->telemetry, test->observation, share, part);
}

static void accuse(const Test *test, uint32_t at, Symptom symptom) {
    LIST_PUSH(test->verdict->suspects, (Suspect){gpu_at(test, at), symptom});
}

static bool passes(const Test *test, double reading, double threshold) {
    test->verdict->reading = fmin(test->verdict->reading, reading);
    return reading >= threshold;
}

/* True if every GPU reads as wanted. */
static bool survey(const Test *test, Sensor sensor, double wanted, Symptom symptom) {
    const size_t before = test->verdict->suspects.count;
    for (uint32_t at = 0; at < test->specimen.count; at++)
        if (observe(test, sensor, gpu_at(test, at)) != wanted)
            accuse(test, at, symptom);
    return test->verdict->suspects.count == before;
}

/* The end of the run of GPUs from `first` that `group_of` puts together. */
static uint32_t run_end(Specimen specimen, uint32_t first, uint32_t (*group_of)(const Pool *pool, GpuId gpu)) {
    uint32_t end = first + 1;
    while (end < specimen.count &&
           group_of(specimen.pool, specimen.gpus[end]) == group_of(specimen.pool, specimen.gpus[first]))
        end++;
    return end;
}

static void burn(const Test *test) {
    const uint32_t count = test->specimen.count;
    double *read_c = NEW(double, 2 * (size_t)count), *sorted_c = read_c + count;
    for (uint32_t first = 0, end; first < count; first = end) {
        uint32_t working = 0;
        end = run_end(test->specimen, first, pool_rack_of);
        for (uint32_t at = first; at < end; at++) {
            const double score = observe(test, SENSOR_SPEED_SCORE, gpu_at(test, at));
            read_c[at] = isnan(score) ? NAN : observe(test, SENSOR_TEMPERATURE, gpu_at(test, at));
            if (isnan(score))
                continue;
            sorted_c[working++] = read_c[at];
            if (!passes(test, score, test->stage->threshold))
                accuse(test, at, SYMPTOM_SLOW);
        }
        const double median_c = gsl_stats_median(sorted_c, 1, working);
        for (uint32_t at = first; at < end; at++)
            if (read_c[at] > median_c + test->stage->warmer_k)
                accuse(test, at, SYMPTOM_HOT);
    }
    free(read_c);
}

static void count_errors(const Test *test, TimeNs now, PartKind kind, Symptom symptom) {
    const Pool *pool = test->specimen.pool;
    const double seconds = clock_seconds(now - test->observation.from);
    for (uint32_t at = 0, each = pool->parts[kind].per_parent; at < test->specimen.count; at++) {
        double least = 1;
        for (uint32_t i = 0; i < each; i++) {
            const Part link = {pool->index, kind, test->specimen.gpus[at].index * each + i};
            least = fmin(least, observe(test, SENSOR_UP, link) - observe(test, SENSOR_RETRANSMITTED, link) / seconds);
        }
        if (!passes(test, least, test->stage->threshold))
            accuse(test, at, symptom);
    }
}

/* With NVLink off, a ring through the trays on one rail and plane goes at the pace of its slowest hop. */
static void run_rail(const Test *test, const Links *links, uint32_t rail, uint32_t plane) {
    const Specimen *specimen = &test->specimen;
    const uint32_t rails = links->wiring->rails, planes = links->wiring->spec.planes;
    double share = 1;
    for (uint32_t at = rail; at < specimen->count; at += rails)
        share = fmin(share, routing_plane_share(links, specimen->gpus[at],
                                                specimen->gpus[(at + rails) % specimen->count], plane));
    const Part first = {specimen->pool->index, PART_PORT, specimen->gpus[rail].index * planes + plane};
    if (passes(test, measure(test, share, first), test->stage->threshold))
        return;
    const size_t before = test->verdict->suspects.count;
    for (uint32_t at = rail; at < specimen->count; at += rails)
        if (links_port_health(links, specimen->gpus[at], plane) < (1 + test->stage->threshold) / 2)
            accuse(test, at, SYMPTOM_PORT);
    if (test->verdict->suspects.count == before)
        accuse(test, rail, SYMPTOM_UNTRACED);
}

static void bisect(const Test *test, const Links *links, uint32_t first, uint32_t end, double threshold) {
    const size_t before = test->verdict->suspects.count;
    for (LinkKind kind = LINK_NVLINK; kind <= LINK_NIC && test->verdict->suspects.count == before; kind += LINK_NIC) {
        double best_Bps = 0;
        for (uint32_t at = first; at < end; at++)
            best_Bps = fmax(best_Bps,
                            links_capacity_Bps(links, links_id(links, kind, test->specimen.gpus[at].index, LINK_UP)));
        for (uint32_t at = first; at < end; at++)
            if (links_capacity_Bps(links, links_id(links, kind, test->specimen.gpus[at].index, LINK_UP)) <=
                best_Bps * (1 + fmin(threshold, 0.99)) / 2)
                accuse(test, at, kind == LINK_NIC ? SYMPTOM_PORT : SYMPTOM_NVLINK);
    }
    if (test->verdict->suspects.count == before)
        accuse(test, first, SYMPTOM_UNTRACED);
}

/* A failover takes the first NVLink switch away, and with it its share of each GPU's links. */
static double healthy_Bps(Gates *gates, const Stage *stage, Specimen specimen) {
    const Platform *platform = specimen.pool->platform;
    const double left =
        stage->gate == GATE_FAILOVER && platform->nvswitches > 1
            ? 1 - (double)divide_up(platform->nvlinks_per_gpu, platform->nvswitches) / platform->nvlinks_per_gpu
            : 1;
    return left * benchmark_all_reduce_Bps(bench_of(gates, specimen.pool)->ideal, specimen.gpus, specimen.count,
                                           MESSAGE_BYTES);
}

static uint32_t team_end(const Stage *stage, Specimen specimen, uint32_t first) {
    return stage->gate == GATE_NVLINK || stage->gate == GATE_FAILOVER ? run_end(specimen, first, pool_domain_of)
                                                                      : specimen.count;
}

static void all_reduce(const Test *test) {
    const Stage *stage = test->stage;
    const Fabric *fabric = &bench_of(test->gates, test->specimen.pool)->real;
    for (uint32_t first = 0, end; first < test->specimen.count; first = end) {
        end = team_end(stage, test->specimen, first);
        const Specimen team = {test->specimen.pool, test->specimen.gpus + first, end - first};
        if (team.count < 2)
            continue;
        const double expected_Bps = healthy_Bps(test->gates, stage, team),
                     share = benchmark_all_reduce_Bps(fabric, team.gpus, team.count, MESSAGE_BYTES) / expected_Bps,
                     threshold = stage->bandwidth_Bps > 0 ? stage->bandwidth_Bps / expected_Bps : stage->threshold;
        if (!passes(
                test,
                measure(test, share,
                        (Part){team.pool->index, PART_NVLINK, team.gpus->index * team.pool->platform->nvlinks_per_gpu}),
                threshold))
            bisect(test, fabric->links, first, end, threshold);
    }
}

static void store(const Test *test) {
    const Specimen *specimen = &test->specimen;
    const Bench *bench = bench_of(test->gates, specimen->pool);
    const Transfer transfer = {PATTERN_STORE, 1};
    const double share = observe(test, SENSOR_UP, cluster_single(test->gates->cluster, PART_STORAGE)) *
                         benchmark_route(bench->ideal, transfer, specimen->gpus, specimen->count).per_byte.network_s /
                         benchmark_route(&bench->real, transfer, specimen->gpus, specimen->count).per_byte.network_s;
    if (!passes(test, measure(test, share, gpu_at(test, 0)), test->stage->threshold))
        accuse(test, 0, SYMPTOM_UNTRACED);
}

/* NULL if the pool has none. */
static const Serving *serving_for(const Gates *gates, const Stage *stage, const Pool *pool) {
    LIST_EACH (job, *gates->jobs)
        if ((*job)->spec.kind == JOB_INFERENCE && (*job)->spec.pool == pool &&
            (!stage->job_name || text_equal(stage->job_name, (*job)->spec.name)))
            return &(*job)->spec.serving;
    return NULL;
}

static double speed_of(const Pool *pool, GpuId gpu) {
    const GpuClock clock = pool->clocks.gpus[gpu.index];
    return conditions_health(pool->conditions, PART_GPU, gpu.index) * clock.actual / clock.capped;
}

/* A slow GPU takes the blame if it alone explains half of the shortfall. */
static void serve_on(const Test *test, const Serving *serving, uint32_t first, uint32_t end) {
    const Pool *pool = test->specimen.pool;
    const Bench *bench = bench_of(test->gates, pool);
    const GpuId *gpus = test->specimen.gpus;
    uint32_t slowest = first;
    for (uint32_t at = first; at < end; at++)
        slowest = speed_of(pool, gpus[at]) < speed_of(pool, gpus[slowest]) ? at : slowest;
    const double speed = speed_of(pool, gpus[slowest]), users = serving_gate_users(serving, bench->ideal, gpus + first),
                 threshold = test->stage->threshold;
    if (users == 0)
        return;
    const double healthy = serving_gate_per_s(serving, bench->ideal, gpus + first, 1, users),
                 real = serving_gate_per_s(serving, &bench->real, gpus + first, speed, users);
    if (passes(test, measure(test, real / healthy, gpu_at(test, first)), threshold))
        return;
    if (serving_gate_per_s(serving, bench->ideal, gpus + first, speed, users) / healthy < (1 + threshold) / 2)
        accuse(test, slowest, SYMPTOM_SLOW);
    else
        bisect(test, bench->real.links, first, end, threshold);
}

/* Replicas keep to their NVLink domains where they can, and the last overlaps the one before, so that every GPU serves.
 */
static void serve(const Test *test) {
    const Specimen specimen = test->specimen;
    const Serving *serving = serving_for(test->gates, test->stage, specimen.pool);
    const uint32_t size = serving ? shape_gpus(serving->shapes) : 0;
    for (uint32_t first = 0, end; size && first < specimen.count; first = end) {
        end = size <= specimen.pool->platform->domain_gpus ? run_end(specimen, first, pool_domain_of) : specimen.count;
        for (uint32_t at = first; size <= end - first && at < end; at += size)
            serve_on(test, serving, smaller(at, end - size), smaller(at + size, end));
    }
}

void gates_judge(Gates *gates, const Stage *stage, Specimen specimen, TimeNs from, TimeNs now, Verdict *verdict) {
    const Test test = {gates, stage, specimen, {from, gates->noise}, verdict};
    const GateKind gate = stage->gate;
    const Links *links = gates->fabrics[specimen.pool->index]->links;
    if (gate == GATE_LEAK) {
        survey(&test, SENSOR_WET, 0, SYMPTOM_WET);
        return;
    }
    const bool all_up = survey(&test, SENSOR_UP, 1, SYMPTOM_DOWN);
    if (gate == GATE_FIRMWARE)
        survey(&test, SENSOR_ON_RECIPE, 1, SYMPTOM_RECIPE);
    if (gate == GATE_CABLE_MAP)
        survey(&test, SENSOR_AS_PLANNED, 1, SYMPTOM_MAP);
    if (gate == GATE_BIT_ERRORS) {
        count_errors(&test, now, PART_NVLINK, SYMPTOM_NVLINK);
        count_errors(&test, now, PART_PORT, SYMPTOM_PORT);
    }
    if (gate == GATE_BURN || gate == GATE_STRESS)
        burn(&test);
    for (uint32_t rail = 0; gate == GATE_RAILS && all_up && rail < links->wiring->rails; rail++)
        for (uint32_t plane = 0; plane < links->wiring->spec.planes; plane++)
            run_rail(&test, links, rail, plane);
    if (gate == GATE_STORAGE && all_up)
        store(&test);
    if (gate == GATE_SERVING && all_up)
        serve(&test);
    if (gate >= GATE_NVLINK && all_up)
        all_reduce(&test);
}

Label gate_describe(const Cluster *cluster, Suspect suspect) {
    static const char *const phrases[SYMPTOMS] = {"is down",
                                                  "is slow",
                                                  "runs hot",
                                                  "is in a tray that leaks",
                                                  "is in a tray with other firmware",
                                                  "has poor NVLinks",
                                                  "has a poor port",
                                                  "is miscabled"};
    return suspect.symptom == SYMPTOM_UNTRACED
               ? label_format("it reads low, and no tray stands out")
               : label_format("%s %s", cluster_part_name(cluster, suspect.gpu).text, phrases[suspect.symptom]);
}

unsigned gate_symptoms(GateKind gate) {
    enum { HEAT = 1 << SYMPTOM_SLOW | 1 << SYMPTOM_HOT, NVLINK = 1 << SYMPTOM_NVLINK, PORT = 1 << SYMPTOM_PORT };
    static const unsigned own[GATE_KINDS] = {[GATE_LEAK] = 1 << SYMPTOM_WET,
                                             [GATE_FIRMWARE] = 1 << SYMPTOM_RECIPE,
                                             [GATE_CABLE_MAP] = 1 << SYMPTOM_MAP,
                                             [GATE_BIT_ERRORS] = NVLINK | PORT,
                                             [GATE_RAILS] = PORT,
                                             [GATE_BURN] = HEAT,
                                             [GATE_SERVING] = 1 << SYMPTOM_SLOW | NVLINK,
                                             [GATE_NVLINK] = NVLINK,
                                             [GATE_COLLECTIVE] = NVLINK,
                                             [GATE_FAILOVER] = NVLINK,
                                             [GATE_STRESS] = HEAT | NVLINK};
    return own[gate] | (gate > GATE_LEAK ? 1U << SYMPTOM_DOWN : 0);
}

/* That all of some readings stay within a margin. */
static double chance_within(double margin, double noise, double readings) {
    return noise > 0 ? pow(gsl_cdf_ugaussian_P(margin / noise), readings) : margin >= 0;
}

static bool check_chance(Document *document, const Stage *stage, const char *key, double chance, const char *healthy) {
    const cJSON *place = param_place(stage->section, key);
    if (chance < HOPELESS)
        return document_reject(document, place,
                               "healthy hardware cannot pass the %s of stage \"%s\": it reads %s\nloosen it", key,
                               stage->name, healthy);
    if (chance < DOUBTFUL)
        document_warn(document, place,
                      "healthy hardware passes the %s of stage \"%s\" only %.0f%% of the time: it reads %s\nloosen it",
                      key, stage->name, 100 * chance, healthy);
    return true;
}

static bool check_serving(Gates *gates, Document *document, const Stage *stage, Specimen specimen) {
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
    return serving_gate_users(serving, bench_of(gates, specimen.pool)->ideal, specimen.gpus) > 0 ||
           document_reject(document, stage->section,
                           "healthy hardware cannot pass stage \"%s\": even one user misses the target of %s to the "
                           "first token and %s between tokens\nloosen the job's target, or raise its tp",
                           stage->name, units_format(serving->target.ttft_s, UNIT_TIME).text,
                           units_format(serving->target.itl_s, UNIT_TIME).text);
}

bool gates_check(Gates *gates, Document *document, const Stage *stage, Specimen specimen) {
    if (stage->gate == GATE_SERVING && !check_serving(gates, document, stage, specimen))
        return false;
    const Wiring *wiring = &gates->fabrics[specimen.pool->index]->wiring;
    const bool burns = stage->gate == GATE_BURN || stage->gate == GATE_STRESS;
    const double noise = stage->gate == GATE_BIT_ERRORS
                             ? 0
                             : telemetry_test_noise(gates->telemetry, gates->noise,
                                                    fmin(stage->duration.first, stage->retest.first)),
                 readings = burns                       ? specimen.count
                            : stage->gate == GATE_RAILS ? wiring->rails * wiring->spec.planes
                                                        : 1;
    const Label scatter =
        label_format("give or take %.2g%%%s", 100 * noise,
                     readings > 1 ? label_format(" in each of %s readings", label_count(readings).text).text : "");
    const Specimen team = {specimen.pool, specimen.gpus, team_end(stage, specimen, 0)};
    const double expected_Bps = stage->bandwidth_Bps > 0 && team.count > 1 ? healthy_Bps(gates, stage, team) : INFINITY;
    return stage->gate < GATE_BIT_ERRORS ||
           (check_chance(document, stage, "threshold", chance_within(1 - stage->threshold, noise, readings),
                         label_format("100%%, %s", scatter.text).text) &&
            check_chance(document, stage, "bandwidth", chance_within(1 - stage->bandwidth_Bps / expected_Bps, noise, 1),
                         label_format("%s, give or take %.2g%%",
                                      units_format(isinf(expected_Bps) ? 0 : expected_Bps, UNIT_BYTE_RATE).text,
                                      100 * noise)
                             .text) &&
            (!burns ||
             check_chance(document, stage, "warmer_by",
                          chance_within(stage->warmer_k, gates->noise * HOTTEST_C, readings),
                          label_format("up to %.2g K apart by noise alone", 3 * gates->noise * HOTTEST_C).text)));
}
