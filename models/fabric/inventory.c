#include "models/fabric/inventory.h"

#include "models/cluster/site_names.h"

#define YEAR_S (365.25 * 86400)

#define OPTICS(group, what)                                                                                         \
    {#group ".engines", MEASURE(Inventory, group.engines, UNIT_NONE), .help = "Co-packaged optical engines " what}, \
        {#group ".power_w", MEASURE(Inventory, group.power_w, UNIT_POWER), .help = "Power of all optics " what}, {  \
#group ".failures_per_year", MEASURE(Inventory, group.failures_per_year, UNIT_NONE),                        \
            .help = "Failures a year, at the catalog's rates, of the optics in use " what                           \
    }

const Metric inventory_metrics[] = {
    {.key = "tiers", MEASURE(Inventory, tiers, UNIT_NONE), .help = "Layers of switches; the most of any pool"},
    {.key = "leaves", MEASURE(Inventory, leaves, UNIT_NONE), .help = "Leaf switches over all planes"},
    {.key = "spines", MEASURE(Inventory, spines, UNIT_NONE), .help = "Spine switches over all planes"},
    {.key = "cores", MEASURE(Inventory, cores, UNIT_NONE), .help = "Core switches over all planes"},
    {.key = "host_links", MEASURE(Inventory, host_links, UNIT_NONE), .help = "Links from installed GPUs to leaves"},
    {.key = "leaf_spine_links", MEASURE(Inventory, leaf_spine_links, UNIT_NONE), .help = "Links from leaves to spines"},
    {.key = "spine_core_links", MEASURE(Inventory, spine_core_links, UNIT_NONE), .help = "Links from spines to cores"},
    {.key = "nvlink_uplinks",
     MEASURE(Inventory, nvlink_uplinks, UNIT_NONE),
     .help = "Optical links of the NVLink layer between racks"},
    {.key = "long_links", MEASURE(Inventory, long_links, UNIT_NONE), .help = "Links between buildings"},
    {.key = "long_link_m", MEASURE(Inventory, long_link_m, UNIT_LENGTH), .help = "Their length in all"},
    {.key = "long_optics.pluggables",
     MEASURE(Inventory, long_optics.pluggables, UNIT_NONE),
     .help = "Modules of the links between buildings"},
    {.key = "long_optics.power_w", MEASURE(Inventory, long_optics.power_w, UNIT_POWER), .help = "Their power"},
    {.key = "long_optics.failures_per_year",
     MEASURE(Inventory, long_optics.failures_per_year, UNIT_NONE),
     .help = "Their failures a year, at the catalog's rate"},
    {.key = "optics.pluggables",
     MEASURE(Inventory, optics.pluggables, UNIT_NONE),
     .help = "Pluggable modules in the scale-out fabric, the GPUs' included"},
    OPTICS(optics, "in the scale-out fabric"),
    OPTICS(nvlink_optics, "in the NVLink layer between racks"),
    {0},
};

/* Optics draw power for all that is fitted, and only those that carry a link can fail it. */
static void rate_optics(OpticsCount *count, const Optics *optics, double fitted_Bps, double used_Bps) {
    count->power_w += fitted_Bps / RATED_PORT_BPS * optics->power_w;
    count->failures_per_year += used_Bps / RATED_PORT_BPS * YEAR_S / optics->mtbf_s;
}

static uint32_t wired_gpus(const Wiring *wiring) {
    return wiring->racks * wiring->rack_trays * wiring->rails;
}

static uint32_t nvlink_uplinks(const Fabric *fabric) {
    return fabric->wiring.racks * fabric->links->pool->platform->nvswitches * fabric->wiring.nvswitch_uplinks;
}

/* They are always pluggable, and a module serves one GPU. */
static void add_gpu_optics(const Fabric *fabric, OpticsCount *count) {
    const double gpus = wired_gpus(&fabric->wiring), each_Bps = fabric->wiring.spec.gpu_bandwidth_Bps;
    count->pluggables += gpus * optics_modules(fabric->pluggable, each_Bps);
    rate_optics(count, fabric->pluggable, gpus * each_Bps, gpus * each_Bps);
}

/* Modules go only into the ports in use; engines come with the switch. */
static void add_switch_optics(const Fabric *fabric, double switches, double used_ports, OpticsCount *count) {
    const Wiring *wiring = &fabric->wiring;
    const double used_Bps = used_ports * wiring->port_Bps;
    const double switch_Bps = wiring->spec.radix * wiring->port_Bps;
    if (wiring->spec.optics == OPTICS_PLUGGABLE) {
        count->pluggables += optics_modules(fabric->switch_optics, used_Bps);
        rate_optics(count, fabric->switch_optics, used_Bps, used_Bps);
    } else {
        count->engines += switches * optics_modules(fabric->switch_optics, switch_Bps);
        rate_optics(count, fabric->switch_optics, switches * switch_Bps, used_Bps);
    }
}

static void add_nvlink_optics(const Fabric *fabric, Inventory *total) {
    const double uplinks = nvlink_uplinks(fabric);
    const double engines = UPLINK_ENGINES * uplinks;
    const double all_Bps = engines * fabric_cable_Bps(fabric, PART_NVSWITCH_UPLINK);
    total->nvlink_uplinks += uplinks;
    total->nvlink_optics.engines += engines;
    rate_optics(&total->nvlink_optics, fabric->nvlink_optics, all_Bps, all_Bps);
}

static void add_long_links(const Fabric *fabric, Inventory *total) {
    const Wiring *wiring = &fabric->wiring;
    for (const Fibre *fibre = wiring->topology.fibres; fibre < wiring->topology.fibres + wiring->fibres; fibre++) {
        const double one_end_Bps = fibre->links * fibre->link_Bps;
        total->long_links += fibre->links;
        total->long_link_m += fibre->links * wiring->spec.campus.distance_m;
        total->long_optics.pluggables += 2 * optics_modules(fabric->long_optics, one_end_Bps);
        rate_optics(&total->long_optics, fabric->long_optics, 2 * one_end_Bps, 2 * one_end_Bps);
    }
}

void inventory_add(const Fabric *fabric, Inventory *total) {
    const Wiring *wiring = &fabric->wiring;
    if (!wiring->racks)
        return;
    const double planes = wiring->spec.planes;
    const double leaves = planes * wiring->leaves;
    const double spines = planes * wiring->pods * wiring->pod_spines;
    const double host_links = planes * wired_gpus(wiring);
    const double leaf_links = leaves * wiring->leaf_uplinks;
    const double spine_links = spines * wiring->spine_uplinks;
    total->tiers = fmax(total->tiers, wiring->spec.tiers);
    total->leaves += leaves;
    total->spines += spines;
    total->cores += planes * wiring->cores;
    total->host_links += host_links;
    total->leaf_spine_links += leaf_links;
    total->spine_core_links += spine_links;
    add_gpu_optics(fabric, &total->optics);
    add_switch_optics(fabric, leaves + spines + planes * wiring->cores, host_links + 2 * (leaf_links + spine_links),
                      &total->optics);
    if (fabric->nvlink_optics)
        add_nvlink_optics(fabric, total);
    if (wiring->fibres)
        add_long_links(fabric, total);
}

double inventory_power_w(const Fabric *fabric, Catalog *catalog) {
    const Switch *unit = catalog_find(catalog, &switch_kind, fabric->wiring.spec.switch_name, NULL)->spec;
    Inventory inventory = {0};
    inventory_add(fabric, &inventory);
    return (inventory.leaves + inventory.spines + inventory.cores) * unit->power_w + inventory.optics.power_w +
           inventory.nvlink_optics.power_w + inventory.long_optics.power_w;
}

Label inventory_describe(const Fabric *fabric) {
    const FabricSpec *spec = &fabric->wiring.spec;
    Label text = label_format("%s, %s of %s", spec->kind == NETWORK_ROCE ? "RoCE" : "InfiniBand",
                              label_plural(spec->planes, "plane").text,
                              units_format(fabric->wiring.port_Bps, UNIT_BIT_RATE).text);
    if (spec->oversubscription > 1)
        label_list(&text, label_format("%g:1 oversubscribed", spec->oversubscription).text);
    if (spec->pod_oversubscription > 1 && fabric->wiring.pods > 1)
        label_list(&text, label_format("%g:1 between pods", spec->pod_oversubscription).text);
    if (fabric->wiring.buildings > 1)
        label_list(&text, label_plural(fabric->wiring.buildings, "building").text);
    if (spec->routing == ROUTING_ECMP)
        label_list(&text, "ECMP");
    if (spec->optics == OPTICS_CPO)
        label_list(&text, "CPO");
    return text;
}

/* These three give the wiring's own numbers for the cable and its far end. */
static Cable host_cable(const Wiring *wiring, uint32_t port) {
    const uint32_t gpu = port / wiring->spec.planes;
    const uint32_t leaf = wiring->topology.leaf_of_gpu[gpu];
    return (Cable){.kind = "host",
                   .part_kind = PART_PORT,
                   .far_kind = PART_LEAF,
                   .part = port,
                   .far_part = port % wiring->spec.planes * wiring->leaves + leaf,
                   .far_port = wiring->topology.port_of_gpu[gpu]};
}

static Cable leaf_cable(const Wiring *wiring, uint32_t number) {
    const uint32_t uplink = number % wiring->leaf_uplinks;
    const uint32_t leaf = number / wiring->leaf_uplinks % wiring->leaves;
    const uint32_t plane = number / wiring->leaf_uplinks / wiring->leaves;
    const uint32_t parallel = wiring->leaf_uplinks / wiring->pod_spines;
    return (Cable){.kind = "leaf_spine",
                   .part_kind = PART_UPLINK,
                   .far_kind = PART_SPINE,
                   .part = number,
                   .far_part = plane * wiring->pods * wiring->pod_spines + wiring_spine_of(wiring, leaf, uplink),
                   .far_port = wiring->topology.place_in_pod[leaf] * parallel + uplink / wiring->pod_spines};
}

static Cable spine_cable(const Wiring *wiring, uint32_t number) {
    const uint32_t pod_uplinks = wiring->pod_spines * wiring->spine_uplinks;
    const uint32_t in_pod = number % pod_uplinks;
    const uint32_t pod = number / pod_uplinks % wiring->pods;
    const uint32_t plane = number / pod_uplinks / wiring->pods;
    uint32_t neighbours = 0, earlier = 0; /* the pods of its building */
    for (uint32_t other = 0; other < wiring->pods; other++) {
        const bool shares_cores = wiring->topology.building_of_pod[other] == wiring->topology.building_of_pod[pod];
        neighbours += shares_cores;
        earlier += shares_cores && other < pod;
    }
    return (Cable){.kind = "spine_core",
                   .part_kind = PART_SPINE_UPLINK,
                   .far_kind = PART_CORE,
                   .part = number,
                   .far_part =
                       plane * wiring->cores +
                       wiring_core_of(wiring, number / wiring->spine_uplinks % (wiring->pods * wiring->pod_spines),
                                      number % wiring->spine_uplinks),
                   .far_port = in_pod / wiring->building_cores * neighbours + earlier};
}

static Cable nvlink_cable(const Fabric *fabric, uint32_t number) {
    const Pool *pool = fabric->links->pool;
    const uint32_t part = parts_index_of(pool, &fabric->wiring, PART_NVSWITCH_UPLINK, number);
    const uint32_t rack = part / pool->parts[PART_NVSWITCH_UPLINK].per_parent / pool->platform->nvswitches;
    return (Cable){.kind = "nvlink",
                   .part_kind = PART_NVSWITCH_UPLINK,
                   .far_kind = PART_DOMAIN,
                   .part = part,
                   .far_part = pool_domain_of(pool, (GpuId){.index = rack * platform_rack_gpus(pool->platform)}),
                   .far_port = NO_INDEX,
                   .rate_Bps = fabric_cable_Bps(fabric, PART_NVSWITCH_UPLINK),
                   .near_optics = NVLINK_OPTICS,
                   .far_optics = NVLINK_OPTICS};
}

Part inventory_near_part(const Pool *pool, const Cable *cable) {
    if (cable->part_kind == PART_LONG_LINK)
        return (Part){.pool = pool->index, .kind = PART_CORE, .index = cable->near_core};
    Part part = {.pool = pool->index, .kind = cable->part_kind, .index = cable->part};
    for (; !site_names_apply_to(part.kind); part.kind = pool->parts[part.kind].parent)
        part.index /= pool->parts[part.kind].per_parent;
    return part;
}

static void visit_long_links(const Pool *pool, const Wiring *wiring, CableVisit *visit, void *visitor) {
    for (uint32_t fibre = 0; fibre < wiring->fibres; fibre++)
        for (uint32_t link = 0; link < wiring->topology.fibres[fibre].links; link++) {
            const uint32_t plane = link % wiring->spec.planes;
            visit(
                visitor,
                &(Cable){.kind = "long_link",
                         .part_kind = PART_LONG_LINK,
                         .far_kind = PART_CORE,
                         .part = parts_child(pool, PART_LONG_LINK, fibre, link),
                         .near_core = parts_child(pool, PART_CORE, plane, wiring_long_core_of(wiring, fibre, link, 0)),
                         .far_part = parts_child(pool, PART_CORE, plane, wiring_long_core_of(wiring, fibre, link, 1)),
                         .far_port = NO_INDEX,
                         .rate_Bps = wiring->topology.fibres[fibre].link_Bps,
                         .near_optics = wiring->spec.campus.optics,
                         .far_optics = wiring->spec.campus.optics});
        }
}

void inventory_visit_wiring(const Pool *pool, const Wiring *wiring, CableVisit *visit, void *visitor) {
    if (!wiring->racks)
        return;
    const Topology *topology = &wiring->topology;
    const uint32_t planes = wiring->spec.planes;
    const struct {
        uint32_t count;
        Cable (*describe)(const Wiring *wiring, uint32_t number);
        const float *shares;
    } tiers[] = {
        {.count = wired_gpus(wiring), .describe = host_cable, .shares = topology->port_shares},
        {.count = wiring->leaves * wiring->leaf_uplinks, .describe = leaf_cable, .shares = topology->uplink_shares},
        {.count = wiring->pods * wiring->pod_spines * wiring->spine_uplinks,
         .describe = spine_cable,
         .shares = topology->spine_uplink_shares}};
    const char *optics = optics_names[wiring->spec.optics];
    for (size_t tier = 0; tier < COUNT_OF(tiers); tier++)
        for (uint32_t number = 0; number < planes * tiers[tier].count; number++) {
            Cable cable = tiers[tier].describe(wiring, number);
            const bool is_host = cable.part_kind == PART_PORT;
            const uint32_t in_planes = is_host ? number % planes * topology->positions + number / planes : number;
            cable.part = parts_index_of(pool, wiring, cable.part_kind, cable.part);
            cable.far_part = parts_index_of(pool, wiring, cable.far_kind, cable.far_part);
            cable.rate_Bps = wiring->port_Bps * topology_share(tiers[tier].shares, in_planes);
            cable.near_optics = is_host ? optics_names[OPTICS_PLUGGABLE] : optics;
            cable.far_optics = optics;
            if (cable.rate_Bps > 0 && cable.part != NO_INDEX)
                visit(visitor, &cable);
        }
    visit_long_links(pool, wiring, visit, visitor);
}

void inventory_visit_cables(const Fabric *fabric, CableVisit *visit, void *visitor) {
    inventory_visit_wiring(fabric->links->pool, &fabric->wiring, visit, visitor);
    for (uint32_t number = 0; number < nvlink_uplinks(fabric); number++) {
        const Cable cable = nvlink_cable(fabric, number);
        visit(visitor, &cable);
    }
}
