/* The links in service that must be moved when a fabric is wired anew. A plan prices them, and a run lives through
 * them.
 *
 * Every leaf spreads its uplinks evenly over the spines of its pod, and every pod over the cores, so new spines or
 * cores take links from the old. The count is the least that any order of work could move.
 *
 * Checked: against cases worked out by hand, in tests/analysis/plan/plan_test.c and
 * tests/models/expansion/recabling_test.c. */
#pragma once

#include "models/fabric/wiring.h"

bool rewiring_keeps_switches(const Wiring *before, const Wiring *now);
double rewiring_moved_links(const Wiring *before, const Wiring *now);
/* How many turns the work takes, one plane in each. If the number of planes changes, a turn takes several planes of
 * whichever wiring has more. */
uint32_t rewiring_turns(const Wiring *before, const Wiring *now);
