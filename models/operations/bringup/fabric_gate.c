/* The tests that send traffic: rails, all-reduces and storage, each against the same on a perfect fabric. */
#include "models/fabric/benchmark.h"
#include "models/operations/bringup/gate_state.h"
#include "sim/integers.h"

#define MESSAGE_BYTES 16e9

const Bench *fabric_gate_bench(Gates *gates, const Pool *pool) {
    Bench *bench = &gates->benches[pool->index];
    if (!bench->ideal)
        *bench =
            (Bench){benchmark_borrow(gates->fabrics[pool->index]), fabric_create_ideal(gates->fabrics[pool->index])};
    return bench;
}

/* With NVLink off, a ring through the trays on one rail and plane goes at the pace of its slowest hop. */
void fabric_gate_rail(const Test *test, const Links *links, uint32_t rail, uint32_t plane) {
    const Specimen *specimen = &test->specimen;
    const uint32_t rails = links->wiring->rails, planes = links->wiring->spec.planes;
    double share = 1;
    for (uint32_t at = rail; at < specimen->count; at += rails)
        share = fmin(share, routing_plane_share(links, specimen->gpus[at],
                                                specimen->gpus[(at + rails) % specimen->count], plane));
    const Part first = {specimen->pool->index, PART_PORT, specimen->gpus[rail].index * planes + plane};
    if (test_passes(test, test_measure(test, share, first), test->stage->threshold))
        return;
    const size_t before = test->verdict->suspects.count;
    for (uint32_t at = rail; at < specimen->count; at += rails)
        if (links_port_health(links, specimen->gpus[at], plane) < (1 + test->stage->threshold) / 2)
            test_accuse(test, at, SYMPTOM_PORT);
    if (test->verdict->suspects.count == before)
        test_accuse(test, rail, SYMPTOM_UNTRACED);
}

void fabric_gate_bisect(const Test *test, const Links *links, uint32_t first, uint32_t end, double threshold) {
    const size_t before = test->verdict->suspects.count;
    for (LinkKind kind = LINK_NVLINK; kind <= LINK_NIC && test->verdict->suspects.count == before; kind += LINK_NIC) {
        double best_Bps = 0;
        for (uint32_t at = first; at < end; at++)
            best_Bps = fmax(best_Bps,
                            links_capacity_Bps(links, links_id(links, kind, test->specimen.gpus[at].index, LINK_UP)));
        for (uint32_t at = first; at < end; at++)
            if (links_capacity_Bps(links, links_id(links, kind, test->specimen.gpus[at].index, LINK_UP)) <=
                best_Bps * (1 + fmin(threshold, 0.99)) / 2)
                test_accuse(test, at, kind == LINK_NIC ? SYMPTOM_PORT : SYMPTOM_NVLINK);
    }
    if (test->verdict->suspects.count == before)
        test_accuse(test, first, SYMPTOM_UNTRACED);
}

/* A failover takes the first NVLink switch away, and with it its share of each GPU's links. */
double fabric_gate_healthy_Bps(Gates *gates, const Stage *stage, Specimen specimen) {
    const Platform *platform = specimen.pool->platform;
    const double left =
        stage->gate == GATE_FAILOVER && platform->nvswitches > 1
            ? 1 - (double)divide_up(platform->nvlinks_per_gpu, platform->nvswitches) / platform->nvlinks_per_gpu
            : 1;
    return left * benchmark_all_reduce_Bps(fabric_gate_bench(gates, specimen.pool)->ideal, specimen.gpus,
                                           specimen.count, MESSAGE_BYTES);
}

uint32_t fabric_gate_team_end(const Stage *stage, Specimen specimen, uint32_t first) {
    return stage->gate == GATE_NVLINK || stage->gate == GATE_FAILOVER
               ? specimen_run_end(specimen, first, pool_domain_of)
               : specimen.count;
}

void fabric_gate_all_reduce(const Test *test) {
    const Stage *stage = test->stage;
    const Fabric *fabric = &fabric_gate_bench(test->gates, test->specimen.pool)->real;
    for (uint32_t first = 0, end; first < test->specimen.count; first = end) {
        end = fabric_gate_team_end(stage, test->specimen, first);
        const Specimen team = {test->specimen.pool, test->specimen.gpus + first, end - first};
        if (team.count < 2)
            continue;
        const double expected_Bps = fabric_gate_healthy_Bps(test->gates, stage, team),
                     share = benchmark_all_reduce_Bps(fabric, team.gpus, team.count, MESSAGE_BYTES) / expected_Bps,
                     threshold = stage->bandwidth_Bps > 0 ? stage->bandwidth_Bps / expected_Bps : stage->threshold;
        if (!test_passes(test,
                         test_measure(test, share,
                                      (Part){team.pool->index, PART_NVLINK,
                                             team.gpus->index * team.pool->platform->nvlinks_per_gpu}),
                         threshold))
            fabric_gate_bisect(test, fabric->links, first, end, threshold);
    }
}

void fabric_gate_store(const Test *test) {
    const Specimen *specimen = &test->specimen;
    const Bench *bench = fabric_gate_bench(test->gates, specimen->pool);
    const Transfer transfer = {PATTERN_STORE, 1};
    const double share = test_observe(test, SENSOR_UP, cluster_single(test->gates->cluster, PART_STORAGE)) *
                         benchmark_route(bench->ideal, transfer, specimen->gpus, specimen->count).per_byte.network_s /
                         benchmark_route(&bench->real, transfer, specimen->gpus, specimen->count).per_byte.network_s;
    if (!test_passes(test, test_measure(test, share, test_gpu(test, 0)), test->stage->threshold))
        test_accuse(test, 0, SYMPTOM_UNTRACED);
}
