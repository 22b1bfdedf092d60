/* A pool's fabric in one phase of an expansion: the design that the phase has when it is built alone, mapped onto the
 * racks of the whole run, and the recabling that leads to it from the phase before. */
#pragma once

#include "models/expansion/expansion.h"
#include "models/operations/recabling.h"

typedef struct {
    Fabric design;
    uint32_t *slot_of_rack, *rack_in_slot; /* the maps that the design's wiring points to */
    RecablingWork recabling;
    const cJSON *sized_crews; /* the scenario's "crews", if it equals the default number; else NULL */
} PhaseFabric;

/* `alone` is the pool's fabric when the phase is built alone. `stands` says, for each rack of the run's `pool`, whether
 * the phase has it. `before` is NULL for the first phase. */
PhaseFabric phase_fabric_create(Arena *arena, const Fabric *alone, const PhaseFabric *before, const Cluster *cluster,
                                const Pool *pool, const bool *stands);
void phase_fabric_destroy(const PhaseFabric *fabric);
/* Works out the recabling from `before` to `now`, and writes the figures that it rests on into the phase's section. */
bool phase_fabric_plan_recabling(Document *document, const Growth *growth, const PhaseFabric *before, PhaseFabric *now);
