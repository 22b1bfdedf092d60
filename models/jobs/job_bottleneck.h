/* What held a job back most, as a key and as a sentence. */
#pragma once

#include "models/jobs/job_result.h"

/* Begins a sentence that names the part behind a loss. Such a sentence holds for one run, and not for their mean. */
#define THE_WORST " The worst"

/* Fills in the bottleneck, from the other figures of the result. */
void bottleneck_name(const Job *job, JobResult *result);
/* Names the bottleneck in a job's section again, once its numbers have become the means of several runs. */
void bottleneck_restate(cJSON *section);
