#include "models/fabric/fabric.h"

#include <math.h>

const Metric fabric_metrics[] = {
    {"tiers", MEASURE(FabricResult, tiers, UNIT_NONE), .help = "Layers of switches; the most of any pool"},
    {"leaves", MEASURE(FabricResult, leaves, UNIT_NONE), .help = "Leaf switches over all planes"},
    {"spines", MEASURE(FabricResult, spines, UNIT_NONE), .help = "Spine switches over all planes"},
    {"cores", MEASURE(FabricResult, cores, UNIT_NONE), .help = "Core switches over all planes"},
    {"host_links", MEASURE(FabricResult, host_links, UNIT_NONE), .help = "Links from installed GPUs to leaves"},
    {"leaf_spine_links", MEASURE(FabricResult, leaf_spine_links, UNIT_NONE), .help = "Links from leaves to spines"},
    {"spine_core_links", MEASURE(FabricResult, spine_core_links, UNIT_NONE), .help = "Links from spines to cores"},
    {0},
};

static Fabric *assemble(const Pool *pool, const Wiring *wiring, CollectiveTuning tuning) {
    Fabric *fabric = NEW(Fabric, 1);
    *fabric = (Fabric){.wiring = *wiring, .tuning = tuning};
    fabric->links = links_create(pool, &fabric->wiring);
    fabric->traffic = traffic_create(fabric->links);
    return fabric;
}

Fabric *fabric_create(Document *document, Catalog *catalog, Pool *pool, cJSON *section) {
    Wiring wiring;
    if (!wiring_read(document, catalog, pool, section, &wiring))
        return NULL;
    const CollectiveTuning tuning = {
        .nvlink = catalog_follow(catalog, pool->platform_entry, "nvlink", &nvlink_kind),
        .network = catalog_use(catalog, &network_kind, network_kind_names[wiring.spec.kind], NULL)->spec,
        .library = catalog_use(catalog, &library_kind, "nccl", NULL)->spec,
    };
    return tuning.nvlink ? assemble(pool, &wiring, tuning) : NULL;
}

Fabric *fabric_create_ideal(const Fabric *fabric) {
    return assemble(fabric->links->pool, &fabric->wiring, fabric->tuning);
}

void fabric_destroy(Fabric *fabric) {
    if (!fabric)
        return;
    traffic_destroy(fabric->traffic);
    links_destroy(fabric->links);
    free(fabric);
}

Label fabric_describe(const Fabric *fabric) {
    const FabricSpec *spec = &fabric->wiring.spec;
    return label_format(
        "%s, %s of %s%s", spec->kind == NETWORK_ROCE ? "RoCE" : "InfiniBand", label_plural(spec->planes, "plane").text,
        units_format(fabric->wiring.port_Bps, UNIT_BIT_RATE).text,
        spec->oversubscription > 1 ? label_format(", %g:1 oversubscribed", spec->oversubscription).text : "");
}

void fabric_count(const Fabric *fabric, FabricResult *total) {
    const Wiring *wiring = &fabric->wiring;
    const double planes = wiring->spec.planes, spines = planes * wiring->pods * wiring->pod_spines;
    total->tiers = fmax(total->tiers, wiring->spec.tiers);
    total->leaves += planes * wiring->leaves;
    total->spines += spines;
    total->cores += planes * wiring->cores;
    total->host_links += planes * pool_gpus(fabric->links->pool);
    total->leaf_spine_links += planes * wiring->leaves * wiring->leaf_uplinks;
    total->spine_core_links += spines * wiring->spine_uplinks;
}
