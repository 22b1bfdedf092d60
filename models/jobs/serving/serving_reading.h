/* An inference job as the scenario has it: its roles and size, and the times in its traffic. */
#pragma once

#include "models/jobs/job.h"
#include "models/workload/serving/serving.h"

/* Gives a new request the unit, the blocks and the roles that these replicas need. */
void serving_shape_request(const Pool *pool, const Serving *serving, Request *request);

/* Each is the hook of that name in WorkloadType. */
bool serving_read(Document *document, const JobSite *site, JobSpec *spec);
void serving_reject_size(Document *document, const JobSpec *spec, const Placement *placement);
void serving_check_duration(const Job *job, Document *document);
bool serving_has_timed_keys(const cJSON *section);
void serving_skip_time(Document *document, cJSON *section, double from_s, double open_s);
