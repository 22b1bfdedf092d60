/* Puts repairs in the order in which to make them, and says what each wins once those before it are made.
 *
 * Method:  greedy, by trials. Each repair that wins something alone is taken, the best for each cable first. A step
 *          waits for its slowest link, so often none does; then the fewest of the most severe that win something
 *          together are taken as one step. If there are too many repairs to try singly, like ones are tried in
 *          bundles. Last, a step that wins more for each cable than the step before it is merged with that, so that
 *          the gains fall down the list and still add up.
 * Checked: against runs with the same parts mended, in tests/analysis/audit/audit_test.c. */
#pragma once

#include "analysis/audit/trials.h"

typedef struct {
    double as_built, mended; /* tokens a second */
    bool is_bundled;         /* some repairs were not tried singly */
} Ranking;

/* `repairs` come in the order of their severity. If no token is made even with all of them, or a trial goes wrong,
 * `mended` is 0 and they are left as they were. */
Ranking ranking_by_tokens(CableRepairs *repairs, RepairTrials *trials);
void ranking_by_bandwidth(CableRepairs *repairs);
