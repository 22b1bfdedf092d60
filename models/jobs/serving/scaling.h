/* Carrying out what the autoscaler decides.
 *
 * To grow, the job asks the scheduler for more GPUs, and the new replicas load and warm up on them. To shrink, its last
 * replicas take no new requests, and their GPUs go back once they have finished those that they had. While one of the
 * others is out, a further one stays in its stead.
 *
 * Checked: in tests/models/jobs/serving/autoscale_test.c. */
#pragma once

#include "models/jobs/job_life.h"

typedef struct Scaling Scaling;

/* The metrics "autoscale.*" describe each field. */
typedef struct {
    double mean, least, most, changes, ups, downs, aim, capped;
} ScalingResult;

/* NULL for a job of a fixed size. The other functions do nothing for such a job. */
Scaling *scaling_create(Job *job);
void scaling_destroy(Scaling *scaling);

/* Gives back the GPUs of the replicas that have finished their requests. True if there were any. */
bool scaling_release(Job *job);
/* Adds the time from `since` until now to its record of sizes. */
void scaling_accrue(const Job *job, TimeNs since);
/* All NaN for a job of a fixed size. */
ScalingResult scaling_result(const Job *job);
