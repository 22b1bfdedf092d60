/* The summary of a finished run: the one object that the terminal, the report, `checks` and scripts all read. */
#pragma once

#include "models/world/world.h"

/* The version of summary.json, and of the result folder around it. */
enum { RESULT_FORMAT = 1 };

typedef struct {
    const char *path; /* NAME stands for a job's or a pool's */
    const Metric *metrics;
} SummarySection;

/* Ends with a zeroed entry. */
extern const SummarySection summary_sections[];

/* The caller deletes it. Before the run it has every key, with values that mean nothing yet. */
cJSON *summary_create(const World *world);
/* For other commands' summaries: the keys that every summary starts with. */
cJSON *summary_begin(const World *world);

/* The metric at a path such as "jobs.pretrain.goodput", or NULL. */
const Metric *summary_metric(const char *path);
/* Looks in other sections than those of a run. */
const Metric *summary_metric_in(const SummarySection *sections, const char *path);
