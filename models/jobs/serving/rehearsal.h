/* Trying a service out apart from its world: other replicas or settings, with the same traffic on a healthy pool.
 *
 * Method:  the replicas are placed beside the jobs that stand in the pool, and their links are priced alone on the
 *          fabric. A short run is then replayed whole, with the very requests that the world draws, and is given up
 *          as soon as too many are late. A long run is sampled at its peak, and then at lower loads for as long as
 *          they can change the answer. Of a long trace only the busiest stretch is played, and of a long benchmark
 *          its beginning.
 * Ignores: faults, heat, and the traffic of other jobs.
 * Checked: against runs of the world, in tests/models/jobs/serving/serving_verdict_test.c. */
#pragma once

#include "models/jobs/job_spec.h"
#include "models/workload/serving/iteration.h"

/* A service holds its target if no more than this share of its requests miss it. */
#define USUALLY_ALLOWED_LATE 0.01

typedef struct Rehearsal Rehearsal;

typedef struct {
    const JobSpec *job;
    const Fabric *fabric;
    uint64_t seed;
    double from_s, until_s;  /* between which its users come */
    double most_replayed;    /* requests in a run that still counts as short */
    bool heeds_passing_jobs; /* leave room also for jobs that come or go, if they would keep GPUs from it */
} RehearsalSetup;

Rehearsal *rehearsal_create(RehearsalSetup setup);
void rehearsal_destroy(Rehearsal *rehearsal);
/* Sets GPUs aside for another job of the scenario, if it would have them first or could not do without them. */
void rehearsal_leave_room(Rehearsal *rehearsal, const JobSpec *other, bool comes_first);

/* The functions below take a changed copy of the job's own `Serving`. */

/* Whether the other jobs leave room for its replicas. */
bool rehearsal_has_room(Rehearsal *rehearsal, const Serving *serving);
/* How its replicas would run. If there is no room for all, those that there is room for stand for them. False if the
 * pool cannot hold even one of each duty. */
bool rehearsal_find_speeds(Rehearsal *rehearsal, const Serving *serving, Speed speeds[DUTIES]);

typedef struct {
    double allowed_late; /* it stops once it knows that more than this share is late */
    bool at_peak;        /* judge a long run just above its peak, whose backlog could spoil the hours after it */
} Standard;

typedef struct {
    double late;          /* the share of the requests that missed the target, or that had when it was given up */
    double ttft_s, itl_s; /* 99th percentiles; in a long run, at its peak */
    bool is_empty;        /* no request ended or became late, which counts as all late */
} Showing;

/* Whether it plays all of the run's own requests, and no sample or excerpt. */
bool rehearsal_replays_whole(const Rehearsal *rehearsal, const Serving *serving);
Showing rehearsal_play(Rehearsal *rehearsal, const Serving *serving, const Speed speeds[DUTIES], Standard standard);
/* The work done so far, as the number of short requests that take as long to simulate. */
double rehearsal_effort(const Rehearsal *rehearsal);
