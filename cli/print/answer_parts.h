/* Shared by the files that print the answer. */
#pragma once

#include "analysis/words/phrases.h"
#include "cli/terminal/terminal.h"

enum { INDENT = 14 };

void answer_print_expansion(const cJSON *summary);
void answer_print_bringup(const cJSON *summary);
/* What capped, tripped or throttled. */
void answer_print_findings(const cJSON *summary);
/* What the site drew, and how hot it ran. */
void answer_print_facility(const cJSON *summary);
/* A job's spread, its place in the queue and its finish. */
void answer_print_outlook(const cJSON *job, const cJSON *summary);
/* The generators and the trainers of an RL job. */
void answer_print_roles(const cJSON *job);
/* The site's faults, repairs and maintenance. */
void answer_print_operations(const cJSON *summary);
/* The queue's totals. */
void answer_print_queue(const cJSON *summary);
/* Its waits, by size and by tenant. */
void answer_print_waits(const cJSON *summary);
/* Each SLA, in a few lines. */
void answer_print_service_levels(const cJSON *summary);
/* "2-8 GPUs", for one of `size_classes`. */
Label answer_name_size(size_t at);
/* From after the job's name to what it delivers. */
void answer_print_trace(const cJSON *job);
bool answer_autoscales(const cJSON *job);
void answer_print_serving(const cJSON *job, const cJSON *summary);
