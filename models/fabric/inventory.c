#include "models/fabric/inventory.h"

#define YEAR_S (365.25 * 86400)

#define OPTICS(group, what)                                                                                         \
    {#group ".engines", MEASURE(Inventory, group.engines, UNIT_NONE), .help = "Co-packaged optical engines " what}, \
        {#group ".power_w", MEASURE(Inventory, group.power_w, UNIT_POWER), .help = "Power of all optics " what}, {  \
#group ".failures_per_year", MEASURE(Inventory, group.failures_per_year, UNIT_NONE),                        \
            .help = "Expected failures of the optics " what                                                         \
    }

const Metric inventory_metrics[] = {
    {"tiers", MEASURE(Inventory, tiers, UNIT_NONE), .help = "Layers of switches; the most of any pool"},
    {"leaves", MEASURE(Inventory, leaves, UNIT_NONE), .help = "Leaf switches over all planes"},
    {"spines", MEASURE(Inventory, spines, UNIT_NONE), .help = "Spine switches over all planes"},
    {"cores", MEASURE(Inventory, cores, UNIT_NONE), .help = "Core switches over all planes"},
    {"host_links", MEASURE(Inventory, host_links, UNIT_NONE), .help = "Links from installed GPUs to leaves"},
    {"leaf_spine_links", MEASURE(Inventory, leaf_spine_links, UNIT_NONE), .help = "Links from leaves to spines"},
    {"spine_core_links", MEASURE(Inventory, spine_core_links, UNIT_NONE), .help = "Links from spines to cores"},
    {"optics.pluggables", MEASURE(Inventory, optics.pluggables, UNIT_NONE),
     .help = "Pluggable modules in the scale-out fabric, the GPUs' included"},
    OPTICS(optics, "in the scale-out fabric"),
    OPTICS(nvlink_optics, "in the NVLink layer between racks"),
    {0},
};

/* `holders` switches or trays, each with optics for `each_Bps`. */
static void add_optics(OpticsCount *count, const Optics *optics, bool pluggable, double holders, double each_Bps) {
    const double ports = holders * each_Bps / RATED_PORT_BPS;
    *(pluggable ? &count->pluggables : &count->engines) += holders * ceil(each_Bps / optics->module_Bps - 1e-9);
    count->power_w += ports * optics->power_w;
    count->failures_per_year += ports * YEAR_S / optics->mtbf_s;
}

void inventory_add(const Fabric *fabric, Inventory *total) {
    const Wiring *wiring = &fabric->wiring;
    const Pool *pool = fabric->links->pool;
    const double planes = wiring->spec.planes, leaves = planes * wiring->leaves,
                 spines = planes * wiring->pods * wiring->pod_spines;
    const double host_links = planes * pool_gpus(pool), leaf_links = leaves * wiring->leaf_uplinks,
                 spine_links = spines * wiring->spine_uplinks;
    total->tiers = fmax(total->tiers, wiring->spec.tiers);
    total->leaves += leaves;
    total->spines += spines;
    total->cores += planes * wiring->cores;
    total->host_links += host_links;
    total->leaf_spine_links += leaf_links;
    total->spine_core_links += spine_links;
    add_optics(&total->optics, fabric->pluggable, true, 1,
               host_links * wiring->port_Bps); /* a NIC's end is always pluggable */
    if (wiring->spec.optics ==
        OPTICS_PLUGGABLE) /* modules go only into the ports in use; engines come with the switch */
        add_optics(&total->optics, fabric->pluggable, true, 1,
                   (host_links + 2 * (leaf_links + spine_links)) * wiring->port_Bps);
    else
        add_optics(&total->optics, fabric->switch_optics, false, leaves + spines + planes * wiring->cores,
                   wiring->spec.radix * wiring->port_Bps);
    if (fabric->nvlink_optics) /* an engine at each end of each uplink */
        add_optics(&total->nvlink_optics, fabric->nvlink_optics, false, 2.0 * pool->parts[PART_NVSWITCH_UPLINK].count,
                   fabric_cable_Bps(fabric, PART_NVSWITCH_UPLINK));
}

double inventory_power_w(const Fabric *fabric, Catalog *catalog) {
    const Switch *unit = catalog_find(catalog, &switch_kind, fabric->wiring.spec.switch_name, NULL)->spec;
    Inventory inventory = {0};
    inventory_add(fabric, &inventory);
    return (inventory.leaves + inventory.spines + inventory.cores) * unit->power_w + inventory.optics.power_w +
           inventory.nvlink_optics.power_w;
}

Label inventory_describe(const Fabric *fabric) {
    const FabricSpec *spec = &fabric->wiring.spec;
    Label text = label_format("%s, %s of %s", spec->kind == NETWORK_ROCE ? "RoCE" : "InfiniBand",
                              label_plural(spec->planes, "plane").text,
                              units_format(fabric->wiring.port_Bps, UNIT_BIT_RATE).text);
    if (spec->oversubscription > 1)
        label_list(&text, label_format("%g:1 oversubscribed", spec->oversubscription).text);
    if (spec->routing == ROUTING_ECMP)
        label_list(&text, "ECMP");
    if (spec->optics == OPTICS_CPO)
        label_list(&text, "CPO");
    return text;
}

static Cable host_cable(const Wiring *wiring, uint32_t port) {
    const GpuId gpu = {port / wiring->spec.planes};
    return (Cable){"host",
                   PART_PORT,
                   PART_LEAF,
                   port,
                   port % wiring->spec.planes * wiring->leaves + wiring_leaf_of(wiring, gpu),
                   gpu.index / wiring->rails % wiring->trays_per_leaf};
}

static Cable leaf_cable(const Wiring *wiring, uint32_t number) {
    const uint32_t uplink = number % wiring->leaf_uplinks, leaf = number / wiring->leaf_uplinks % wiring->leaves;
    const uint32_t plane = number / wiring->leaf_uplinks / wiring->leaves,
                   parallel = wiring->leaf_uplinks / wiring->pod_spines;
    return (Cable){"leaf_spine",
                   PART_UPLINK,
                   PART_SPINE,
                   number,
                   plane * wiring->pods * wiring->pod_spines + wiring_spine_of(wiring, leaf, uplink),
                   wiring_leaf_position(wiring, leaf) % wiring->spec.pod_leaves * parallel +
                       uplink / wiring->pod_spines};
}

static Cable spine_cable(const Wiring *wiring, uint32_t number) {
    const uint32_t pod_uplinks = wiring->pod_spines * wiring->spine_uplinks, in_pod = number % pod_uplinks;
    const uint32_t pod = number / pod_uplinks % wiring->pods, plane = number / pod_uplinks / wiring->pods;
    return (Cable){"spine_core",
                   PART_SPINE_UPLINK,
                   PART_CORE,
                   number,
                   plane * wiring->cores + in_pod % wiring->cores,
                   in_pod / wiring->cores * wiring->pods + pod};
}

void inventory_visit_cables(const Fabric *fabric, void (*visit)(void *visitor, const Cable *cable), void *visitor) {
    static const struct {
        PartKind kind;
        Cable (*describe)(const Wiring *wiring, uint32_t number);
    } tiers[] = {{PART_PORT, host_cable}, {PART_UPLINK, leaf_cable}, {PART_SPINE_UPLINK, spine_cable}};
    const Pool *pool = fabric->links->pool;
    const PartFamily *parts = pool->parts;
    const char *optics = optics_names[fabric->wiring.spec.optics];
    for (size_t tier = 0; tier < COUNT_OF(tiers); tier++)
        for (uint32_t number = 0; number < parts[tiers[tier].kind].count; number++) {
            Cable cable = tiers[tier].describe(&fabric->wiring, number);
            cable.rate_Bps = fabric->wiring.port_Bps;
            cable.near_optics = tiers[tier].kind == PART_PORT ? optics_names[OPTICS_PLUGGABLE] : optics;
            cable.far_optics = optics;
            visit(visitor, &cable);
        }
    for (uint32_t number = 0; number < parts[PART_NVSWITCH_UPLINK].count; number++)
        visit(visitor,
              &(Cable){"nvlink", PART_NVSWITCH_UPLINK, PART_DOMAIN, number,
                       pool_domain_of(pool,
                                      (GpuId){number / (pool->platform->nvswitches * pool->platform->nvswitch_uplinks) *
                                              platform_rack_gpus(pool->platform)}),
                       0, fabric_cable_Bps(fabric, PART_NVSWITCH_UPLINK), "nvlink-cpo", "nvlink-cpo"});
}
