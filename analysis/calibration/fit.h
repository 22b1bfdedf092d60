/* Fits the catalog's constants to measurements.
 *
 * Method:  GSL's Levenberg-Marquardt on the log ratios of times, with a soft-L1 loss so that a stray row counts
 *          little, and a prior that holds each constant near where it started. A constant whose uncertainty the data
 *          hardly reduces is not determined, and keeps its value.
 * Checked: by recovering known constants, in tests/analysis/calibration/calibration_test.c. */
#pragma once

#include "analysis/calibration/measurements.h"

/* A figure of the catalog that is being fitted. */
typedef struct {
    Family family;
    const char *entry; /* its name in the catalog */
    const Param *param;
    double width; /* of the prior, in the logarithm; for a share, in the log-odds */
    double start, value;
    bool determined;
    LIST(double *) places; /* where the value is stored, in each world that uses the entry */
} Constant;

typedef struct {
    Measurements *set;
    LIST(Constant) constants; /* those that some measurement depends on */
    double *slopes;           /* [measurement][constant]: of the log of its prediction, at the fit */
} Fit;

/* Fits each family in turn, and leaves the fitted values in every world. */
Fit fit_create(Measurements *set);
void fit_destroy(Fit *fit);

/* Cross-validation: predicts each measurement of the family from a fit that leaves out the measurement's whole series
 * or, with `by_model`, all that ran its model. Each such fit starts from the full fit, and keeps its slopes. The result
 * is indexed like the measurements, and the caller frees it.
 */
double *fit_left_out_s(Fit *fit, Family family, bool by_model);
/* For a constant that moved further than its prior makes likely, the series that depends on it most; else NULL. */
const char *fit_suspect_series(const Fit *fit, const Constant *constant);
/* The fitted constants, as a scenario to extend, for the caller to delete. */
cJSON *fit_override(const Fit *fit);
