/* The rates and repair times of a site's own fault log.
 *
 * Method:  outages of one tray that overlap count as one. The rate is the number of outages that began in the run,
 *          divided by the time for which trays were up. Its interval is Poisson's, widened as far as the trays' counts
 *          vary more than chance explains (quasi-Poisson). Repair times are a Weibull by maximum likelihood, in which
 *          an outage that is still open counts as at least as long as the log shows.
 *          Relapses are the faults within a day of a return, less those that chance explains.
 *          Lemons (trays that fail far more often than the rest) show as a variance above the mean in the trays'
 *          counts of other faults.
 * Ignores: maintenance; a rate that changes over the run.
 * Checked: against logs drawn from known laws, in tests/analysis/calibration/fault_fit_test.c. */
#pragma once

#include "models/faults/replay.h"

/* The outages to which the log gives one label. */
typedef struct {
    const char *label;
    double count, ended, down_s;
} LabelTally;

typedef struct {
    double outages, ended, trays, trays_struck, down_share;
    double planned;                          /* outages for maintenance, which are in no other figure */
    double mtbf_s, mtbf_low_s, mtbf_high_s;  /* for each GPU, with its 95% interval */
    double mean_s, median_s, shape, scale_s; /* of the outages that ended; the shape is NaN if they are all alike */
    double relapse, lemons;
    LIST(LabelTally) labels; /* the costliest first; the caller frees the list */
} FaultFit;

enum { FEWEST_OUTAGES = 3 };

/* Only the counts are set if fewer than FEWEST_OUTAGES ended. */
FaultFit fault_fit(const Replay *replay);
/* A scenario for others to extend, which replaces the log by random faults at the fitted rates. The caller deletes it.
 */
cJSON *fault_fit_override(const FaultFit *fit);
