/* From the drain of a group's links to the time of its collective.
 *
 * Method: launch + latency + bytes on the slowest link, in the fastest of NCCL's three protocols. */
#pragma once

#include "models/fabric/traffic.h"

typedef struct {
    const NvlinkType *nvlink;
    const NetworkType *network;
    const CollectiveLibrary *library;
} CollectiveTuning;

/* What each edge of a ring carries in one pass (an all-gather or a reduce-scatter) over a buffer of `bytes`. */
static inline double collective_ring_bytes(double bytes, uint32_t ranks) {
    return bytes * (ranks - 1) / ranks;
}

double collective_time_s(const CollectiveTuning *tuning, Pattern pattern, Drain drain);
