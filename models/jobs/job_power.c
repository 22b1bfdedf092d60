#include "models/jobs/job_power.h"

#include "models/jobs/job_life.h"

#define NOTABLY_LARGER 1.02

bool job_power_recall(const Job *job, PowerShapes *shapes, uint32_t state) {
    Facility *facility = job->context->facility;
    if (job->pace.gpus > NOTABLY_LARGER * shapes->gpus) {
        shapes->gpus = job->pace.gpus;
        facility_forget_shapes(facility, job_index(job));
    }
    return facility_recall_shape(facility, job_index(job), state, &shapes->ramp_delay_s);
}

void job_power_add(const Job *job, PowerShapes *shapes, uint32_t state, const Profile *profile) {
    facility_add_shape(job->context->facility, job_index(job), state, profile,
                       job_gpu_part(job, job->placement.ranks.items[0]));
    REQUIRE(job_power_recall(job, shapes, state));
}
