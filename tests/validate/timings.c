/* Collective times against nccl-tests, and the MoE kernels against TensorRT-LLM's timings. */
#include "tests/validate/validate.h"

#include <stdio.h>

#define LARGE_BYTES 0x1p28

enum { WORST_ROWS = 12 };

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

bool validate_collectives(const Measurements *shipped, Fit *fit) {
    Errors large = {0}, small = {0}, apart = {0}, left_out = {0};
    LIST(Miss) misses = {0};
    double *left_out_s = fit_left_out_s(fit, FAMILY_COLLECTIVE, false);
    printf("Collectives\n  The 1,440-GPU series, which the model does not explain:\n");
    LIST_EACH (row, shipped->all) {
        if (row->family != FAMILY_COLLECTIVE)
            continue;
        Errors *group = row->skipped ? &apart : row->bytes >= LARGE_BYTES ? &large : &small;
        const double predicted_s = measurement_predict_s(row);
        const Miss miss = {
            .row = row, .predicted_s = predicted_s, .error = errors_add(group, predicted_s, row->measured_s)};
        if (row->skipped) {
            print_miss(&miss);
            continue;
        }
        LIST_PUSH(misses, miss);
        errors_add(&left_out, left_out_s[row - shipped->all.items], row->measured_s);
    }
    if (misses.count)
        qsort(misses.items, misses.count, sizeof(Miss), worst_first);
    printf("  The worst of the other rows:\n");
    for (size_t i = 0; i < misses.count && i < WORST_ROWS; i++)
        print_miss(&misses.items[i]);
    const bool large_met = errors_report(&large, "256 MiB and over", 0.08, 0),
               small_met = errors_report(&small, "Under 256 MiB", 0.12, 0);
    errors_report(&left_out, "Both, each series left out of the fit", 0, 0);
    errors_report(&apart, "1,440 GPUs", 0, 0);
    putchar('\n');
    free(misses.items);
    free(left_out_s);
    return large_met && small_met;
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
