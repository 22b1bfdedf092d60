/* Runs of one scenario on different seeds, on worker threads.
 *
 * Each builds a world of its own from the resolved scenario, with a seed made from the scenario's and its number. So
 * the results do not depend on the number of workers, and any one run can be repeated alone with its seed. */
#pragma once

#include "analysis/spread.h"
#include "models/world/world.h"

typedef struct Replicates Replicates;

/* Hears now and then how much is done, and returns false to give up. */
typedef struct {
    bool (*report)(void *listener, double share_done);
    void *listener;
} StudyProgress;

uint64_t replicates_seed(uint64_t seed, size_t run);

/* `first` is the caller's own run, not yet begun. The caller's thread counts as one of `workers`. */
Replicates *replicates_start(const World *first, const Samples *samples, uint32_t workers);
/* For the caller's thread, as it steps `world`. False once it has been told to give up, which stops the workers. */
bool replicates_report(Replicates *replicates, const World *world, StudyProgress progress);
bool replicates_any_finished(const Replicates *replicates);
/* Helps with the runs that are left, unless `abandon`; then waits for the workers and frees it. False if a run failed.
 */
bool replicates_finish(Replicates *replicates, bool abandon, StudyProgress progress, Error *error);

/* The runs from `first` up to, but not including, `end`. */
typedef struct {
    const char *scenario; /* resolved, as JSON */
    uint64_t seed;
    WorldOptions options;
    size_t first, end;
} RunBatch;

/* For a caller with no run of its own: makes them all, and returns when they are done. False if a run failed. If it is
 * told to give up, the samples lack the runs that had not finished. */
bool replicates_run(RunBatch batch, const Samples *samples, uint32_t workers, StudyProgress progress, Error *error);
