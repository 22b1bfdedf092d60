/* The flows that a group of GPUs puts on the links during a collective.
 *
 * A ring is one steady phase, not its 2(n-1) rounds. Across domains it runs as NCCL's channels do: each channel leaves
 * a domain through another GPU's port, so that all ports carry an equal part and stay on their rails. */
#pragma once

#include "models/fabric/routing.h"

typedef enum {
    PATTERN_RING, /* `bytes` on every edge */
    PATTERN_SEND, /* `bytes` from the first GPU to the second */
} Pattern;

/* How far apart the GPUs are, which sets the latency. */
typedef struct {
    uint32_t ranks, domains;
} Spread;

/* Appends the pattern's flows. */
Spread patterns_emit(const Links *links, Pattern pattern, const GpuId *gpus, uint32_t count, double bytes,
                     FlowSet *flows);
