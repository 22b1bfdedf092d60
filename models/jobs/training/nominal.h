/* A training job alone on the best parts of a healthy pool: what its work is credited at. */
#pragma once

#include "models/jobs/job_spec.h"
#include "models/workload/step_routes.h"

typedef struct {
    uint32_t gpus;
    double step_s;      /* with no collisions between flows */
    double routed_s;    /* with the fabric's own routing, so under ECMP with its collisions */
    double recabling_s; /* `routed_s`, with the bandwidth that the present recabling leaves */
    double uncapped_s;  /* `step_s`, were there no power.gpu_cap */
    double slow_site_s; /* `step_s`, at the slow end of the range between sites. Only at full size */
    double write_s;     /* of a checkpoint to storage, if that is priced */
    double compute_s;
    Variation variation;
    StepSplit split;
} Nominal;

/* The step of a job on `ranks`, with its traffic on `fabric`. */
Step *nominal_create_step(const JobSpec *spec, const GpuList *ranks, Fabric *fabric, TenantId tenant, bool exact);
/* Whether it keeps its layout when it changes size. It does where one rack is as good as another for each segment. */
bool nominal_resizes(const JobSpec *spec, const Fabric *design);
/* Brings a step up to date with a placement that has just been completed, or makes it if `*step` is NULL. */
void nominal_follow_placement(Step **step, const JobSpec *spec, const Placement *placement, PlacementOutcome outcome,
                              Fabric *fabric, TenantId tenant, bool exact);
/* Prices it at a size, on a copy of the fabric `design`. */
Nominal nominal_price(const JobSpec *spec, const Fabric *design, uint32_t gpus, bool exact);
/* Of a step on `ranks` that has a settled fabric without collisions to itself. */
Nominal nominal_of_step(Step *step, const Pool *pool, const GpuList *ranks, Variation variation);
/* With no collisions, as `step_s` is. */
double nominal_tokens_per_s(const JobSpec *spec, const Nominal *nominal);
/* Its tokens a second on the GPUs `ranks`, in perfect health and with no collisions. */
double nominal_tokens_per_s_on(const JobSpec *spec, const Fabric *design, Variation variation, const GpuList *ranks);

enum { MOST_NOMINAL_PLACEMENTS = 3 };

/* The placements among which `nominal_price` chooses, for the caller to free. Returns how many. */
size_t nominal_placements(const JobSpec *spec, const Fabric *design, uint32_t gpus,
                          GpuList placements[MOST_NOMINAL_PLACEMENTS]);
/* The routes of its step on `ranks`, with the fabric's own routing. The caller frees them. */
StepRoutes *nominal_routes(const JobSpec *spec, const Fabric *design, const GpuList *ranks);
