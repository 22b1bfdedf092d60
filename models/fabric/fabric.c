#include "models/fabric/fabric.h"

Fabric fabric_design(const Fabric *fabric) {
    return (Fabric){.wiring = fabric->wiring,
                    .tuning = fabric->tuning,
                    .pluggable = fabric->pluggable,
                    .switch_optics = fabric->switch_optics,
                    .nvlink_optics = fabric->nvlink_optics,
                    .long_optics = fabric->long_optics,
                    .solver = fabric->solver};
}

static void create_link_tables(Fabric *fabric) {
    fabric->damaged = NEW(bool, fabric->wiring.leaves + fabric->wiring.pods);
    fabric->touched = worklist_create(fabric->links->first[LINK_PORT]);
}

static Fabric *assemble(const Fabric *design, const Pool *pool, const Conditions *conditions, uint64_t seed) {
    Fabric *fabric = NEW(Fabric, 1);
    *fabric = fabric_design(design);
    fabric->links = links_create(pool, &fabric->wiring, conditions, seed);
    fabric->traffic = traffic_create(fabric->links, fabric->solver);
    create_link_tables(fabric);
    return fabric;
}

Fabric *fabric_create(Document *document, Catalog *catalog, const Cluster *cluster, Pool *pool, cJSON *section,
                      uint64_t seed, Solver *solver) {
    Fabric design = {.solver = solver};
    if (!wiring_read(document, catalog, cluster, pool, section, &design.wiring))
        return NULL;
    const FabricSpec *spec = &design.wiring.spec;
    if (spec->in_network_reduction && spec->kind != NETWORK_INFINIBAND) {
        document_reject(document, json_get(section, "in_network_reduction"),
                        "only InfiniBand switches can reduce, and this fabric is %s\nremove this key, or set "
                        "\"kind\" to \"infiniband\"",
                        network_kind_names[spec->kind]);
        return NULL;
    }
    design.tuning = (CollectiveTuning){
        .nvlink = catalog_follow(catalog, pool->platform_entry, "nvlink", &nvlink_kind),
        .network = catalog_use(catalog, &network_kind, network_kind_names[spec->kind], NULL)->spec,
        .library = catalog_use(catalog, &library_kind, "nccl", NULL)->spec,
        .rack_hop_s = spec->nvlink_latency_s,
        .pod_hop_s = spec->pod_distance_m * FIBRE_S_M,
        .building_hop_s = spec->campus.latency_s,
        .in_network_reduction = spec->in_network_reduction,
    };
    if (!design.tuning.nvlink)
        return NULL;
    design.wiring.congested_share = design.tuning.network->congested_share;
    design.pluggable = catalog_use(catalog, &optics_kind, optics_names[OPTICS_PLUGGABLE], NULL)->spec;
    design.switch_optics = catalog_use(catalog, &optics_kind, optics_names[spec->optics], NULL)->spec;
    if (platform_joins_racks(pool->platform))
        design.nvlink_optics = catalog_use(catalog, &optics_kind, NVLINK_OPTICS, NULL)->spec;
    if (design.wiring.buildings > 1) {
        const CatalogEntry *optics =
            catalog_use(catalog, &optics_kind, spec->campus.optics, json_find(section, "between_buildings.optics"));
        if (!optics)
            return NULL;
        design.long_optics = optics->spec;
    }
    parts_declare(pool, &design.wiring);
    return assemble(&design, pool, pool->conditions, seed);
}

Fabric *fabric_create_ideal(const Fabric *fabric) {
    return assemble(fabric, fabric->links->pool, NULL, fabric->links->seed);
}

Fabric *fabric_create_collision_free(const Fabric *fabric) {
    Fabric design = *fabric;
    design.wiring.spec.routing = ROUTING_ADAPTIVE;
    return fabric_create_ideal(&design);
}

