/* A job alone on the best parts of a healthy pool: what its work is credited at. */
#pragma once

#include "models/operations/job_spec.h"
#include "models/workload/step.h"

typedef struct {
    uint32_t gpus;
    double step_s, write_s, compute_s; /* the second of a checkpoint to storage, if that is priced */
    Variation variation;
    StepSplit split;
} Nominal;

/* The step of a job on the GPUs of `placement`, with its traffic on `fabric`. */
Step *nominal_create_step(const JobSpec *spec, const Placement *placement, Fabric *fabric, TenantId tenant, bool exact);
/* `design` is only copied. */
Nominal nominal_price(const JobSpec *spec, const Fabric *design, uint32_t gpus, bool exact);
