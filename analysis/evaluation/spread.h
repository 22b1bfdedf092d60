/* The numbers of many runs, and what they come to: means, percentiles and confidence intervals.
 *
 * A null is a time that never came. It makes the mean null, and ranks last among the percentiles. Percentiles are
 * interpolated between runs, and the interval is Student's. Texts and lists are left as the first run has them. */
#pragma once

#include "sim/input/json.h"

#include <time.h>

typedef struct {
    LIST(const char *) paths; /* of every number below the summary's top level */
    LIST(double *) runs;      /* for each run its numbers, or NULL if it did not finish */
    Arena arena;
} Samples;

/* `outline` is a summary with every key. */
Samples samples_create(const cJSON *outline, size_t runs);
void samples_destroy(Samples *samples);
/* Threads may each record a different run. */
void samples_record(const Samples *samples, size_t run, const cJSON *summary);
size_t samples_finished(const Samples *samples);
/* NaN if there is no such path, or the run has not finished. */
double samples_value(const Samples *samples, size_t run, const char *path);

/* Replaces each number of `summary` by its mean. */
void spread_write_means(const Samples *samples, cJSON *summary);
/* Adds `spread`. */
void spread_write(const Samples *samples, cJSON *summary);
/* After that, adds `bringup.ready_by` and each job's `finished_by`: the days of P50 and P90, or null. */
void spread_write_dates(time_t start, cJSON *summary);
