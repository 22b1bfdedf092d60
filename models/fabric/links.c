#include "models/fabric/links.h"

Links *links_create(const Pool *pool, const Wiring *wiring) {
    const uint32_t counts[LINK_KINDS] = {
        [LINK_NVLINK] = pool_gpus(pool),
        [LINK_NIC] = pool_gpus(pool),
        [LINK_LEAF] = wiring->leaves,
        [LINK_POD] = wiring->pods,
    };
    Links *links = NEW(Links, 1);
    *links = (Links){.pool = pool, .wiring = wiring};
    for (size_t kind = 0; kind < LINK_KINDS; kind++)
        links->first[kind + 1] = links->first[kind] + 2 * counts[kind];
    return links;
}

void links_destroy(Links *links) {
    free(links);
}

double links_capacity_Bps(const Links *links, LinkId link) {
    const Wiring *wiring = links->wiring;
    if (links_is_nvlink(links, link))
        return links->pool->platform->nvlink_Bps;
    if (link.index < links->first[LINK_LEAF])
        return wiring->spec.gpu_bandwidth_Bps;
    if (link.index < links->first[LINK_POD])
        return wiring->spec.gpu_bandwidth_Bps * wiring->leaf_uplinks;
    return wiring->spec.gpu_bandwidth_Bps * wiring->pod_spines * wiring->spine_uplinks;
}
