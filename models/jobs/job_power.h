/* The shape of a job's power within a step, as the facility keeps it.
 *
 * Working a shape out is costly. So a job tells apart only a few states, which it numbers, and the facility keeps a
 * shape for each. The job starts afresh once it has grown. */
#pragma once

#include "models/jobs/job.h"

/* A zeroed one has no shapes. */
typedef struct {
    uint32_t gpus;       /* the job's size when it last started afresh */
    double ramp_delay_s; /* what the limits on ramping add to a step, in the present state */
} PowerShapes;

/* Takes on the shape of that state. False if there is none yet, and the caller must add it. */
bool job_power_recall(const Job *job, PowerShapes *shapes, uint32_t state);
void job_power_add(const Job *job, PowerShapes *shapes, uint32_t state, const Profile *profile);
