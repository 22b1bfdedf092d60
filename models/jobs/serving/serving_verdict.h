/* Whether a service was overloaded or missed its target; and, if it missed it, why and what is known to help.
 *
 * Checked: in tests/models/jobs/serving/serving_verdict_test.c. */
#pragma once

#include "models/jobs/job.h"

/* Rewrites the bottleneck in the job's finished section of the summary, if either happened. */
void serving_verdict_write(const Job *job, cJSON *section);
