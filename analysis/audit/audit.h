/* An audit: how the fabric that was built differs from the plan or the design, and which repairs win back the most.
 *
 * Checked: in tests/analysis/audit/audit_test.c. */
#pragma once

#include "analysis/evaluation/outcome.h"
#include "models/world/summary.h"

/* Ends with a zeroed entry. */
extern const SummarySection audit_sections[];

/* False after rejecting the input, if no pool has files to audit. */
bool audit_check(Document *document, const World *world);
/* `world` is idle. `folder` may be NULL. The caller deletes `*summary`. `error` is set unless it returns RUN_DONE. */
RunOutcome audit_run(const World *world, const char *folder, RunProgress progress, cJSON **summary, Error *error);
