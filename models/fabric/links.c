/* The numbering, names and capacities of links. links_health.c keeps the capacities current. */
#include "models/fabric/links.h"

const char *const link_kind_names[LINK_KINDS] = {
    "nvlink",       "rack_nvlink", "gpu_ports", "leaf_uplinks", "pod_uplinks",
    "tray_storage", "storage",     "port",      "uplink",       "spine_uplink",
};

void links_declare_parts(Pool *pool, const Wiring *wiring) {
    const Platform *platform = pool->platform;
    pool_declare_parts(pool, PART_NVLINK, PART_GPU, platform->nvlinks_per_gpu);
    pool_declare_parts(pool, PART_PORT, PART_GPU, wiring->spec.planes);
    pool_declare_parts(pool, PART_NVSWITCH,
                       platform->domain_gpus < platform_rack_gpus(platform) ? PART_TRAY : PART_RACK,
                       platform->nvswitches);
    pool_declare_parts(pool, PART_NVSWITCH_UPLINK, PART_NVSWITCH, wiring->nvswitch_uplinks);
    pool_declare_parts(pool, PART_PLANE, PART_SITE, pool_racks(pool) ? wiring->spec.planes : 0);
    pool_declare_parts(pool, PART_LEAF, PART_PLANE, wiring->leaves);
    pool_declare_parts(pool, PART_UPLINK, PART_LEAF, wiring->leaf_uplinks);
    pool_declare_parts(pool, PART_SPINE, PART_PLANE, wiring->pods * wiring->pod_spines);
    pool_declare_parts(pool, PART_SPINE_UPLINK, PART_SPINE, wiring->spine_uplinks);
    pool_declare_parts(pool, PART_CORE, PART_PLANE, wiring->cores);
}

static double *filled(size_t count, double value) {
    double *values = NEW(double, count);
    for (size_t i = 0; i < count; i++)
        values[i] = value;
    return values;
}

Links *links_create(const Pool *pool, const Wiring *wiring, const Conditions *conditions, uint64_t seed) {
    const FabricSpec *spec = &wiring->spec;
    const uint32_t pinned = spec->routing == ROUTING_ECMP, pod_uplinks = wiring->pod_spines * wiring->spine_uplinks;
    const struct {
        uint32_t count;
        double rate_Bps;
    } kinds[LINK_KINDS] = {
        [LINK_NVLINK] = {pool_gpus(pool), pool->platform->nvlink_Bps},
        [LINK_RACK] = {platform_joins_racks(pool->platform) ? pool_racks(pool) : 0, wiring->rack_nvlink_Bps},
        [LINK_NIC] = {pool_gpus(pool), wiring->port_Bps * spec->planes},
        [LINK_LEAF] = {wiring->leaves, wiring->port_Bps * (spec->planes * wiring->leaf_uplinks)},
        [LINK_POD] = {wiring->pods, wiring->port_Bps * (spec->planes * pod_uplinks)},
        [LINK_TRAY_STORAGE] = {pool->parts[PART_TRAY].count, spec->storage.tray_Bps},
        [LINK_STORAGE] = {1, spec->storage.bandwidth_Bps},
        [LINK_PORT] = {pinned * pool->parts[PART_PORT].count},
        [LINK_UPLINK] = {pinned * pool->parts[PART_UPLINK].count},
        [LINK_SPINE_UPLINK] = {pinned * pool->parts[PART_SPINE_UPLINK].count},
    };
    Links *links = NEW(Links, 1);
    *links = (Links){.pool = pool,
                     .wiring = wiring,
                     .conditions = conditions,
                     .seed = seed,
                     .leaf_cables = filled(spec->planes * wiring->leaves, wiring->leaf_uplinks),
                     .pod_cables = filled(spec->planes * wiring->pods, pod_uplinks)};
    for (LinkKind kind = 0; kind < LINK_KINDS; kind++)
        links->first[kind + 1] = links->first[kind] + 2 * kinds[kind].count;
    links->pooled_Bps = NEW(double, links->first[LINK_PORT] / 2);
    for (LinkKind kind = 0; kind < LINK_PORT; kind++)
        for (uint32_t i = 0; i < kinds[kind].count; i++)
            links->pooled_Bps[links->first[kind] / 2 + i] = kinds[kind].rate_Bps;
    return links;
}

void links_destroy(Links *links) {
    free(links->pooled_Bps);
    free(links->leaf_cables);
    free(links->pod_cables);
    free(links);
}

LinkKind links_kind(const Links *links, LinkId link) {
    LinkKind kind = 0;
    while (link.index >= links->first[kind + 1])
        kind++;
    return kind;
}

uint32_t links_number(const Links *links, LinkId link) {
    return (link.index - links->first[links_kind(links, link)]) / 2;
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
        return label_format("plane*/leaf%u/uplink*", number);
    case LINK_POD:
        return label_format("plane*/spine[%u-%u]/uplink*", number * spines, (number + 1) * spines - 1);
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
    if (link.index < links->first[LINK_PORT])
        return links->pooled_Bps[link.index / 2];
    const Wiring *wiring = links->wiring;
    const LinkKind kind = links_kind(links, link);
    const uint32_t number = links_number(links, link);
    if (!links->damaged)
        return wiring->port_Bps;
    if (kind == LINK_PORT)
        return wiring->port_Bps *
               links_port_health(links, (GpuId){number / wiring->spec.planes}, number % wiring->spec.planes);
    const uint32_t each = kind == LINK_UPLINK ? wiring->leaf_uplinks : wiring->spine_uplinks;
    const uint32_t switches = kind == LINK_UPLINK ? wiring->leaves : wiring->pods * wiring->pod_spines;
    return wiring->port_Bps * (kind == LINK_UPLINK ? links_uplink_health : links_spine_uplink_health)(
                                  links, number / each / switches, number / each % switches, number % each);
}

double links_usable_share(const Links *links, LinkId link) {
    const LinkKind kind = links_kind(links, link);
    return kind == LINK_LEAF || kind == LINK_POD || kind >= LINK_UPLINK ? links->wiring->congested_share : 1;
}
