/* Groups of traffic on the fabric of a trial's first pool. */
#pragma once

#include "models/fabric/benchmark.h"
#include "sim/engine/random.h"
#include "tests/support/trial.h"

/* `count` GPUs from `first`, `stride` apart, as one communicator in phase 0. */
GroupId network_add(Traffic *traffic, TenantId tenant, Transfer transfer, GpuRange gpus, uint32_t stride);
/* `count` different GPUs of the `limit` that there are. */
void network_shuffle(RandomStream *stream, GpuId *gpus, uint32_t count, uint32_t limit);

/* One row of the nccl-tests table, on the first `count` GPUs at `per_domain` from each domain, in the state at 0 s. */
typedef struct {
    CollectiveOp op;
    Algorithm algorithm;
    uint32_t count, per_domain;
} Collective;

/* False if the hardware lacks the algorithm. */
bool network_prepare(Trial *trial, Collective collective, Benchmark *benchmark);
/* The flows of an ECMP permutation: one plane, 64 hosts and 64 uplinks on each leaf, 50 GB/s everywhere.
 * Returns the capacities, for the caller to free. */
double *network_permutation(uint32_t hosts, FlowSet *set);