Fabric *fabric_create_recabling(const Fabric *fabric) {
    Fabric design = *fabric;
    REQUIRE(fabric->recabling_share < 1);
    design.wiring.port_Bps *= 1 - fabric->recabling_share;
    return fabric_create_ideal(&design);
}

void fabric_rewire(Fabric *fabric, const Fabric *design) {
    const Links before = *fabric->links;
    fabric->wiring = design->wiring;
    fabric->tuning = design->tuning;
    fabric->switch_optics = design->switch_optics;
    fabric->long_optics = design->long_optics;
    links_rewire(fabric->links);
    free(fabric->damaged);
    worklist_destroy(&fabric->touched);
    create_link_tables(fabric);
    for (uint32_t leaf = 0; leaf < fabric->wiring.leaves; leaf++)
        fabric->damaged[leaf] = links_is_damaged(fabric->links, LINK_LEAF, leaf);
    for (uint32_t pod = 0; pod < fabric->wiring.pods; pod++)
        fabric->damaged[fabric->wiring.leaves + pod] = links_is_damaged(fabric->links, LINK_POD, pod);
    traffic_rewire(fabric->traffic, &before);
    traffic_settle(fabric->traffic);
}

void fabric_destroy(Fabric *fabric) {
    if (!fabric)
        return;
    traffic_destroy(fabric->traffic);
    links_destroy(fabric->links);
    worklist_destroy(&fabric->touched);
    free(fabric->touched_gpus.items);
    free(fabric->severed.items);
    free(fabric->damaged);
    free(fabric);
}

static bool is_nvlink_part(PartKind kind) {
    return kind == PART_NVLINK || kind == PART_NVSWITCH || kind == PART_NVSWITCH_UPLINK;
}

/* With adaptive routing: whether the change of a pooled link can alter a flow's own limit, or how it is sprayed.
 * Keeps `damaged` up to date. */
static bool limits_flows(Fabric *fabric, LinkKind kind, uint32_t number) {
    if (kind != LINK_LEAF && kind != LINK_POD)
        return kind == LINK_NIC;
    bool *damaged = &fabric->damaged[kind == LINK_POD ? fabric->wiring.leaves + number : number];
    const bool was_damaged = *damaged;
    *damaged = links_is_damaged(fabric->links, kind, number);
    return was_damaged || *damaged;
}

static void tell_traffic(Fabric *fabric, LinkId link, const HealthChange *change) {
    const Links *links = fabric->links;
    const LinkKind kind = links_kind(links, link);
    const bool is_pinned = fabric->wiring.spec.routing == ROUTING_ECMP && link_traits[kind].has_cables;
    const bool reroutes = !is_pinned && limits_flows(fabric, kind, links_number(links, link));
    for (LinkId way = link; way.index < link.index + LINK_DIRECTIONS; way.index++)
        if (is_pinned)
            traffic_note_cables(fabric->traffic, way, change);
        else if (reroutes)
            traffic_note_link(fabric->traffic, way);
        else
            traffic_note_capacity(fabric->traffic, way);
}

static void follow_link(Fabric *fabric, LinkId link, const HealthChange *change) {
    const Links *links = fabric->links;
    const LinkKind kind = links_kind(links, link);
    const uint32_t rails = fabric->wiring.rails, number = links_number(links, link);
    tell_traffic(fabric, link, change);
    for (LinkId way = link; way.index < link.index + LINK_DIRECTIONS; way.index++) {
        if (is_nvlink_part(change->kind) && change->after == 0 &&
            (change->kind != PART_NVSWITCH_UPLINK ||
             parts_wired(links->pool, &fabric->wiring, change->kind, change->index)))
            LIST_PUSH(fabric->severed, (Severed){.kind = change->kind, .index = change->index, .link = way});
    }
    /* With relays, a GPU depends on the ports of its whole tray. */
    const GpuRange gpus = kind == LINK_NIC && wiring_relays(&fabric->wiring)
                              ? (GpuRange){.first = number / rails * rails, .count = rails}
                              : (GpuRange){.first = number, .count = 1};
    for (uint32_t i = 0; i < gpus.count && (kind == LINK_NVLINK || kind == LINK_NIC); i++)
        LIST_PUSH(fabric->touched_gpus, (GpuId){.index = gpus.first + i});
}

