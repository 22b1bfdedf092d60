/* A plan that does not fit, cut back until it does: how many racks each phase can keep.
 *
 * Method:  phase by phase, racks are taken out newest first, by bisection. A pool's switches are shared among its
 *          halls, so a hall that is full to the brim stops the pool from growing in another. Racks are then given up
 *          there for as long as it is that hall which stops it, and the largest total is kept.
 * Ignores: other orders of building. No phase gains a rack, and the site as first built loses none.
 * Checked: against every pair of counts in two halls, in tests/analysis/plan_verdict_test.c. */
#pragma once

#include "analysis/plan/fitting.h"

typedef struct {
    uint32_t *add_racks; /* for each phase; NULL if no cut would do. The caller frees it */
    double racks_cut;    /* in all; NaN likewise */
    double capital;    /* of the cut plan. If no cut would do: of the racks that fit in the first phase that is short */
    Obstacle obstacle; /* what stops one more, in the last phase that was short */
} Cutting;

/* `fittings` are those of the phases as planned. */
Cutting cutting_find(Document *document, const World *world, const Fitting *fittings);
