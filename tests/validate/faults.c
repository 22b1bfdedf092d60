/* Replayed, fitted and random faults against field data. */
#include "analysis/calibration/fault_fit.h"
#include "tests/support/trial.h"
#include "tests/validate/validate.h"

#include <stdio.h>

#define TRACE_SITE "{'duration': '348 d', 'cluster': {'platform': 'hgx-h100', 'racks': 100}}"
#define TRACE_DOWN 0.0232 /* of 400 nodes, summed from the trace's own intervals */
#define LLAMA_STOPS 419   /* unplanned, in 54 days on 16,384 GPUs; arXiv:2407.21783 */

enum { FITTED_RUNS = 40, LLAMA_RUNS = 5 };

static double fitted_share_down(const Replay *replay) {
    const FaultFit fit = fault_fit(replay);
    cJSON *override = fault_fit_override(&fit);
    double mean = 0;
    for (int seed = 0; seed < FITTED_RUNS; seed++) {
        Trial trial = trial_create(TRACE_SITE, (WorldOptions){0}, "seed=%d; faults.random=%s; operations=%s", seed,
                                   json_display(json_find(override, "faults.random")).text,
                                   json_display(json_get(override, "operations")).text);
        mean += json_number(trial_run(&trial), "faults.trays_down_mean") / FITTED_RUNS;
        trial_destroy(&trial);
    }
    cJSON_Delete(override);
    free(fit.labels.items);
    return mean;
}

static double llama_stops(void) {
    double mean = 0;
    for (int seed = 0; seed < LLAMA_RUNS; seed++)
        mean += trial_value("{'duration': '54 d', 'cluster': {'platform': 'hgx-h100', 'racks': 560}, 'fabric': "
                            "{'kind': 'roce'}, 'faults': {'random': true},"
                            "'operations': {'detect': '2 min', 'restart': '5 min'}, 'jobs': {'j': {'model': "
                            "'llama3.1-405b', 'gpus': 16384, 'tp': 8, 'pp': 16, 'fsdp': 128,"
                            "'recompute': 'full', 'global_batch': 2048, 'sequence': 8192, 'checkpoint': {'interval': "
                            "'auto', 'stall': '5 s'}}}}",
                            label_format("seed=%d", seed).text, "jobs.j.interruptions") /
                LLAMA_RUNS;
    return mean;
}

static bool report(const char *name, double predicted, double measured, double target) {
    Errors errors = {0};
    errors_add(&errors, predicted, measured);
    return errors_report(&errors, label_format("%s: %.3g", name, predicted).text, target, 0);
}

bool validate_faults(const char *folder) {
    Trial trial =
        trial_create(TRACE_SITE, (WorldOptions){0},
                     "faults.replay={'file': '%s/traces/infinitehbd/fault_trace.json', 'time_unit': '1 d'}", folder);
    puts("\nFaults");
    bool met = report("InfiniteHBD replayed, % down", 100 * json_number(trial_run(&trial), "faults.trays_down_mean"),
                      100 * TRACE_DOWN, 0.005);
    met = report("Its fit simulated, % down", 100 * fitted_share_down(trial.world->replay), 100 * TRACE_DOWN, 0) && met;
    trial_destroy(&trial);
    return report("Llama 3's interruptions", llama_stops(), LLAMA_STOPS, 0.15) && met;
}
