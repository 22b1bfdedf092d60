/* What a job delivered, and where its time went. */
#pragma once

#include "models/jobs/job.h"
#include "models/workload/footprint.h"
#include "sim/input/metric.h"

typedef struct {
    Label kind, model, layout, bottleneck, bottleneck_detail;
    double gpus, replicas, microbatches;
    double step_time_s, nominal_step_time_s, steps, tokens, tokens_per_s, tokens_per_gpu_s, mfu, goodput, interruptions;
    double credited_s, useful_gpu_s, failure_gpu_s, full_gpus, mean_gpus, shortfall, checkpoint_stall_s,
        lost_s[LOST_CAUSES];
    double planned_stops, preemptions, arrival_s, started_s, finished_s, elapsed_s, target_tokens, stalls, dropped,
        checkpoint_interval_s;
    double yielded, cap_slowdown, evictions, false_evictions;
    Laggards laggards;
    StepSplit step;
    Footprint memory;
    double memory_capacity_bytes;
} JobResult;

extern const Metric job_metrics[], training_metrics[];

JobResult job_result(const Job *job);
/* The job's section of the summary: the metrics of its kind, and the list stragglers.parts. */
void job_result_write(const Job *job, const JobResult *result, cJSON *section);
