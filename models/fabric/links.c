/* The numbering, names and capacities of links. links_health.c keeps the capacities current. */
#include "models/fabric/links.h"

#include "models/cluster/site_names.h"

const char *const link_kind_names[LINK_KINDS] = {
    [LINK_NVLINK] = "nvlink",
    [LINK_RACK] = "rack_nvlink",
    [LINK_NIC] = "gpu_ports",
    [LINK_LEAF] = "leaf_uplinks",
    [LINK_POD] = "pod_uplinks",
    [LINK_BUILDING] = "building_links",
    [LINK_TRAY_STORAGE] = "tray_storage",
    [LINK_STORAGE] = "storage",
    [LINK_PORT] = "port",
    [LINK_UPLINK] = "uplink",
    [LINK_SPINE_UPLINK] = "spine_uplink",
};

const LinkTraits link_traits[LINK_KINDS] = {
    [LINK_NVLINK] = {.pooled_as = LINK_NVLINK, .is_nvlink = true},
    [LINK_RACK] = {.pooled_as = LINK_RACK, .is_nvlink = true},
    [LINK_NIC] = {.pooled_as = LINK_NIC, .has_cables = true},
    [LINK_LEAF] = {.pooled_as = LINK_LEAF, .has_cables = true, .joins_switches = true},
    [LINK_POD] = {.pooled_as = LINK_POD, .has_cables = true, .joins_switches = true},
    [LINK_BUILDING] = {.pooled_as = LINK_BUILDING, .joins_switches = true},
    [LINK_TRAY_STORAGE] = {.pooled_as = LINK_TRAY_STORAGE},
    [LINK_STORAGE] = {.pooled_as = LINK_STORAGE},
    [LINK_PORT] = {.pooled_as = LINK_NIC},
    [LINK_UPLINK] = {.pooled_as = LINK_LEAF, .joins_switches = true},
    [LINK_SPINE_UPLINK] = {.pooled_as = LINK_POD, .joins_switches = true},
};

static double *filled(size_t count, double value) {
    double *values = NEW(double, count);
    for (size_t i = 0; i < count; i++)
        values[i] = value;
    return values;
}

static void free_capacities(const Links *links) {
    free(links->pooled_Bps);
    free(links->is_damaged);
    free(links->leaf_cables);
    free(links->leaf_health);
    free(links->pod_cables);
    free(links->spine_cables);
    for (uint32_t fibre = 0; fibre < links->fibre_count; fibre++)
        free(links->fibres[fibre].link_health);
    free(links->fibres);
}

/* In perfect health. A kind never has fewer links than before, so that those which go keep what they have carried. */
static void lay_out(Links *links) {
    const Pool *pool = links->pool;
    const Wiring *wiring = links->wiring;
    const FabricSpec *spec = &wiring->spec;
    const uint32_t pinned = spec->routing == ROUTING_ECMP;
    const uint32_t pod_uplinks = wiring->pod_spines * wiring->spine_uplinks;
    const uint32_t rack_gpus = platform_rack_gpus(pool->platform);
    const struct {
        uint32_t count, per_rack;
        double rate_Bps;
    } kinds[LINK_KINDS] = {
        [LINK_NVLINK] = {.per_rack = rack_gpus, .rate_Bps = pool->platform->nvlink_Bps},
        [LINK_RACK] = {.per_rack = platform_joins_racks(pool->platform), .rate_Bps = wiring->rack_nvlink_Bps},
        [LINK_NIC] = {.per_rack = rack_gpus, .rate_Bps = wiring->port_Bps * spec->planes},
        [LINK_LEAF] = {.count = wiring->leaves, .rate_Bps = wiring->port_Bps * (spec->planes * wiring->leaf_uplinks)},
        [LINK_POD] = {.count = wiring->pods, .rate_Bps = wiring->port_Bps * (spec->planes * pod_uplinks)},
        [LINK_BUILDING] = {.count = wiring->buildings > 1 ? wiring->buildings : 0},
        [LINK_TRAY_STORAGE] = {.per_rack = wiring->rack_trays, .rate_Bps = spec->storage.tray_Bps},
        [LINK_STORAGE] = {.count = 1, .rate_Bps = spec->storage.bandwidth_Bps},
        [LINK_PORT] = {.count = pinned * pool->parts[PART_PORT].count},
        [LINK_UPLINK] = {.count = pinned * pool->parts[PART_UPLINK].count},
        [LINK_SPINE_UPLINK] = {.count = pinned * pool->parts[PART_SPINE_UPLINK].count},
    };
    const Links before = *links;
    for (LinkKind kind = 0; kind < LINK_KINDS; kind++) {
        const uint32_t count = kinds[kind].count + kinds[kind].per_rack * pool_racks(pool);
        links->first[kind + 1] = links->first[kind] + larger(2 * count, before.first[kind + 1] - before.first[kind]);
        links->first_key[kind + 1] =
            links->first_key[kind] + 2 * (kinds[kind].count + kinds[kind].per_rack * wiring->racks);
    }
    links->leaf_cables = filled(spec->planes * wiring->leaves, wiring->leaf_uplinks);
    links->leaf_health = filled(wiring->leaves * spec->planes, 1);
    links->pod_cables = filled(spec->planes * wiring->pods, pod_uplinks);
    links->spine_cables = filled(spec->planes * wiring->pods * wiring->pod_spines, wiring->spine_uplinks);
    links->fibre_count = wiring->fibres;
    links->fibres = NEW(FibreState, wiring->fibres);
    for (uint32_t fibre = 0; fibre < wiring->fibres; fibre++)
        links->fibres[fibre].link_health = filled(wiring->topology.fibres[fibre].links, 1);
    links->pooled_Bps = NEW(double, links->first[LINK_PORT] / 2);
    links->is_damaged = NEW(bool, links->first[LINK_PORT] / 2);
    for (LinkKind kind = 0; kind < LINK_KINDS; kind++)
        if (link_kind_is_pooled(kind))
            for (uint32_t pair = links->first[kind] / 2; pair < links->first[kind + 1] / 2; pair++)
                links->pooled_Bps[pair] = kinds[kind].rate_Bps;
}

