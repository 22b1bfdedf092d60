/* Serving against published runs: simulated as `rackcast run` would, and in the closed form that the fit uses. */
#include "tests/validate/validate.h"

#include "models/jobs/serving/deployment.h"
#include "models/jobs/serving/serving_job.h"

#include <stdio.h>

enum { SIMULATED, CLOSED_FORM, SERIES_LEFT_OUT, MODEL_LEFT_OUT, METHODS };
enum { TOGETHER, APART, OFFLINE_DENSE, OFFLINE_EXPERTS, GROUPS };

static double simulated_s(const Measurement *row) {
    World *world = row->subject->world;
    const Job *job = world->operations->jobs.all.items[0];
    Deployment *deployment = deployment_of(job);
    while (queue_now(world->queue) < world->duration)
        world_step(world);
    if (deployment->steady)
        steady_flush(deployment->steady);
    return row->offline ? job->ledger.allocated_gpu_s / deployment->tally.sums[SUM_OUTPUT]
                        : tally_mean_s(&deployment->tally, LATENCY_BETWEEN);
}

static size_t group_of(const Measurement *row, const Serving *serving) {
    return row->offline ? OFFLINE_DENSE + (size_t)(serving->llm.experts > 0)
                        : TOGETHER + (size_t)serving_is_split(serving);
}

static bool report(Errors (*errors)[METHODS]) {
    static const struct {
        const char *name;
        double target;
    } groups[GROUPS] = {
        {"Between tokens, dense", 0.15},
        {"Between tokens, MoE, disaggregated", 0.15},
        {"Offline throughput, dense", 0.15},
        {.name = "Offline throughput, MoE"},
    };
    static const char *const methods[METHODS] = {"", "  in closed form", "  each series left out of the fit",
                                                 "  each model left out of the fit"};
    bool met = true;
    for (size_t group = 0; group < GROUPS; group++)
        for (size_t method = 0; method < METHODS; method++)
            met = errors_report(&errors[group][method], method ? methods[method] : groups[group].name,
                                method ? 0 : groups[group].target, 0) &&
                  met;
    return met;
}

/* Returns the error of its first tokens, or NaN. */
static double compare(const Measurement *row, const double *left_out_s, Errors (*errors)[METHODS], Errors *first) {
    const Job *job = row->subject->world->operations->jobs.all.items[0];
    const Serving *serving = serving_job_serving(&job->spec);
    const double predicted_s[METHODS] = {simulated_s(row), measurement_predict_s(row), left_out_s[0], left_out_s[1]};
    printf("  %-28s %5.0f/%-5.0f %5u users %7.1f %-5s", row->series, serving->demand.mean.input,
           serving->demand.mean.output, serving->demand.concurrency,
           row->offline ? 1 / row->measured_s : 1e3 * row->measured_s, row->offline ? "tok/s" : "ms");
    for (size_t method = 0; method < METHODS; method++) {
        Errors *sum = &errors[group_of(row, serving)][method];
        printf(" %+6.1f%%", 100 * (row->offline ? errors_add(sum, row->measured_s, predicted_s[method])
                                                : errors_add(sum, predicted_s[method], row->measured_s)));
    }
    const double miss = row->first_token_s > 0
                            ? errors_add(&first[serving_is_split(serving)],
                                         tally_mean_s(&deployment_of(job)->tally, LATENCY_FIRST), row->first_token_s)
                            : NAN;
    printf(" %8s  %s\n", isnan(miss) ? "" : label_format("%+.1f%%", 100 * miss).text, serving_describe(serving).text);
    return miss;
}

bool validate_serving(const Measurements *shipped, Fit *fit) {
    Errors errors[GROUPS][METHODS] = {{{0}}}, first[2] = {{0}};
    double *by_series_s = fit_left_out_s(fit, FAMILY_SERVING, fit_by_series),
           *by_model_s = fit_left_out_s(fit, FAMILY_SERVING, fit_by_model), too_quick = 0;
    const char *basis = "";
    puts("Serving: the error when simulated, in closed form, and in that with the series or the model left out of the "
         "fit;\nthen that of the first token");
    LIST_EACH (row, shipped->all) {
        if (row->family != FAMILY_SERVING)
            continue;
        too_quick +=
            compare(row, (const double[]){by_series_s[row - shipped->all.items], by_model_s[row - shipped->all.items]},
                    errors, first) < 0;
        basis = serving_job_serving(&row->subject->world->operations->jobs.all.items[0]->spec)->engine->basis;
    }
    printf("\n  Fitted to %s.\n", basis);
    const bool met = report(errors);
    errors_report(&first[0], "First token, dense", 0, 0);
    errors_report(&first[1], "First token, MoE, disaggregated", 0, 0);
    printf("  The first token comes too early in %.0f of those rows.\n\n", too_quick);
    free(by_series_s);
    free(by_model_s);
    return met;
}
