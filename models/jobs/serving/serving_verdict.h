/* Why a service was overloaded or missed its target, and what would help. */
#pragma once

#include "models/jobs/job.h"

/* Rewrites the bottleneck in the job's finished section of the summary, if either happened. */
void serving_verdict_write(const Job *job, cJSON *section);
