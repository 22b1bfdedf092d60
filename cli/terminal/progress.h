/* The progress of a long run: a line that is redrawn on a terminal, or else one note for a batch job's log. Also the
 * Ctrl-C that abandons a run cleanly. */
#pragma once

#include "analysis/evaluation/outcome.h"
#include "analysis/evaluation/time_left.h"

typedef struct {
    bool is_quiet, visible, shown;
    bool may_end_early; /* the work stops once its answer is known, so the time left is an upper bound */
    TimeLeft left;
    double started_s, next_update_s;
    Label note; /* follows the time that is left, as far as the line has room */
} ProgressLine;

/* With `catch_signals`, the first Ctrl-C or TERM makes the run stop and tidy up; another, a second later, kills it. */
RunProgress progress_begin(ProgressLine *line, bool quiet, bool catch_signals);
/* Clears the line. */
void progress_end(const ProgressLine *line);
