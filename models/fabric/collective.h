/* From the transfer time of a group's links to the time of its collective.
 *
 * Method:  launch + latency + the slowest link's time at the algorithm's efficiency, in the fastest of NCCL's three
 *          protocols. Latency is summed hop by hop, and a hop between islands pays for each switch that it crosses.
 *          Trees, NVLS and point-to-point kernels are pipelines of chunks: at their best chunk size they take
 *          L + W + 2 sqrt(L W), which gives the slow climb to full bandwidth.
 *          Which algorithm can serve which collective follows NCCL's src/graph/tuning.cc.
 * Ignores: NCCL's mistakes in choosing, and the few streams that a switch can reduce at once.
 * Checked: against the wire in tests/models/fabric/collective_test.c, against published figures in
 *          tests/models/fabric/published_test.c, and by `make validate`. */
#pragma once

#include "models/fabric/traffic.h"

/* PAT is NCCL's parallel aggregated trees, and CollNet its name for reduction in the scale-out switches. */
typedef enum {
    ALGORITHM_RING,
    ALGORITHM_TREE,
    ALGORITHM_NVLS,
    ALGORITHM_PAT,
    ALGORITHM_COLLNET,
    ALGORITHM_FASTEST
} Algorithm;

/* Healthy sites with the same hardware differ in their software and its settings. The two ends of that range differ
 * from the usual site only in collectives that cross the scale-out network. */
typedef enum { SITE_USUAL, SITE_FAST, SITE_SLOW } SiteSpeed;

typedef struct {
    const NvlinkType *nvlink;
    const NetworkType *network;
    const CollectiveLibrary *library;
    const ExpertKernel *expert_kernel; /* needed only for PATTERN_EXPERTS */
    double rack_hop_s;                 /* added by the NVLink layer between racks */
    double pod_hop_s, building_hop_s;  /* added by the fibre between pods, and by that between buildings */
    bool in_network_reduction;
    SiteSpeed site;
} CollectiveTuning;

/* What each edge of a ring carries in one pass (an all-gather or a reduce-scatter) over a buffer of `bytes`. */
static inline double collective_ring_bytes(double bytes, uint32_t ranks) {
    return bytes * (ranks - 1) / ranks;
}

double collective_time_s(const CollectiveTuning *tuning, Pattern pattern, TransferTime transfer_time);

/* Whether the algorithm can run an all-gather or a reduce-scatter on GPUs that are spread so. */
bool collective_can_gather(const CollectiveTuning *tuning, Algorithm algorithm, Spread spread);
/* An all-gather or a reduce-scatter, by an algorithm that can run it or by ALGORITHM_FASTEST. All of them load the
 * links much as a ring does, so `ring` is the transfer time of PATTERN_RING. */
double collective_gather_s(const CollectiveTuning *tuning, Algorithm algorithm, TransferTime ring);

/* The least time in which NCCL's default settings send `bytes` to one peer over the network, however fast the link.
 * Training frameworks enlarge the chunks of their sends, so a pipeline's PATTERN_SEND is not held to it. */
double collective_connection_s(const CollectiveTuning *tuning, double bytes, bool changes_rail);