void fabric_settle(Fabric *fabric) {
    size_t count;
    const HealthChange *changes = conditions_changes(fabric->links->conditions, &count);
    fabric->touched_gpus.count = fabric->severed.count = 0;
    for (size_t i = 0; i < count; i++) {
        links_follow(fabric->links, &changes[i], &fabric->touched);
        LIST_EACH (link, fabric->touched.pending)
            follow_link(fabric, (LinkId){.index = *link}, &changes[i]);
        worklist_clear(&fabric->touched);
    }
}

/* If one leaf serves each rail of the whole pool, a job may well need no uplinks. */
static bool is_connected(const Fabric *fabric, GpuId gpu) {
    const Links *links = fabric->links;
    return fabric->wiring.leaves <= fabric->wiring.rails
               ? links_capacity_Bps(links, links_id(links, LINK_NIC, gpu.index, LINK_UP)) > 0
               : routing_far_limit_Bps(links, gpu) > 0;
}

static bool reaches_every_plane(const Links *links, GpuId gpu) {
    const double *uplinks = links->leaf_cables + wiring_leaf_of(links->wiring, gpu);
    double ports[MOST_PLANES];
    links_port_healths(links, gpu, ports);
    for (uint32_t plane = 0; plane < links->wiring->spec.planes; plane++)
        if (ports[plane] == 0 || uplinks[plane * links->wiring->leaves] == 0)
            return false;
    return true;
}

Reach fabric_reach(const Fabric *fabric, GpuId gpu) {
    const Links *links = fabric->links;
    if (conditions_health(links->conditions, PART_GPU, gpu.index) == 0 ||
        links_capacity_Bps(links, links_id(links, LINK_NVLINK, gpu.index, LINK_UP)) == 0)
        return REACH_NONE;
    const GpuRange needed = wiring_relays(&fabric->wiring)
                                ? pool_gpus_in(links->pool, PART_TRAY, pool_tray_of(links->pool, gpu))
                                : (GpuRange){.first = gpu.index, .count = 1};
    for (uint32_t i = 0; i < needed.count; i++)
        if (!is_connected(fabric, (GpuId){.index = needed.first + i}))
            return REACH_DOMAIN;
    return !links->damaged || reaches_every_plane(links, gpu) ? REACH_EVERY_PLANE : REACH_ALL;
}

double fabric_cable_Bps(const Fabric *fabric, PartKind kind) {
    const Platform *platform = fabric->links->pool->platform;
    if (kind == PART_NVSWITCH_UPLINK)
        return fabric->wiring.rack_nvlink_Bps / platform->nvswitches / fabric->wiring.nvswitch_uplinks;
    return is_nvlink_part(kind) ? platform->nvlink_Bps / platform->nvlinks_per_gpu : fabric->wiring.port_Bps;
}

/* Go-back-N: a damaged packet is sent again with all that followed it in one round trip. */
double fabric_share_at_error_rate(const Fabric *fabric, PartKind kind, double bit_error_rate) {
    const CollectiveTuning *tuning = &fabric->tuning;
    const double packet_bytes = is_nvlink_part(kind) ? tuning->nvlink->packet_bytes : tuning->network->packet_bytes;
    const double far_s = kind == PART_FIBRE || kind == PART_LONG_LINK ? tuning->building_hop_s : 0;
    const double round_trip_s = 2 * (is_nvlink_part(kind) ? tuning->nvlink->hop_s : tuning->network->hop_s + far_s);
    const double loss = -expm1(8 * packet_bytes * log1p(-bit_error_rate));
    const double in_flight = fabric_cable_Bps(fabric, kind) * round_trip_s / packet_bytes;
    return (1 - loss) / (1 + in_flight * loss);
}
