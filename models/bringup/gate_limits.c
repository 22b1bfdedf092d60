/* Before the run: whether healthy hardware can meet the limits of a gate, through the noise of its readings. */
#include "models/bringup/gate_state.h"

#include <gsl/gsl_cdf.h>

#define HOTTEST_C 100.0 /* bounds the noise of a temperature, which is a share of it */
#define HOPELESS 0.02
#define DOUBTFUL 0.5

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

bool gates_check(Gates *gates, Document *document, const Stage *stage, Specimen specimen) {
    if (stage->gate == GATE_SERVING && !serving_gate_check(gates, document, stage, specimen))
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
    const Specimen communicator = specimen_slice(specimen, 0, fabric_gate_communicator_end(stage, specimen, 0));
    const double expected_Bps = stage->bandwidth_Bps > 0 && communicator.count > 1
                                    ? fabric_gate_healthy_Bps(gates, stage, communicator)
                                    : INFINITY;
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
