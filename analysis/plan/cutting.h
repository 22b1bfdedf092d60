/* A plan that does not fit, cut back until it does: how many racks each phase can keep.
 *
 * Method:  phase by phase, racks are taken out newest first, by bisection. A pool's switches are shared among its
 *          halls, so a hall that is full to the brim stops the pool from growing in another. Racks are then given up
 *          there for as long as it is that hall which stops it, and the largest total is kept.
 *          A later phase retires fewer racks by as many as were cut from the place that it retires from.
 * Ignores: other orders of building. No phase gains a rack, and the site as first built loses none.
 * Checked: against every pair of counts in two halls, in tests/analysis/plan/verdict_test.c. */
#pragma once

#include "analysis/plan/orders.h"

typedef struct {
    uint32_t add_racks, retire_racks;
    double racks; /* of the site after it */
} CutPhase;

typedef struct {
    CutPhase *phases;  /* NULL if no cut would do. The caller frees it */
    double capital;    /* of the cut plan. If no cut would do: of the racks that fit in the first phase that is short */
    Readiness latest;  /* of the cut plan's latest phase */
    size_t last_short; /* the last phase that had to be cut back to fit */
    Obstacle obstacle; /* what stops one more there */
} Cutting;

/* `fittings` are those of the phases as planned. */
Cutting cutting_find(Document *document, const World *world, const Fitting *fittings);
