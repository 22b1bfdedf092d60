/* What held a job back most, as a key and as a sentence. */
#pragma once

#include "models/jobs/job_result.h"

/* Begins a sentence that names the part behind a loss. Such a sentence holds for one run, and not for their mean. */
#define THE_WORST " The worst"

/* From the other figures of the result. */
void bottleneck_name(const Job *job, JobResult *result);
/* Names it again, once the numbers of a written result have become means. */
void bottleneck_restate(cJSON *section);
