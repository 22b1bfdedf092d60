/* A set of flows over numbered links: what routing produces, and what pricing and the solvers consume. */
#pragma once

#include "sim/base/memory.h"

#include <math.h>

/* `copies` equal transfers along one path. */
typedef struct {
    double bytes; /* of each copy */
    double start_s;
    double limit_Bps;         /* the most that each copy can go at; INFINITY for no limit of its own */
    uint32_t copies;          /* 0 for a load that only sums up other flows, and that solvers skip */
    uint32_t first_hop, hops; /* its links, in `FlowSet.links` */
} Flow;

/* A zeroed set is empty. */
typedef struct {
    LIST(Flow) flows;
    LIST(uint32_t) links;
} FlowSet;

/* Starts a flow, to which `flows_add_hop` then adds links. The pointer holds until the next flow is begun. */
static inline Flow *flows_begin(FlowSet *set, double bytes) {
    LIST_PUSH(set->flows,
              (Flow){.bytes = bytes, .limit_Bps = INFINITY, .copies = 1, .first_hop = (uint32_t)set->links.count});
    return &set->flows.items[set->flows.count - 1];
}

static inline void flows_add_hop(FlowSet *set, uint32_t link) {
    LIST_PUSH(set->links, link);
    set->flows.items[set->flows.count - 1].hops++;
}

static inline const uint32_t *flows_path(const FlowSet *set, const Flow *flow) {
    return flow->hops ? set->links.items + flow->first_hop : NULL;
}

static inline void flows_clear(FlowSet *set) {
    set->flows.count = set->links.count = 0;
}

static inline void flows_destroy(FlowSet *set) {
    free(set->flows.items);
    free(set->links.items);
}
