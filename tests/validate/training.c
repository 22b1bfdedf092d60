/* Step times against published runs: with the shipped constants, with fits that never saw the row, and at one MFU. */
#include "tests/validate/validate.h"

#include "models/jobs/training/training_job.h"
#include "models/workload/footprint.h"

#include <gsl/gsl_statistics.h>
#include <stdio.h>

enum { SHIPPED, SERIES_LEFT_OUT, MODEL_LEFT_OUT, FIXED_MFU, METHODS };

static const JobSpec *job_of(const Measurement *row) {
    return &row->subject->world->operations->jobs.all.items[0]->spec;
}

static uint32_t replicas_of(const JobSpec *job) {
    return training_replicas(training_job_training(job), job->gpus);
}

static double at_peak_s(const JobSpec *job) {
    return training_step_tokens(training_job_training(job), replicas_of(job)) *
           training_flop_per_token(training_job_training(job)) /
           (job->gpus * training_peak_flop_s(training_job_training(job)));
}

/* The baseline gets its best chance: the median of the dense runs, or of the MoE ones. */
static double median_mfu(const Measurements *set, bool experts) {
    LIST(double) mfus = {0};
    LIST_EACH (row, set->all)
        if (row->family == FAMILY_TRAINING && (training_job_training(job_of(row))->llm.experts > 0) == experts)
            LIST_PUSH(mfus, at_peak_s(job_of(row)) / row->measured_s);
    const double median = gsl_stats_median(mfus.items, 1, mfus.count);
    free(mfus.items);
    return median;
}

static bool print_row(const Measurement *row, const double *predicted_s) {
    const JobSpec *job = job_of(row);
    const double needed = footprint_of(training_job_training(job), replicas_of(job)).total_bytes,
                 capacity = training_job_training(job)->platform->hbm_bytes;
    printf("  %-36s %-21s %-12s %5u %-5s %7.2f s", row->series, row->model, job->pool->platform_entry->name, job->gpus,
           precision_names[training_job_training(job)->spec.precision], row->measured_s);
    for (size_t method = 0; method < METHODS; method++)
        printf(" %+6.1f%%", 100 * (predicted_s[method] / row->measured_s - 1));
    if (needed > capacity)
        printf("  fails the memory check: %.0f of %.0f GB", needed / 1e9, capacity / 1e9);
    putchar('\n');
    return needed <= capacity;
}

static bool report(const Errors *errors, const char *name, double target, double mfu) {
    const bool met = errors_report(&errors[SHIPPED], name, target, 0);
    errors_report(&errors[SERIES_LEFT_OUT], "  each series left out of the fit", 0, 0);
    errors_report(&errors[MODEL_LEFT_OUT], "  each model left out of the fit", 0, 0);
    errors_report(&errors[FIXED_MFU], label_format("  at a fixed MFU of %.1f%%", 100 * mfu).text, 0, 0);
    return met;
}

bool validate_training(const Measurements *shipped, Fit *fit, const char *plot) {
    double *by_series_s = fit_left_out_s(fit, FAMILY_TRAINING, fit_by_series),
           *by_model_s = fit_left_out_s(fit, FAMILY_TRAINING, fit_by_model);
    const double mfus[] = {median_mfu(shipped, false), median_mfu(shipped, true)};
    Errors errors[2][METHODS] = {{{0}}}, mlperf = {0};
    Points points = {0};
    int too_large = 0;
    printf(
        "Training steps: the error with the shipped constants, with the series or the model left out of the fit, and "
        "at a fixed MFU\n  %-36s %-21s %-12s %5s %-5s %9s %7s %7s %7s %7s\n",
        "Series", "Model", "Platform", "GPUs", "", "Measured", "Shipped", "Series", "Model", "MFU");
    LIST_EACH (row, shipped->all) {
        if (row->family != FAMILY_TRAINING)
            continue;
        const bool experts = training_job_training(job_of(row))->llm.experts > 0;
        const double predicted_s[METHODS] = {measurement_predict_s(row), by_series_s[row - shipped->all.items],
                                             by_model_s[row - shipped->all.items],
                                             at_peak_s(job_of(row)) / mfus[experts]};
        for (size_t method = 0; method < METHODS; method++)
            errors_add(&errors[experts][method], predicted_s[method], row->measured_s);
        if (text_starts_with(row->series, "mlperf5.0"))
            errors_add(&mlperf, predicted_s[SHIPPED], row->measured_s);
        too_large += !print_row(row, predicted_s);
        LIST_PUSH(points, ((Point){.measured_s = row->measured_s,
                                   .predicted_s = {predicted_s[SHIPPED], predicted_s[MODEL_LEFT_OUT]},
                                   .experts = experts}));
    }
    putchar('\n');
    const bool met[] = {report(errors[0], "Dense runs", 0.05, mfus[0]), report(errors[1], "MoE runs", 0.10, mfus[1]),
                        errors_report(&mlperf, "MLPerf Training v5.0", 0, 0.20), !*plot || plot_write(&points, plot)};
    printf("  Rows that fail the memory check: %d\n\n", too_large);
    free(points.items);
    free(by_series_s);
    free(by_model_s);
    return met[0] && met[1] && met[2] && met[3];
}
