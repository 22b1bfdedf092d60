/* Collective times against nccl-tests, and the MoE kernels against TensorRT-LLM's timings. */
#include "tests/support/network.h"
#include "tests/validate/validate.h"

#include <stdio.h>

#define LARGE_BYTES 0x1p28

enum { WORST_ROWS = 12, UNEXPLAINED_GPUS = 1440 };

static unsigned position_of(const char *const *names, const char *name) {
    unsigned position = 0;
    while (names[position] && !text_equal(names[position], name))
        position++;
    return position;
}

/* What a row leaves unstated is the platform's default, and a split over two racks is taken as even. */
static double predict_s(const cJSON *row) {
    const uint32_t gpus = (uint32_t)validate_number(row, "gpus"),
                   domains = (uint32_t)validate_number(row, "nvlink_domains");
    const uint32_t stated = (uint32_t)validate_number(row, "gpus_per_domain"),
                   per_domain = stated ? stated : gpus / domains;
    const double nics = validate_number(row, "nics_per_node"), planes = nics * validate_number(row, "nodes") / gpus;
    const Label fabric = nics > 0
                             ? label_format("fabric={'kind': '%s', 'planes': %g, 'gpu_bandwidth': '%g Gb/s'}",
                                            text_starts_with(json_text(row, "fabric"), "RoCE") ? "roce" : "infiniband",
                                            planes, planes * validate_number(row, "nic_gbps"))
                             : (Label){{0}};
    Trial trial = trial_create("{}", (WorldOptions){0}, "cluster={'platform': '%s', 'racks': %u}; %s",
                               json_text(row, "platform"), gpus / per_domain, fabric.text);
    Benchmark benchmark;
    REQUIRE(network_prepare(&trial,
                            (Collective){position_of(collective_op_names, json_text(row, "collective")),
                                         position_of(algorithm_names, json_text(row, "algorithm")), gpus, per_domain},
                            &benchmark));
    const double time_s = benchmark_row(&benchmark, validate_number(row, "size_bytes")).time_s;
    trial_destroy(&trial);
    return time_s;
}

typedef struct {
    const cJSON *row;
    double predicted_s, error;
} Miss;

static int worst_first(const void *first, const void *second) {
    const double a = fabs(((const Miss *)first)->error), b = fabs(((const Miss *)second)->error);
    return (a < b) - (a > b);
}

static void print_miss(const Miss *miss) {
    printf("    %-28s %12s B  measured %9.1f us, predicted %9.1f us %+6.1f%%\n", json_text(miss->row, "series"),
           json_text(miss->row, "size_bytes"), validate_number(miss->row, "time_us"), 1e6 * miss->predicted_s,
           100 * miss->error);
}

bool validate_collectives(const char *folder) {
    cJSON *rows = validate_read(folder, "performance/collectives.csv");
    const cJSON *row;
    Errors large = {0}, small = {0}, apart = {0};
    LIST(Miss) misses = {0};
    printf("Collectives\n  The 1,440-GPU series, which the model does not explain:\n");
    cJSON_ArrayForEach (row, rows) {
        Errors *group = validate_number(row, "gpus") == UNEXPLAINED_GPUS    ? &apart
                        : validate_number(row, "size_bytes") >= LARGE_BYTES ? &large
                                                                            : &small;
        const double predicted_s = predict_s(row);
        const Miss miss = {row, predicted_s, errors_add(group, predicted_s, validate_number(row, "time_us") / 1e6)};
        if (group == &apart)
            print_miss(&miss);
        else
            LIST_PUSH(misses, miss);
    }
    if (misses.count)
        qsort(misses.items, misses.count, sizeof(Miss), worst_first);
    printf("  The worst of the other rows:\n");
    for (size_t i = 0; i < misses.count && i < WORST_ROWS; i++)
        print_miss(&misses.items[i]);
    const bool large_met = errors_report(&large, "256 MiB and over", 0.08, 0),
               small_met = errors_report(&small, "Under 256 MiB", 0.12, 0);
    errors_report(&apart, "1,440 GPUs", 0, 0);
    putchar('\n');
    free(misses.items);
    cJSON_Delete(rows);
    return large_met && small_met;
}

/* Combine always carries BF16. NVFP4 has an 8-bit scale for each 16 values. */
static double element_bytes(const cJSON *row) {
    const char *format = json_text(row, "moe_dtype");
    return text_equal(json_text(row, "op"), "combine") || text_equal(format, "bfloat16") ? 2
           : text_equal(format, "fp8")                                                   ? 1
                                                                                         : 0.5 + 1.0 / 16;
}

bool validate_expert_kernels(const char *folder) {
    cJSON *rows = validate_read(folder, "performance/moe_alltoall.csv");
    const cJSON *row;
    Trial trial = trial_create("{'cluster': {'platform': 'gb200-nvl72', 'racks': 1}}", (WorldOptions){0}, "%s", "");
    Fabric *fabric = trial.world->fabrics[0];
    const TenantId tenant = traffic_add_tenant(fabric->traffic);
    Errors errors = {0};
    cJSON_ArrayForEach (row, rows) {
        const Transfer transfer = {PATTERN_EXPERTS,
                                   validate_number(row, "tokens_per_gpu") * validate_number(row, "hidden") *
                                       element_bytes(row),
                                   (uint32_t)validate_number(row, "top_k")};
        const GroupId id =
            network_add(fabric->traffic, tenant, transfer, (GpuRange){0, (uint32_t)validate_number(row, "ep")}, 1);
        fabric->tuning.expert_kernel =
            catalog_find(trial.world->catalog, NULL,
                         text_ends_with(json_text(row, "kernel"), "OneSided") ? "one-sided" : "two-sided", NULL)
                ->spec;
        traffic_settle(fabric->traffic);
        errors_add(&errors, collective_time_s(&fabric->tuning, PATTERN_EXPERTS, traffic_drain(fabric->traffic, id)),
                   validate_number(row, "time_us") / 1e6);
        traffic_remove_group(fabric->traffic, id);
    }
    printf("MoE dispatch and combine\n");
    const bool met = errors_report(&errors, "One GB200 rack", 0.12, 0);
    putchar('\n');
    trial_destroy(&trial);
    cJSON_Delete(rows);
    return met;
}
