/* A pool's fabric in one phase of an expansion: the design that the phase has when it is built alone, laid on the racks
 * of the run, and the recabling that it takes to get there. */
#pragma once

#include "models/expansion/expansion.h"
#include "models/operations/recabling.h"

typedef struct {
    Fabric design;
    uint32_t *slot_of_rack, *rack_in_slot; /* which the design's wiring points to */
    RecablingWork recabling;
    const cJSON *sized_crews; /* in the scenario, if they are as many as it would be given */
} PhaseFabric;

/* `alone` is the pool's fabric in that site. `stands` says, for each rack of the run's `pool`, whether the phase has
 * it. `before` is NULL for the first phase. */
PhaseFabric phase_fabric_create(const Fabric *alone, const PhaseFabric *before, const Pool *pool, const bool *stands);
void phase_fabric_destroy(const PhaseFabric *fabric);
/* Finds the work, and writes the figures that it rests on into the phase's section. */
bool phase_fabric_plan_recabling(Document *document, const Growth *growth, const PhaseFabric *before, PhaseFabric *now);
