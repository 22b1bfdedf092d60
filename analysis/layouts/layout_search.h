/* Ranks the parallel layouts of a job: the same model, GPUs and global batch, each priced alone on the healthy pool.
 *
 * Every layout that divides and fits gets a lower bound that needs no placement. Layouts are then priced in full,
 * lowest bound first, until no bound that is left can beat the slowest layout on the list. So the ranking is the same
 * as if all had been priced. The job's `jitter` and `sequence_spread`, which take long to sample, are left out. */
#pragma once

#include "models/world/world.h"

/* The job's kind must have a `layout_to_search`.
 * Adds to `summary` the best `wanted` layouts as "layouts", and as "rejected" a count and an example of each reason for
 * which a layout cannot run. Unless `exhaustive`, it stops after a fixed amount of work, and adds the best bound that
 * is left as "unpriced_bound_s". */
void layout_search(const JobSpec *job, const Fabric *fabric, uint32_t wanted, bool exhaustive, cJSON *summary);
