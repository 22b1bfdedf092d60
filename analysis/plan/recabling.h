/* What growing a fabric does to the part that is in service, as a plan reports it. models/fabric/rewiring.h counts the
 * links that move.
 *
 * Checked: against cases worked out by hand, in tests/analysis/plan/plan_test.c. */
#pragma once

#include "analysis/plan/bill.h"

bool recabling_adds_tier(const PoolBill *now, const PoolBill *before);
bool recabling_keeps_switches(const Wiring *before, const Wiring *now);
/* Adds the disturbance in one pool to the site's total. */
void recabling_add(const PoolBill *now, const PoolBill *before, Disturbance *total);
/* Appends a sentence for each thing of note. */
void recabling_describe(const Disturbance *disturbance, cJSON *notes);
/* For a pool that adds a tier: notes whether two tiers would do instead, unless the scenario sets "tiers". `asked` is
 * the site's sections as they were before it was built. */
void recabling_try_two_tiers(Document *document, Catalog *catalog, const Cluster *cluster, const Pool *pool,
                             const cJSON *asked, Disturbance *total);
