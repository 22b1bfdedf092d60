#include "models/fabric/parts.h"

/* How many parts of a kind the wiring has in each parent. */
static uint32_t wired_per_parent(const Pool *pool, const Wiring *wiring, PartKind kind) {
    switch (kind) {
    case PART_NVLINK:
        return pool->platform->nvlinks_per_gpu;
    case PART_NVSWITCH:
        return pool->platform->nvswitches;
    case PART_NVSWITCH_UPLINK:
        return wiring->nvswitch_uplinks;
    case PART_PORT:
        return wiring->spec.planes;
    case PART_PLANE:
        return wiring->racks ? wiring->spec.planes : 0;
    case PART_LEAF:
        return wiring->leaves;
    case PART_UPLINK:
        return wiring->leaf_uplinks;
    case PART_SPINE:
        return wiring->pods * wiring->pod_spines;
    case PART_SPINE_UPLINK:
        return wiring->spine_uplinks;
    case PART_CORE:
        return wiring->cores;
    case PART_FIBRE:
        return wiring->racks ? wiring->fibres : 0;
    case PART_LONG_LINK:
        return wiring->fibre_links;
    default:
        return pool->parts[kind].per_parent;
    }
}

void parts_declare(Pool *pool, const Wiring *wiring) {
    const bool switches_in_trays = pool->platform->domain_gpus < platform_rack_gpus(pool->platform);
    const PartKind parents[] = {
        [PART_NVLINK] = PART_GPU,
        [PART_NVSWITCH] = switches_in_trays ? PART_TRAY : PART_RACK,
        [PART_NVSWITCH_UPLINK] = PART_NVSWITCH,
        [PART_PORT] = PART_GPU,
        [PART_PLANE] = PART_SITE,
        [PART_LEAF] = PART_PLANE,
        [PART_UPLINK] = PART_LEAF,
        [PART_SPINE] = PART_PLANE,
        [PART_SPINE_UPLINK] = PART_SPINE,
        [PART_CORE] = PART_PLANE,
        [PART_FIBRE] = PART_SITE,
        [PART_LONG_LINK] = PART_FIBRE,
    };
    for (PartKind kind = 0; kind < PART_KINDS; kind++)
        if (part_is_fabric(kind))
            pool_declare_parts(pool, kind, parents[kind],
                               larger(pool->parts[kind].per_parent, wired_per_parent(pool, wiring, kind)));
}

bool parts_wired(const Pool *pool, const Wiring *wiring, PartKind kind, uint32_t index) {
    const PartFamily *family = &pool->parts[kind];
    if (kind == PART_RACK)
        return wiring_serves(wiring, index);
    if (kind == PART_LONG_LINK)
        return parts_wired(pool, wiring, PART_FIBRE, index / family->per_parent) &&
               index % family->per_parent < wiring->topology.fibres[index / family->per_parent].links;
    return index % family->per_parent < wired_per_parent(pool, wiring, kind) &&
           (family->parent == PART_SITE || parts_wired(pool, wiring, family->parent, index / family->per_parent));
}

uint32_t parts_index_of(const Pool *pool, const Wiring *wiring, PartKind kind, uint32_t number) {
    if (kind == PART_RACK && number >= wiring->racks)
        return NO_INDEX;
    if (pool->parts[kind].parent == PART_SITE)
        return kind == PART_RACK && wiring->rack_in_slot ? wiring->rack_in_slot[number] : number;
    const uint32_t each = wired_per_parent(pool, wiring, kind);
    const uint32_t parent = parts_index_of(pool, wiring, pool->parts[kind].parent, number / each);
    return parent == NO_INDEX ? NO_INDEX : parts_child(pool, kind, parent, number % each);
}

uint32_t parts_number_of(const Pool *pool, const Wiring *wiring, PartKind kind, uint32_t index) {
    const PartFamily *family = &pool->parts[kind];
    if (family->parent == PART_SITE)
        return kind == PART_RACK && wiring->slot_of_rack ? wiring->slot_of_rack[index] : index;
    return parts_number_of(pool, wiring, family->parent, index / family->per_parent) *
               wired_per_parent(pool, wiring, kind) +
           index % family->per_parent;
}