Links *links_create(const Pool *pool, const Wiring *wiring, const Conditions *conditions, uint64_t seed) {
    Links *links = NEW(Links, 1);
    *links = (Links){.pool = pool, .wiring = wiring, .conditions = conditions, .seed = seed};
    lay_out(links);
    links_follow_topology(links);
    return links;
}

void links_destroy(Links *links) {
    free_capacities(links);
    free(links);
}

void links_rewire(Links *links) {
    free_capacities(links);
    lay_out(links);
    links_follow_topology(links);
    links_follow_all(links);
}

LinkKind links_kind(const Links *links, LinkId link) {
    LinkKind kind = links_is_cable(links, link) ? LINK_PORT : 0;
    while (link.index >= links->first[kind + 1])
        kind++;
    return kind;
}

uint32_t links_number(const Links *links, LinkId link) {
    return (link.index - links->first[links_kind(links, link)]) / 2;
}

uint32_t links_key(const Links *links, LinkId pooled) {
    const LinkKind kind = links_kind(links, pooled);
    const uint32_t number = links_number(links, pooled);
    const uint32_t position = kind == LINK_NIC ? wiring_gpu_position(links->wiring, (GpuId){.index = number}) : number;
    return links->first_key[kind] + 2 * position + pooled.index % 2;
}

static Label name_fibres(const Links *links, uint32_t building) {
    const Wiring *wiring = links->wiring;
    Label numbers = {.text = {0}};
    for (uint32_t fibre = 0; fibre < wiring->fibres; fibre++) {
        const uint32_t *ends = wiring->topology.fibres[fibre].buildings;
        if (ends[0] == building || ends[1] == building)
            numbers = label_format("%s%s%u", numbers.text, *numbers.text ? "," : "", fibre);
    }
    return label_format("fibre[%s]", numbers.text);
}

Label links_name(const Links *links, LinkId link) {
    const Pool *pool = links->pool;
    const uint32_t number = links_number(links, link), spines = links->wiring->pod_spines;
    switch (links_kind(links, link)) {
    case LINK_NVLINK:
        return label_format("%s/nvlink*", pool_part_name(pool, PART_GPU, number).text);
    case LINK_RACK:
        return label_format("%s/nvswitch*/uplink*", pool_part_name(pool, PART_RACK, number).text);
    case LINK_NIC:
        return label_format("%s/port*", pool_part_name(pool, PART_GPU, number).text);
    case LINK_LEAF:
        return site_names_of_uplinks(pool, PART_LEAF, number, 1);
    case LINK_POD:
        return site_names_of_uplinks(pool, PART_SPINE, number * spines, spines);
    case LINK_BUILDING:
        return name_fibres(links, number);
    case LINK_TRAY_STORAGE:
        return label_format("%s storage", pool_part_name(pool, PART_TRAY, number).text);
    case LINK_PORT:
        return pool_part_name(pool, PART_PORT, number);
    case LINK_UPLINK:
        return pool_part_name(pool, PART_UPLINK, number);
    case LINK_SPINE_UPLINK:
        return pool_part_name(pool, PART_SPINE_UPLINK, number);
    default:
        return label_format("storage");
    }
}

double links_capacity_Bps(const Links *links, LinkId link) {
    if (!links_is_cable(links, link))
        return links->pooled_Bps[link.index / 2];
    const Wiring *wiring = links->wiring;
    if (!links->damaged)
        return wiring->port_Bps;
    const LinkKind kind = links_kind(links, link);
    const uint32_t number = (link.index - links->first[kind]) / 2;
    const PartFamily *parts = links->pool->parts;
    const uint32_t planes = parts[PART_PORT].per_parent;
    if (kind == LINK_PORT && !links_is_damaged(links, LINK_NIC, number / planes))
        return wiring->port_Bps;
    if (kind == LINK_PORT)
        return wiring->port_Bps * links_port_health(links, (GpuId){.index = number / planes}, number % planes);
    const uint32_t each = parts[kind == LINK_UPLINK ? PART_UPLINK : PART_SPINE_UPLINK].per_parent;
    const uint32_t switches = parts[kind == LINK_UPLINK ? PART_LEAF : PART_SPINE].per_parent;
    const uint32_t plane = number / each / switches;
    const uint32_t owner = number / each % switches;
    if (kind == LINK_UPLINK)
        return wiring->port_Bps * links_uplink_health(links, plane, owner, number % each);
    return wiring->port_Bps * links_spine_uplink_health(links, plane, owner, number % each);
}

double links_usable_share(const Links *links, LinkId link) {
    const LinkKind kind = links_kind(links, link);
    return link_traits[kind].joins_switches ? links->wiring->congested_share : 1;
}
