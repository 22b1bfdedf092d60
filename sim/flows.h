/* A set of flows over numbered links: what routing produces, and what pricing and the solvers consume. */
#pragma once

#include "sim/memory.h"

typedef struct {
    double bytes;
    uint32_t first_hop, hops; /* its links, in `FlowSet.links` */
} Flow;

/* A zeroed set is empty. */
typedef struct {
    LIST(Flow) flows;
    LIST(uint32_t) links;
} FlowSet;

/* Starts a flow, to which `flows_add_hop` then adds links. */
static inline void flows_begin(FlowSet *set, double bytes) {
    LIST_PUSH(set->flows, (Flow){.bytes = bytes, .first_hop = (uint32_t)set->links.count});
}

static inline void flows_add_hop(FlowSet *set, uint32_t link) {
    LIST_PUSH(set->links, link);
    set->flows.items[set->flows.count - 1].hops++;
}

static inline void flows_clear(FlowSet *set) {
    set->flows.count = set->links.count = 0;
}

static inline void flows_destroy(FlowSet *set) {
    free(set->flows.items);
    free(set->links.items);
}
