/* Changing the times in a job's section, so that a plan can simulate a phase that begins in the middle of the job. */
#pragma once

#include "sim/input/param.h"

/* 0 if the key is absent. */
double job_clock_read(Document *document, const cJSON *section, const Param *param);
/* Both keep the value within the key's range. */
void job_clock_write(Document *document, cJSON *section, const Param *param, double value);
void job_clock_add(Document *document, cJSON *section, const Param *param, double more_s);
