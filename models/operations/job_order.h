/* The order of a scenario's jobs, which decides who gets GPUs first among jobs of one priority and arrival.
 *
 * Checked: in tests/models/operations/job_order_test.c. */
#pragma once

#include "sim/input/json.h"

typedef struct {
    cJSON *section;
    int keys; /* that it came with. Those after them are defaults */
} WrittenJob;

/* The members of "jobs", as the user wrote them. The caller frees the list. */
typedef LIST(WrittenJob) WrittenJobs;

WrittenJobs job_order_note(cJSON *jobs);
/* Puts the jobs that are held to halls first, from the one with the fewest halls, so that no job takes the only room
 * that another has. True if that is not the written order. */
bool job_order_put_held_first(cJSON *jobs, const WrittenJobs *written);
void job_order_restore(cJSON *jobs, const WrittenJobs *written);
