/* Fits the catalog's constants to measurements.
 *
 * Method:  GSL's Levenberg-Marquardt on the log ratios of times, with a soft-L1 loss so that a stray row counts
 *          little, and a prior that holds each constant near its centre. A constant whose uncertainty the data hardly
 *          reduces is not determined, and stays at its centre. Training steps share their errors, so the more
 *          there are, the less each counts.
 * Checked: by recovering known constants, in tests/analysis/calibration/calibration_test.c. */
#pragma once

#include "analysis/calibration/constants.h"

typedef struct {
    Measurements *set;
    Constants constants;
    double *slopes; /* [measurement][constant]: of the log of its prediction, for each width of the prior */
    bool *uses;     /* in the same order: whether the row's world uses the constant's entry, or one that inherits the
                       constant */
} Fit;

/* Fits each family in turn, and leaves the fitted values in every world. */
Fit fit_create(Measurements *set);
void fit_destroy(Fit *fit);

/* Names the group that a measurement is left out with; NULL for one that is not to be predicted. */
typedef const char *Grouping(const Measurement *measurement);
const char *fit_by_series(const Measurement *measurement);
const char *fit_by_model(const Measurement *measurement);

/* Cross-validation: predicts each measurement of the family from a fit that leaves out its whole group, and that starts
 * from where this fit started. The result is indexed like the measurements, and the caller frees it. */
double *fit_left_out_s(Fit *fit, Family family, Grouping *group_of);
/* The series that depends on the constant most; NULL if none does. */
const char *fit_steepest_series(const Fit *fit, const Constant *constant);
/* Whether it moved further than its prior makes likely. */
bool fit_is_suspect(const Constant *constant);
/* The fitted constants, as a scenario to extend, for the caller to delete. */
cJSON *fit_override(const Fit *fit);
