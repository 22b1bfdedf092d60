#include "models/fabric/routing.h"

static void hop(const Links *links, LinkKind kind, uint32_t index, LinkDirection direction, FlowSet *flows) {
    flows_add_hop(flows, links_id(links, kind, index, direction).index);
}

/* Up from one part and down to another, unless they are the same. */
static void cross(const Links *links, LinkKind kind, uint32_t from, uint32_t to, FlowSet *flows) {
    if (from == to)
        return;
    hop(links, kind, from, LINK_UP, flows);
    hop(links, kind, to, LINK_DOWN, flows);
}

void routing_send(const Links *links, GpuId from, GpuId to, double bytes, FlowSet *flows) {
    flows_begin(flows, bytes);
    if (pool_domain_of(links->pool, from) == pool_domain_of(links->pool, to)) {
        cross(links, LINK_NVLINK, from.index, to.index, flows);
        return;
    }
    const uint32_t from_leaf = wiring_leaf_of(links->wiring, from), to_leaf = wiring_leaf_of(links->wiring, to);
    cross(links, LINK_NIC, from.index, to.index, flows);
    cross(links, LINK_LEAF, from_leaf, to_leaf, flows);
    cross(links, LINK_POD, wiring_pod_of(links->wiring, from_leaf), wiring_pod_of(links->wiring, to_leaf), flows);
}
