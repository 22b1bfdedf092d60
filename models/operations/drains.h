/* Taking a part out of service on purpose. The jobs on it whose ranks work in step checkpoint and stop first, and stay
 * stopped until it is out; a job that drops replicas only drops those on the part. A scale-out switch goes at once. A
 * piece of the facility takes with it the racks that cannot run without it. */
#pragma once

#include "models/jobs/job.h"

/* Hears that the part is out, and of the fault that must be cleared to bring it back. */
typedef void DrainHandler(void *owner, uint32_t id, FaultId drain);

typedef struct {
    Part part;
    Cause cause; /* of the fault that is being repaired, or else CAUSE_PLANNED */
    DrainHandler *handler;
    void *owner;
    uint32_t id;
} DrainOrder;

typedef struct {
    LIST(DrainOrder) pending;
    bool holds_jobs;
} Drains;

/* Before the settling pass. */
void drains_act(Drains *drains, const JobContext *context);
