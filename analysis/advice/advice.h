/* What to change in a scenario: the few changes that pay, each tried on the same faults as the scenario itself.
 *
 * Method:  1. The ledger of the scenario as it stands proposes changes, and each is tried.
 *          2. The best of each lever is kept if it pays, and adds something to those that pay more.
 *          3. Those are measured again on fresh seeds, alone and together. Only these figures are reported, because
 *             the first ones flatter the winners.
 * Ignores: a change that pays only after another. Advise again, once the advice is taken.
 * Checked: against closed forms and fresh runs, in tests/analysis/advice/advice_test.c. */
#pragma once

#include "analysis/results/table_schema.h"
#include "analysis/variants/columns.h"

extern const TableSchema advice_table;

/* The request with what the trials need. Give `advice_run` a study of it. */
StudyRequest advice_request(StudyRequest request);
/* `study` has not run. `own` is the value to improve, or has no path. The caller deletes `*summary`, which after
 * RUN_CUT_SHORT has the trials so far, or is NULL. `error` is set unless the outcome is RUN_DONE. */
RunOutcome advice_run(const Study *study, Column own, RunProgress progress, cJSON **summary, Error *error);

/* True if `folder` is new or empty, or holds earlier advice. */
bool advice_may_write(const char *folder, Error *error);
/* Writes the summary, a table of every change that was tried, and the report. */
bool advice_write(const char *folder, const cJSON *summary, Error *error);
