#include "models/fabric/incast.h"

uint32_t incast_senders(Pattern pattern, uint32_t islands, uint32_t outside) {
    if (pattern == PATTERN_ALL_TO_ALL)
        return outside;
    return pattern == PATTERN_EXPERTS && islands ? islands - 1 : 1;
}

static int compare_gpus(const void *first, const void *second) {
    const GpuId *a = first, *b = second;
    return (a->index > b->index) - (a->index < b->index);
}

/* For each member in the order of `by_index`, the bytes that come in by its ports. The caller frees them. */
static double *count_received(const Communicator *communicator, size_t first_flow) {
    const Links *links = communicator->router->links;
    const FlowSet *set = communicator->router->flows;
    double *bytes = NEW(double, communicator->count);
    for (const Flow *flow = set->flows.items + first_flow; flow < set->flows.items + set->flows.count; flow++)
        for (uint32_t hop = 0; hop < flow->hops; hop++) {
            const LinkId link = {.index = flows_path(set, flow)[hop]};
            if (link.index % 2 != LINK_DOWN || links_kind(links, link) != LINK_NIC)
                continue;
            const GpuId *member = bsearch(&(GpuId){.index = links_number(links, link)}, communicator->by_index,
                                          communicator->count, sizeof(GpuId), compare_gpus);
            if (member)
                bytes[member - communicator->by_index] += flow->bytes;
        }
    return bytes;
}

/* INFINITY if none of its leaves overflows. */
static double intake_Bps(const Links *links, GpuId gpu, uint32_t senders) {
    double ports = 0, lost = 0;
    for (uint32_t plane = 0; plane < links->wiring->spec.planes; plane++) {
        const uint32_t leaf = parts_child(links->pool, PART_LEAF, plane, wiring_leaf_of(links->wiring, gpu));
        const double least = conditions_congestion(links->conditions, CONDITION_INCAST, PART_LEAF, leaf);
        const double port = links_port_health(links, gpu, plane);
        ports += port;
        lost += port * (1 - least) * (1 - 1.0 / senders);
    }
    return lost > 0 ? (ports - lost) * links->wiring->port_Bps : INFINITY;
}

void incast_limit(const Communicator *communicator, Pattern pattern, size_t first_flow) {
    const Links *links = communicator->router->links;
    if (!links->damaged || communicator->islands < 2 ||
        incast_senders(pattern, communicator->islands, communicator->count) < 2 ||
        !conditions_any_congestion(links->conditions))
        return;
    double *bytes = count_received(communicator, first_flow);
    for (uint32_t island = 0; island < communicator->islands; island++) {
        const uint32_t senders = incast_senders(pattern, communicator->islands,
                                                communicator->count - communicator_size(communicator, island));
        for (uint32_t member = communicator->starts[island]; member < communicator->starts[island + 1]; member++) {
            const double limit_Bps = intake_Bps(links, communicator->by_index[member], senders);
            if (bytes[member] > 0 && isfinite(limit_Bps))
                flows_begin(communicator->router->flows, bytes[member])->limit_Bps = limit_Bps;
        }
    }
    free(bytes);
}
