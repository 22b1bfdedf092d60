/* From the transfer time of a group's links to the time of its collective.
 *
 * Method:  launch + latency + the slowest link's time at the algorithm's efficiency, in the fastest of NCCL's
 *          three protocols. Trees, NVLS and point-to-point kernels are pipelines of chunks: at their best chunk
 *          size they take L + W + 2 sqrt(L W), which gives the slow climb to full bandwidth.
 * Ignores: SHARP in the scale-out switches, and the few tenths of a microsecond that a further tier adds.
 * Checked: against the wire in tests/models/fabric/collective_test.c, and measurements by `make validate`. */
#pragma once

#include "models/fabric/traffic.h"

typedef struct {
    const NvlinkType *nvlink;
    const NetworkType *network;
    const CollectiveLibrary *library;
    const ExpertKernel *expert_kernel; /* needed only for PATTERN_EXPERTS */
    double rack_hop_s;                 /* added by the NVLink layer between racks */
} CollectiveTuning;

/* What each edge of a ring carries in one pass (an all-gather or a reduce-scatter) over a buffer of `bytes`. */
static inline double collective_ring_bytes(double bytes, uint32_t ranks) {
    return bytes * (ranks - 1) / ranks;
}

double collective_time_s(const CollectiveTuning *tuning, Pattern pattern, TransferTime transfer_time);
