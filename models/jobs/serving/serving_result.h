/* What a serving job delivered: its latencies, its throughput, how full it was, and what a token cost. */
#pragma once

#include "models/jobs/job_result.h"

extern const Metric serving_metrics[];

void serving_result_describe(const Job *job, JobResult *result);
Label serving_result_explain_loss(const Job *job, LostCause worst);
/* Adds its metrics and the list `curve` to the job's section, and names overload as its bottleneck if it was. */
void serving_result_write(const Job *job, const JobResult *shared, Tariff tariff, cJSON *section);
