/* What a serving job delivered: its latencies, its throughput, how full it was, and what a token cost. */
#pragma once

#include "models/jobs/job.h"
#include "sim/input/metric.h"

typedef struct {
    double price_per_j, price_per_gpu_s;
} Tariff;

extern const Metric serving_metrics[];

/* Adds its metrics and the list `curve` to the job's section, and names overload as its bottleneck if it was. */
void serving_result_write(const Job *job, Tariff tariff, cJSON *section);
