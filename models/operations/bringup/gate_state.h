/* The inside of `Gates`, shared by the files that implement its tests. */
#pragma once

#include "models/operations/bringup/gates.h"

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

static inline Part test_gpu(const Test *test, uint32_t at) {
    return (Part){test->specimen.pool->index, PART_GPU, test->specimen.gpus[at].index};
}

static inline double test_observe(const Test *test, Sensor sensor, Part part) {
    return telemetry_observe(test->gates->telemetry, test->observation, sensor, part);
}

static inline double test_measure(const Test *test, double share, Part part) {
    return telemetry_measure(test->gates->telemetry, test->observation, share, part);
}

static inline void test_accuse(const Test *test, uint32_t at, Symptom symptom) {
    LIST_PUSH(test->verdict->suspects, (Suspect){test_gpu(test, at), symptom});
}

static inline bool test_passes(const Test *test, double reading, double threshold) {
    test->verdict->reading = fmin(test->verdict->reading, reading);
    return reading >= threshold;
}

/* The end of the run of GPUs from `first` that `group_of` puts together. */
static inline uint32_t specimen_run_end(Specimen specimen, uint32_t first,
                                        uint32_t (*group_of)(const Pool *pool, GpuId gpu)) {
    uint32_t end = first + 1;
    while (end < specimen.count &&
           group_of(specimen.pool, specimen.gpus[end]) == group_of(specimen.pool, specimen.gpus[first]))
        end++;
    return end;
}

/* fabric_gate.c: the tests that send traffic. */
const Bench *fabric_gate_bench(Gates *gates, const Pool *pool);
/* The end of the GPUs from `first` that run one all-reduce together. */
uint32_t fabric_gate_team_end(const Stage *stage, Specimen specimen, uint32_t first);
double fabric_gate_healthy_Bps(Gates *gates, const Stage *stage, Specimen specimen);
/* Accuses those from `first` to `end` whose links carry less than the others'. */
void fabric_gate_bisect(const Test *test, const Links *links, uint32_t first, uint32_t end, double threshold);
void fabric_gate_rail(const Test *test, const Links *links, uint32_t rail, uint32_t plane);
void fabric_gate_all_reduce(const Test *test);
void fabric_gate_store(const Test *test);

/* serving_gate.c */
void serving_gate_run(const Test *test);
/* Refuses a stage that has no job to try, or too few GPUs for it, or whose target is out of reach. */
bool serving_gate_check(Gates *gates, Document *document, const Stage *stage, Specimen specimen);
