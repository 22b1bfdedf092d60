/* Groups of traffic on the fabric of a trial's first pool. */
#pragma once

#include "tests/support/trial.h"

/* `count` GPUs from `first`, `stride` apart, as one team in phase 0. */
GroupId network_add(Traffic *traffic, TenantId tenant, Pattern pattern, double bytes, GpuRange gpus, uint32_t stride);
/* `count` different GPUs of the `limit` that there are. */
void network_shuffle(RandomStream *stream, GpuId *gpus, uint32_t count, uint32_t limit);
