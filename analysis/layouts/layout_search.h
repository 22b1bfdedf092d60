/* Ranks the parallel layouts of a job: the same model, GPUs and global batch, each priced alone on the healthy pool.
 *
 * Every layout that divides and fits gets a lower bound that needs no placement. They are priced in full in the order
 * of those bounds, until no bound can beat the last of the best, so the ranking is that of pricing them all. The job's
 * `jitter` and `sequence_spread`, which take long to sample, are left out. */
#pragma once

#include "models/world/world.h"

/* Adds "layouts", the best `wanted`, and "rejected", the count and an example of each reason, to `summary`. Unless
 * `exhaustive`, it stops after a fixed amount of work, and adds the best bound that is left as "unpriced_bound_s". */
void layout_search(const JobSpec *job, const Fabric *fabric, uint32_t wanted, bool exhaustive, cJSON *summary);
