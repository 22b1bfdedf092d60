/* What the model gives for a measured run of a service.
 *
 * A benchmark's times depend on its opening burst and on how its users bunch up, so they are simulated. That is too
 * slow and too rough to take slopes of. The fit therefore uses the closed form, scaled to agree with the latest
 * simulation. */
#pragma once

#include "analysis/calibration/measurements.h"

/* With the constants that are now in its world's catalog. */
double serving_time_s(const Measurement *measurement);
/* Quick, and smooth in the constants. */
double serving_time_estimate_s(const Measurement *measurement);
/* Scales the estimate so that it is exact with the present constants. */
void serving_time_align(Measurement *measurement);
