/* Runs of one scenario on different seeds, on worker threads.
 *
 * Each run evaluates the resolved scenario with a seed made from the scenario's seed and the run's number. So the
 * results do not depend on the number of workers, and any one run can be repeated alone with its seed. */
#pragma once

#include "analysis/evaluation/evaluation.h"
#include "analysis/evaluation/spread.h"
#include "analysis/incidents/incident_book.h"

typedef struct Replicates Replicates;

/* Run 0 has the scenario's own seed. */
uint64_t replicates_seed(uint64_t seed, size_t run);

/* The runs numbered from `first` up to, but not including, `end`. */
typedef struct {
    const cJSON *scenario; /* resolved */
    uint64_t seed;
    WorldOptions options;
    size_t first, end;
    IncidentBook *incidents; /* NULL if nobody will read them */
    World *built;            /* the world of run `first`, not yet begun, which the batch takes over; usually NULL */
} RunBatch;

/* Makes every run of the batch, and returns when they are done. False if a run failed. If `progress` gives up, the
 * samples lack the runs that had not finished. */
bool replicates_run(RunBatch batch, const Samples *samples, uint32_t workers, RunProgress progress, Error *error);

/* The rest is for a caller that makes run 0 itself, in order to record it, while the workers make the others. */

/* `first` is the world of run 0, not yet begun. The caller's thread counts as one of `workers`. The other
 * runs add their incidents to `incidents`, unless that is NULL. */
Replicates *replicates_start(const World *first, const Samples *samples, IncidentBook *incidents, uint32_t workers);
/* Reports the progress of all the runs, as the caller steps `world`. False once `progress` has given up, which stops
 * the workers. */
bool replicates_report(Replicates *replicates, const World *world, RunProgress progress);
bool replicates_any_finished(const Replicates *replicates);
/* Helps with the runs that are left, unless `abandon` is set. Then it waits for the workers, and frees `replicates`.
 * False if a run failed. */
bool replicates_finish(Replicates *replicates, bool abandon, RunProgress progress, Error *error);
