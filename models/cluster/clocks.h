/* The clock of every GPU of a pool, as a share of its highest. Only facility/ writes here. */
#pragma once

#include "sim/base/worklist.h"

/* Each clock is at most the one before it. */
typedef struct {
    double configured; /* at power.gpu_cap; jobs take this as nominal */
    double capped;     /* also within the power limits of its rack, its hall and the site */
    double actual;     /* also within its temperature limit */
} GpuClock;

typedef struct {
    GpuClock *gpus;
    Worklist changed; /* GPUs whose clocks have changed since the jobs were last told */
} Clocks;
