/* A plan that does not fit, cut back until it does: how many racks each phase can keep.
 *
 * Method:  phase by phase, racks are taken out newest first, by bisection. A pool's switches are shared among its
 *          halls, so a hall that is full to the brim stops the pool from growing in another. Racks are then given
 *          up in the full hall, for as long as that hall is the obstacle, and the largest total is kept. If racks
 *          are cut from a place, a later phase that retires from there retires that many fewer.
 * Ignores: other orders of building. No phase gains a rack, and the site as first built loses none.
 * Checked: against every pair of counts in two halls, in tests/analysis/plan/verdict_test.c. */
#pragma once

#include "analysis/plan/orders.h"

typedef struct {
    uint32_t add_racks, retire_racks;
    double racks; /* of the site after the phase */
} CutPhase;

typedef struct {
    CutPhase *phases;  /* NULL if no cut would do. The caller frees it */
    double capital;    /* of the cut plan. If no cut would do: of the racks that fit in the first phase that is short */
    Readiness latest;  /* of the phase that is late by the most in the cut plan */
    size_t last_short; /* the last phase that had to be cut back to fit */
    Obstacle obstacle; /* what keeps `last_short` from taking one more rack */
} Cutting;

/* `fittings` has one for each phase as it was planned, before any cut. */
Cutting cutting_find(Document *document, const World *world, const Fitting *fittings);
