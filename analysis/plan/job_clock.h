/* Moves the times in a job's section, for a simulation that begins partway through the scenario's timeline.
 *
 * Checked: against runs of the whole expansion, in tests/analysis/plan/timeline_test.c. */
#pragma once

#include "sim/input/param.h"

/* 0 if the section lacks the key. The world must have read it already, so that the value is sound. */
double job_clock_read(Document *document, const cJSON *section, const Param *param);
/* A time, or a plain number. It is kept within the range of `param`. */
void job_clock_write(Document *document, cJSON *section, const Param *param, double value);

/* Whether its load or its traffic changes at given times. */
bool job_clock_has_events(const cJSON *job);
/* Makes `from_s` time 0 for its load and its traffic. A trace has been playing for `open_s`. */
void job_clock_advance(Document *document, cJSON *job, double from_s, double open_s);
