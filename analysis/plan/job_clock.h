/* Moves the times in a job's section, for a simulation that begins partway through the scenario's timeline.
 *
 * Checked: against runs of the whole expansion, in tests/analysis/plan/timeline_test.c. */
#pragma once

#include "sim/input/param.h"

/* The value of a key, or 0 if the section lacks it. The world must have read it already, so that the value is sound. */
double job_clock_read(Document *document, const cJSON *section, const Param *param);
/* Sets a key to a time or a plain number, clamped to the range of `param`. */
void job_clock_write(Document *document, cJSON *section, const Param *param, double value);

/* Whether the job's load or traffic changes at given times. */
bool job_clock_has_events(const cJSON *job);
/* Shifts the job's load and traffic so that `from_s` becomes time 0. `open_s` is for how long its trace of requests has
 * been playing by then. */
void job_clock_advance(Document *document, cJSON *job, double from_s, double open_s);
