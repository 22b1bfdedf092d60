/* What a diagnostic and a collective measure. */
#include "models/fabric/benchmark.h"
#include "models/telemetry/monitor/monitor_state.h"

/* Assumed: between two runs of a test. */
#define TEST_NOISE 0.005

GpuTest monitor_test_gpu(const Monitor *monitor, Part gpu, TimeNs from) {
    const Telemetry *telemetry = monitor->telemetry;
    const Observation run = {.from = from, .noise = TEST_NOISE};
    const GpuView view = monitor_gpu(monitor, gpu);
    GpuTest test = {.present = telemetry_observe(telemetry, run, SENSOR_UP, gpu) > 0,
                    .registered = view.registration == REGISTERED,
                    .links_up = true,
                    .links_clean = true,
                    .score = telemetry_observe(telemetry, run, SENSOR_SPEED_SCORE, gpu),
                    .temperature_c = view.temperature_c};
    const uint32_t each = monitor_pool(monitor, gpu)->platform->nvlinks_per_gpu;
    for (Part link = {.pool = gpu.pool, .kind = PART_NVLINK, .index = gpu.index * each};
         link.index < (gpu.index + 1) * each; link.index++) {
        test.links_up &= monitor_link(monitor, link).up && telemetry_observe(telemetry, run, SENSOR_UP, link) > 0;
        test.links_clean &= telemetry_observe(telemetry, run, SENSOR_RETRANSMITTED, link) == 0;
    }
    return test;
}

static double all_reduce_Bps(const Fabric *fabric, const GpuId *gpus, uint32_t count, NvlinkScope scope, double bytes) {
    Links links = *fabric->links;
    Fabric scoped = *fabric;
    links.scope = scope;
    scoped.links = &links;
    scoped.solver = NULL;
    const Fabric idle = benchmark_borrow(&scoped);
    const double busbw_Bps = benchmark_all_reduce_Bps(&idle, gpus, count, bytes);
    traffic_destroy(idle.traffic);
    return busbw_Bps;
}

CollectiveTest monitor_test_collective(const Monitor *monitor, uint32_t pool, const GpuId *gpus, uint32_t count,
                                       NvlinkScope scope, double bytes, TimeNs from) {
    Fabric *ideal = fabric_create_ideal(monitor->fabrics[pool]);
    CollectiveTest test = {.busbw_Bps = 0, .baseline_Bps = all_reduce_Bps(ideal, gpus, count, scope, bytes)};
    fabric_destroy(ideal);
    for (uint32_t at = 0; at < count; at++) {
        const Part gpu = {.pool = pool, .kind = PART_GPU, .index = gpus[at].index};
        const GpuView view = monitor_gpu(monitor, gpu);
        if (!view.present || view.registration != REGISTERED ||
            monitor_has_condition(monitor, CONDITION_HUNG, monitor_number(monitor, gpu)))
            return test;
    }
    const double share = all_reduce_Bps(monitor->fabrics[pool], gpus, count, scope, bytes) / test.baseline_Bps;
    test.busbw_Bps =
        test.baseline_Bps * telemetry_measure(monitor->telemetry, (Observation){.from = from, .noise = TEST_NOISE},
                                              share, (Part){.pool = pool, .kind = PART_GPU, .index = gpus->index});
    return test;
}
