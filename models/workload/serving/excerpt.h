/* Which parts of a service's traffic can stand for a whole run, when there is no time to play all of it.
 *
 * Checked: in tests/models/workload/serving/excerpt_test.c. */
#pragma once

#include "models/workload/serving/demand.h"

/* A stretch of the traffic. Its times count from when the users begin to come. */
typedef struct {
    size_t skipped;  /* the requests of a trace that come before it */
    double requests; /* in it, as far as that is known beforehand */
    double from_s, until_s;
    double busy_s; /* for which requests come, after `from_s` */
} Excerpt;

/* All that a run of `run_s` plays, or else the `most_requests` in a row that bring the most tokens a second. */
Excerpt excerpt_of_trace(const RequestTrace *trace, double run_s, double most_requests);
/* All of the run, or else its first `most_requests`. A fixed number of users make `per_s` requests a second. */
Excerpt excerpt_of_users(const Demand *demand, double per_s, double run_s, double most_requests);

enum { LOAD_BANDS = 8 };

typedef struct {
    double requests, per_s; /* that come at loads in the band, and the mean of the loads that they meet */
} LoadBand;

/* The requests of a rate, gathered by the load at which they come. */
typedef struct {
    double requests;
    LoadBand bands[LOAD_BANDS]; /* the highest first; the nearer to the peak, the narrower */
} LoadBands;

LoadBands load_bands_find(const Demand *demand, double from_s, double until_s);
