/* Collective times against nccl-tests, and the MoE kernels against TensorRT-LLM's timings. */
#include "tests/validate/validate.h"

#include <stdio.h>

#define LARGE_BYTES 0x1p28
#define RANGE_SLACK 0.05

enum { WORST_ROWS = 12, MANY_GPUS = 1000 };

typedef struct {
    const Measurement *row;
    double predicted_s, error;
} Miss;

static int worst_first(const void *first, const void *second) {
    const double a = fabs(((const Miss *)first)->error), b = fabs(((const Miss *)second)->error);
    return (a < b) - (a > b);
}

static void print_miss(const Miss *miss) {
    printf("    %-28s %12.0f B  measured %9.1f us, predicted %9.1f us %+6.1f%%\n", miss->row->series, miss->row->bytes,
           1e6 * miss->row->measured_s, 1e6 * miss->predicted_s, 100 * miss->error);
}

static bool is_in_range(const Measurement *row) {
    return row->measured_s >= benchmark_row_at(&row->benchmark, row->bytes, SITE_FAST).time_s * (1 - RANGE_SLACK) &&
           row->measured_s <= benchmark_row_at(&row->benchmark, row->bytes, SITE_SLOW).time_s * (1 + RANGE_SLACK);
}

/* How many of the rows that cross the network lie in the range between sites. */
static void report_range(const Measurements *set) {
    size_t crossing = 0, inside = 0;
    LIST_EACH (row, set->all)
        if (row->family == FAMILY_COLLECTIVE && row->benchmark.candidates[0].per_byte.spread.islands > 1) {
            crossing++;
            inside += is_in_range(row);
        }
    printf("  %zu of the %zu rows that cross the network are within %g%% of the range between sites\n", inside,
           crossing, 100 * RANGE_SLACK);
}

bool validate_collectives(const Measurements *shipped, Fit *fit) {
    Errors large = {0}, small = {0}, left_out = {0}, many = {0}, many_left_out = {0};
    LIST(Miss) misses = {0};
    double *left_out_s = fit_left_out_s(fit, FAMILY_COLLECTIVE, fit_by_series);
    LIST_EACH (row, shipped->all) {
        if (row->family != FAMILY_COLLECTIVE)
            continue;
        const double predicted_s = measurement_predict_s(row), unseen_s = left_out_s[row - shipped->all.items];
        const double error = errors_add(row->bytes >= LARGE_BYTES ? &large : &small, predicted_s, row->measured_s);
        LIST_PUSH(misses, (Miss){.row = row, .predicted_s = predicted_s, .error = error});
        errors_add(&left_out, unseen_s, row->measured_s);
        if (row->benchmark.ranks < MANY_GPUS)
            continue;
        errors_add(&many, predicted_s, row->measured_s);
        errors_add(&many_left_out, unseen_s, row->measured_s);
    }
    if (misses.count)
        qsort(misses.items, misses.count, sizeof(Miss), worst_first);
    printf("Collectives\n  The worst rows:\n");
    for (size_t i = 0; i < misses.count && i < WORST_ROWS; i++)
        print_miss(&misses.items[i]);
    const bool large_met = errors_report(&large, "256 MiB and over", 0.08, 0),
               small_met = errors_report(&small, "Under 256 MiB", 0.12, 0),
               many_met = errors_report(&many, "1,000 GPUs and over", 0, 0.2);
    errors_report(&left_out, "All, each series left out of the fit", 0, 0);
    errors_report(&many_left_out, "1,000 GPUs and over, left out", 0, 0);
    report_range(shipped);
    putchar('\n');
    free(misses.items);
    free(left_out_s);
    return large_met && small_met && many_met;
}

bool validate_nccl_logs(const char *folder) {
    static const char *const logs[] = {"nccl-10-hosts-1-each", "nccl-10-hosts-8-each", "nccl-2-hosts-4-each"};
    Measurements set = {.options.scenario = "tests/validate/h100_hosts.json"};
    Error error;
    bool read = true;
    printf("nccl-tests logs of H100 hosts, which are not in the fit\n");
    for (size_t i = 0; read && i < COUNT_OF(logs); i++) {
        const size_t first = set.all.count;
        read = measurements_read(&set, label_format("%s/logs/%s.log.gz", folder, logs[i]).text, &error);
        Errors errors[OPS] = {{0}};
        for (const Measurement *row = set.all.items + first; read && row < set.all.items + set.all.count; row++)
            errors_add(&errors[row->benchmark.op], measurement_predict_s(row), row->measured_s);
        for (CollectiveOp op = 0; op < OPS; op++)
            if (errors[op].count > 0)
                errors_report(&errors[op], label_format("%s, %s", logs[i], collective_op_names[op]).text, 0, 0);
    }
    if (read)
        report_range(&set);
    else
        printf("  %s\n", error.text);
    putchar('\n');
    measurements_destroy(&set);
    return read;
}

bool validate_expert_kernels(const Measurements *shipped) {
    Errors errors = {0};
    LIST_EACH (row, shipped->all)
        if (row->family == FAMILY_KERNEL)
            errors_add(&errors, measurement_predict_s(row), row->measured_s);
    printf("MoE dispatch and combine\n");
    const bool met = errors_report(&errors, "One GB200 rack", 0.12, 0);
    putchar('\n');
    return met;
}
