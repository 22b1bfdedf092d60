/* How much of a training job's communication its compute can hide. The priced step and its lower bound both read the
 * rules here. */
#pragma once

#include "models/workload/roofline.h"

#include <math.h>

/* For each kind of transfer, the share of its time that stays exposed however much compute runs beside it. */
typedef struct {
    double tp, cp, ep, fsdp, pp, dp;
} ExposedShares;

/* The best that the framework does with this schedule. The experts' transfers hide behind another micro-batch, so those
 * of the first forward pass and the last backward pass have nothing to hide behind. */
static inline ExposedShares overlap_at_best(const Training *training, uint32_t replicas) {
    const Framework *framework = training->framework;
    const double paired =
        training_overlaps_experts(training) ? 1 - 1.0 / training_shape(training, replicas).microbatches : 0;
    return (ExposedShares){.tp = framework->tp_exposed,
                           .cp = framework->cp_exposed,
                           .ep = 1 - paired * (1 - framework->ep_exposed),
                           .fsdp = framework->fsdp_exposed,
                           .pp = framework->pp_exposed,
                           .dp = framework->sync_exposed};
}

/* What this job achieves, which is never better. The FP4 kernels do not overlap their tensor-parallel transfers. */
static inline ExposedShares overlap_of_job(const Training *training, uint32_t replicas) {
    if (!training->spec.overlap || training->unfused)
        return (ExposedShares){.tp = 1, .cp = 1, .ep = 1, .fsdp = 1, .pp = 1, .dp = 1};
    const ExposedShares best = overlap_at_best(training, replicas);
    const bool *exposes = training->exposes;
    return (ExposedShares){.tp = exposes[EXPOSED_TP] || training->spec.precision == PRECISION_NVFP4 ? 1 : best.tp,
                           .cp = exposes[EXPOSED_CP] ? 1 : best.cp,
                           .ep = best.ep,
                           .fsdp = exposes[EXPOSED_FSDP] ? 1 : best.fsdp,
                           .pp = exposes[EXPOSED_PP] ? 1 : best.pp,
                           .dp = exposes[EXPOSED_DP] ? 1 : best.dp};
}

/* The time of a transfer that is not hidden. Compute hides no more than its own length: `cover_s` is the compute that
 * is still free to hide something, and is reduced by what it hides here. */
static inline double overlap_exposed_s(double transfer_s, double exposed_share, double *cover_s) {
    const double wanted_s = (1 - exposed_share) * transfer_s;
    const double hidden_s = wanted_s < *cover_s ? wanted_s : *cover_s;
    *cover_s -= hidden_s;
    return transfer_s - hidden_s;
}

/* How long the GPU waits for its host, in a task that keeps it busy for `busy_s`. The host launches kernels and copies
 * activations while the GPU runs. Short and long kernels alternate, so launching takes a smooth maximum. */
static inline double overlap_host_wait_s(const Work *work, double busy_s) {
    const double busy_s2 = busy_s * busy_s, launch_s2 = work->launch_s * work->launch_s;
    const double launched_s = sqrt(sqrt(busy_s2 * busy_s2 + launch_s2 * launch_s2));
    const double hosted_s = launched_s > work->offload_s ? launched_s : work->offload_s;
    return hosted_s > busy_s ? hosted_s - busy_s : 0;
}
