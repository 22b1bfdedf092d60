/* The clock of every GPU of a pool, as a share of its highest. Only facility/ writes here. */
#pragma once

#include "sim/base/worklist.h"

/* In falling order. */
typedef struct {
    double configured; /* at power.gpu_cap, which is the job's nominal */
    double capped;     /* within the limits of its rack, its hall and the site */
    double actual;     /* and of its temperature */
} GpuClock;

typedef struct {
    GpuClock *gpus;
    Worklist changed; /* since the jobs last heard */
} Clocks;
