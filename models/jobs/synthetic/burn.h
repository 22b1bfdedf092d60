/* How much of its work each GPU of a synthetic job gets done. */
#pragma once

#include "models/cluster/pool.h"
#include "models/jobs/ledger.h"

/* What each of its GPUs loses, as shares of its configured clock; and the sum over all its GPUs. */
typedef struct {
    double (*gpus)[LOST_CAUSES];
    double sum[LOST_CAUSES];
    uint32_t count;
    double cap_slowdown; /* the most that power.gpu_cap takes from any of them */
} Burn;

Burn burn_create(uint32_t gpus);
void burn_destroy(Burn *burn);
/* After the health or the clock of a rank's GPU may have changed. */
void burn_note(Burn *burn, uint32_t rank, const Pool *pool, GpuId gpu, bool up);
Pace burn_pace(const Burn *burn);
