/* How much of a training job's communication its compute can hide. The priced step and its lower bound both read the
 * rules here. */
#pragma once

#include "models/workload/training.h"

/* For each kind of transfer, the share of its time that stays exposed however much compute runs beside it. */
typedef struct {
    double tp, cp, ep, fsdp, pp, dp;
} ExposedShares;

/* The best that the framework does with this schedule. Only an interleaved schedule has another micro-batch's compute
 * at hand to hide the experts' transfers. */
static inline ExposedShares overlap_at_best(const Training *training) {
    const Framework *framework = training->framework;
    return (ExposedShares){.tp = framework->tp_exposed,
                           .cp = framework->cp_exposed,
                           .ep = training->spec.vp > 1 ? framework->ep_exposed : 1,
                           .fsdp = framework->fsdp_exposed,
                           .pp = framework->pp_exposed,
                           .dp = framework->dp_exposed};
}

/* What this job achieves, which is never better. The FP4 kernels do not overlap their tensor-parallel transfers. */
static inline ExposedShares overlap_of_job(const Training *training) {
    if (!training->spec.overlap || training->unfused)
        return (ExposedShares){.tp = 1, .cp = 1, .ep = 1, .fsdp = 1, .pp = 1, .dp = 1};
    ExposedShares shares = overlap_at_best(training);
    if (training->spec.precision == PRECISION_NVFP4)
        shares.tp = 1;
    return shares;
}

/* The time of a transfer that is not hidden. Compute hides no more than its own length: `cover_s` is the compute that
 * is still free to hide something, and is reduced by what it hides here. */
static inline double overlap_exposed_s(double transfer_s, double exposed_share, double *cover_s) {
    const double wanted_s = (1 - exposed_share) * transfer_s;
    const double hidden_s = wanted_s < *cover_s ? wanted_s : *cover_s;
    *cover_s -= hidden_s;
    return transfer_s - hidden_s;
}
