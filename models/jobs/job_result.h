/* What a job of any kind delivered, and where its time went. */
#pragma once

#include "models/jobs/job.h"
#include "sim/input/metric.h"

typedef struct {
    Label kind, bottleneck, bottleneck_detail;
    double held_gpu_s, useful_gpu_s;
    double gpus, mean_gpus, full_gpus, shortfall, yielded, too_large_by;
    double goodput, cap_slowdown;
    double interruptions, planned_stops, preemptions;
    double arrival_s, started_s, finished_s, elapsed_s;
    double credited_s, lost_s[LOST_CAUSES];
} JobResult;

/* What a job's tokens are priced by. */
typedef struct {
    double price_per_j, price_per_gpu_s;
} Tariff;

extern const Metric job_metrics[];

/* Fills the job's section of the summary: with `job_metrics`, and then with those of its kind. */
void job_result_write(const Job *job, Tariff tariff, cJSON *section);
