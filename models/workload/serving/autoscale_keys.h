/* The key "autoscale" of an inference job. autoscaler.h has the rule that its values go into. */
#pragma once

#include "sim/input/param.h"

typedef struct {
    cJSON *section; /* NULL if the job has a fixed size */
    uint32_t least, most;
    uint32_t most_at_start; /* the job's "replicas". This and `most` are 0 for "all", until the job has been sized */
    double load;            /* 0 for "auto" */
    double tolerance, interval_s, window_s, down_delay_s;
} AutoscaleSpec;

extern const Param autoscale_params[];

/* Reads `spec->section`, of the job in `job_section`. `replicas` is that job's key, and becomes the most that it may
 * have. False after rejecting the job. */
bool autoscale_read(Document *document, cJSON *job_section, AutoscaleSpec *spec, uint32_t *replicas);
/* Once the job has been sized, with room for `replicas`. False after rejecting it. */
bool autoscale_fit(Document *document, AutoscaleSpec *spec, uint32_t replicas);
