/* Inference, as a kind of job: replicas that answer requests, and that come and go one by one.
 *
 * The rest of the program reaches it through its WorkloadType. This header is for calibration, which fits the
 * constants of serving itself.
 *
 * Checked: in tests/models/jobs/serving/. */
#pragma once

#include "models/jobs/job.h"
#include "models/workload/serving/iteration.h"

/* The job must be of this kind. */
const Serving *serving_job_serving(const JobSpec *spec);
/* What its links allow one of its replicas, once the job has been placed. */
Speed serving_job_link_speed(const Job *job, uint32_t replica);
