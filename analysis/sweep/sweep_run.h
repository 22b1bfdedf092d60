/* Runs the variants that a sweep still lacks: a grid's on worker threads, and a search's one after another. */
#pragma once

#include "analysis/sweep/shards.h"
#include "analysis/sweep/sweep_prepare.h"

/* With a `folder`, it first takes the rows that are there, and keeps each new one there. A sweep that is not split also
 * takes the rows of any shards there. `resumed` gets the number of rows found. RUN_DONE once every variant that it
 * needs has a row, whatever the rows say; otherwise `error` is set. */
RunOutcome sweep_run(Sweep *sweep, const SweepSource *source, const char *folder, Shard shard, RunProgress progress,
                     size_t *resumed, Error *error);
