/* Two designs on the same faults.
 *
 * Method:  both get the same seed for each run, so a part of the same name meets the same faults in both. A difference
 *          is the mean of B minus A over the runs, with Student's 95% interval of those paired differences.
 *          With a sampler, each run is a draw of the uncertain figures, the same in both.
 * Ignores: that, among many intervals, one in twenty misses by chance. */
#pragma once

#include "analysis/results/table_schema.h"
#include "analysis/variants/columns.h"

extern const TableSchema comparison_table;

enum { SIDES = 2 };

typedef struct {
    Study sides[SIDES];
    Column aim;           /* what the verdict goes by; the caller may set it before the run */
    SampleStore *samples; /* shared by every world of both sides, so that none repeats a search */
    Arena arena;
    cJSON *summary; /* after the run */
} Comparison;

/* Reads scenario A from the request and B from `other_path`, and writes nothing. B takes A's seed and, unless it gives
 * its own, the GPUs that A's load is a share of. Both take the larger number of runs. If chance plays a part, a single
 * run becomes ten, unless an override asks for one. A side without a world was rejected. */
Comparison comparison_create(StudyRequest request, const char *other_path);
void comparison_destroy(Comparison *comparison);
/* RUN_CHECK_FAILED if a check of either side fails. `error` is set unless the outcome is complete. */
RunOutcome comparison_run(Comparison *comparison, const char *folder, RunProgress progress, Error *error);
