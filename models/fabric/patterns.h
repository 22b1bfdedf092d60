/* The flows that a group of GPUs puts on the links during a collective.
 *
 * A collective is one steady phase, not its many rounds. Between islands it is striped as NCCL's channels are: each
 * channel leaves through another GPU's port, so that all ports carry an equal part and stay on their rails.
 *
 * Checked: bytes against their closed forms, in tests/models/fabric/collective_test.c. */
#pragma once

#include "models/fabric/routing.h"

/* The comment on each pattern says what a transfer's `bytes` measures. */
typedef enum {
    PATTERN_RING,       /* on every edge, in one pass: a gather, a scatter, a broadcast or a reduce */
    PATTERN_RING_TWICE, /* on every edge, in each of an all-reduce's two passes */
    PATTERN_TREE,       /* the buffer: a chain in each island, and a double binary tree between them */
    PATTERN_NVLS,       /* the buffer: summed in the NVLink switches, and by that tree between islands */
    PATTERN_COLLNET,    /* the buffer: summed in each island, and then in the scale-out switches */
    PATTERN_SEND,       /* from the first GPU to the second */
    PATTERN_SHIFT,      /* from each GPU to the next */
    PATTERN_ALL_TO_ALL, /* from each GPU to each other */
    PATTERN_EXPERTS,    /* one copy of a GPU's tokens, which go to their experts or come back */
    PATTERN_STORE,      /* from each GPU to storage */
} Pattern;

/* Which edges a ring has, if its GPUs stand in several buildings. */
typedef enum {
    THROUGH_BUILDINGS,
    WITHIN_BUILDINGS,  /* a ring for each building */
    BETWEEN_BUILDINGS, /* one ring with a building for a rank. Its `bytes` are the buffer */
} BuildingScope;

typedef struct {
    Pattern pattern;
    double bytes;
    uint32_t top_k, expert_groups, top_k_groups; /* for PATTERN_EXPERTS; the two counts of groups may be 0 */
    bool within_islands;                         /* leave out the tree between the islands */
    GpuRange arc;                                /* if its count is not 0, only this run of a ring's islands sends */
    BuildingScope buildings;
    double fibre_saving; /* the share of the bytes that stay off the long links; see building_rings.h */
} Transfer;

/* How far apart the GPUs are, which sets the latency. */
typedef struct {
    uint32_t ranks, islands;
    uint32_t widest;    /* the most ranks in one island */
    uint32_t rack_hops; /* NVLink steps between racks on a walk through all the ranks */
    /* Of the steps from each island to the next, and from the last to the first: how many climb to a spine, and how
     * many of those go on to a core, and to another building. */
    uint32_t spine_hops, core_hops, building_hops;
} Spread;

/* Appends the transfer's flows to the router's, and returns how far apart the GPUs are. */
Spread patterns_emit(const Router *router, const Transfer *transfer, const GpuId *gpus, uint32_t count);
/* At least as many flows as a solver would be given, found without listing them. */
double patterns_least_flows(const Transfer *transfer, uint32_t count);
