#include "models/fabric/wiring.h"

#include "models/cluster/cluster.h"
#include "sim/base/integers.h"

#include <math.h>

#define ROUNDING 1e-9
/* A leaf keeps its natural split of ports if whole racks leave no more than this share of the downlinks empty. */
#define TOLERATED_EMPTY_SHARE 0.02

/* Why a fabric cannot be wired, and the key to blame. */
typedef struct {
    const char *key;
    Error error;
} Misfit;

static uint32_t uplinks_for(const FabricSpec *spec, uint32_t downlinks) {
    return (uint32_t)ceil(downlinks / spec->oversubscription - ROUNDING);
}

static bool size_leaves(Wiring *wiring, const Platform *platform, Misfit *misfit) {
    FabricSpec *spec = &wiring->spec;
    const uint32_t rack = platform->trays_per_rack;
    const uint32_t most =
        (uint32_t)floor(spec->radix * spec->oversubscription / (1 + spec->oversubscription) + ROUNDING);
    if (!spec->leaf_downlinks)
        spec->leaf_downlinks = most < rack || most % rack <= TOLERATED_EMPTY_SHARE * most ? most : most / rack * rack;
    wiring->leaf_uplinks = uplinks_for(spec, spec->leaf_downlinks);
    misfit->key = "leaf_downlinks";
    if (spec->leaf_downlinks + wiring->leaf_uplinks > spec->radix)
        return error_set(&misfit->error,
                         "the leaves run out of ports: %u down and %u up need %u, and a switch has %u\n"
                         "use at most %u leaf_downlinks, more planes or more oversubscription",
                         spec->leaf_downlinks, wiring->leaf_uplinks, spec->leaf_downlinks + wiring->leaf_uplinks,
                         spec->radix, most);
    wiring->rails = platform->gpus_per_tray;
    wiring->trays_per_leaf = spec->leaf_downlinks < rack ? spec->leaf_downlinks : spec->leaf_downlinks / rack * rack;
    wiring->leaves = divide_up(spec->built_for_racks * rack, wiring->trays_per_leaf) * wiring->rails;
    return true;
}

static bool size_spines(Wiring *wiring, Misfit *misfit) {
    FabricSpec *spec = &wiring->spec;
    if (!spec->tiers)
        spec->tiers =
            spec->pod_leaves || wiring->leaves > (spec->spine_downlinks ? spec->spine_downlinks : spec->radix) ? 3 : 2;
    const uint32_t most = spec->tiers == 2 ? spec->radix : spec->radix / 2;
    spec->spine_downlinks = spec->spine_downlinks ? spec->spine_downlinks : most;
    misfit->key = "spine_downlinks";
    if (spec->spine_downlinks > most)
        return error_set(
            &misfit->error,
            "the spines run out of ports: with %u tiers, %u of a switch's %u can face down\nuse at most %u",
            spec->tiers, most, spec->radix, most);
    misfit->key = spec->pod_leaves ? "pod_leaves" : "tiers";
    if (spec->tiers == 2 && spec->pod_leaves)
        return error_set(&misfit->error, "a fabric of two tiers has no pods\nremove pod_leaves, or set tiers to 3");
    if (!spec->pod_leaves)
        spec->pod_leaves = spec->tiers == 2 ? wiring->leaves : smaller(wiring->leaves, spec->spine_downlinks);
    if (spec->pod_leaves > spec->spine_downlinks)
        return error_set(&misfit->error,
                         "the spines run out of ports: each must reach %u leaves, and has %u downlinks\n%s",
                         spec->pod_leaves, spec->spine_downlinks,
                         spec->tiers == 2 ? "use 3 tiers, more planes or fewer racks" : "use fewer pod_leaves");
    wiring->pods = divide_up(wiring->leaves, spec->pod_leaves);
    wiring->pod_spines = 1;
    while (wiring->leaf_uplinks % wiring->pod_spines ||
           spec->pod_leaves * (wiring->leaf_uplinks / wiring->pod_spines) > spec->spine_downlinks)
        wiring->pod_spines++;
    return true;
}

static bool size_cores(Wiring *wiring, Misfit *misfit) {
    const FabricSpec *spec = &wiring->spec;
    if (spec->tiers == 2)
        return true;
    misfit->key = "radix";
    if (wiring->pods > spec->radix)
        return error_set(
            &misfit->error,
            "the cores run out of ports: each must reach %u pods, and has %u ports\n"
            "use more planes, a larger switch, or fewer racks: these cores reach %u leaves of the %u needed",
            wiring->pods, spec->radix, spec->radix * spec->pod_leaves, wiring->leaves);
    wiring->spine_uplinks = spec->pod_leaves * wiring->leaf_uplinks / wiring->pod_spines;
    wiring->cores = divide_up(spec->pod_leaves * wiring->leaf_uplinks, spec->radix / wiring->pods);
    return true;
}

static bool size_with(const FabricSpec *asked, const Platform *platform, const CatalogEntry *entry, Wiring *wiring,
                      Misfit *misfit) {
    const Switch *model = entry->spec;
    *wiring = (Wiring){.spec = *asked, .port_Bps = asked->gpu_bandwidth_Bps / asked->planes};
    wiring->spec.switch_name = entry->name;
    if (!asked->radix)
        wiring->spec.radix = (uint32_t)fmin(model->max_ports, floor(model->capacity_Bps / wiring->port_Bps + ROUNDING));
    misfit->key = "gpu_bandwidth";
    if (wiring->spec.radix < 4)
        return error_set(&misfit->error, "%s has only %s of %s\nuse more planes, or give \"radix\"", entry->name,
                         label_plural(wiring->spec.radix, "port").text,
                         units_format(wiring->port_Bps, UNIT_BIT_RATE).text);
    return size_leaves(wiring, platform, misfit) && size_spines(wiring, misfit) && size_cores(wiring, misfit);
}

static double capacity_of(const CatalogEntry *entry) {
    return ((const Switch *)entry->spec)->capacity_Bps;
}

/* The smallest switch of `kind` with more than `above_Bps`, or NULL. */
static CatalogEntry *next_switch(const Catalog *catalog, NetworkKind kind, double above_Bps) {
    size_t count;
    CatalogEntry *const *entries = catalog_entries(catalog, &count), *best = NULL;
    for (size_t i = 0; i < count; i++)
        if (entries[i]->kind == &switch_kind && ((const Switch *)entries[i]->spec)->network == kind &&
            capacity_of(entries[i]) > above_Bps && (!best || capacity_of(entries[i]) < capacity_of(best)))
            best = entries[i];
    return best;
}

/* The platform's own switch or, for the other kind of network, the nearest that is no smaller. */
static CatalogEntry *first_switch(Catalog *catalog, const Pool *pool, NetworkKind kind) {
    const cJSON *name = catalog_figure(pool->platform_entry, "switch")->value;
    CatalogEntry *own = catalog_find(catalog, &switch_kind, name->valuestring, name);
    catalog_rely_on(pool->platform_entry, "switch");
    if (!own || ((const Switch *)own->spec)->network == kind)
        return own;
    CatalogEntry *choice = next_switch(catalog, kind, 0);
    for (CatalogEntry *larger_one = choice; larger_one && capacity_of(choice) < capacity_of(own);
         larger_one = next_switch(catalog, kind, capacity_of(choice)))
        choice = larger_one;
    return choice ? choice : own;
}

/* Tries ever larger switches, unless one is named. NULL if none will do. */
static CatalogEntry *size_from(const Catalog *catalog, CatalogEntry *entry, const FabricSpec *asked,
                               const Platform *platform, Wiring *wiring, Misfit *misfit) {
    while (entry && !size_with(asked, platform, entry, wiring, misfit))
        entry = asked->switch_name ? NULL : next_switch(catalog, asked->kind, capacity_of(entry));
    return entry;
}

static uint32_t most_racks_for(const Catalog *catalog, CatalogEntry *entry, FabricSpec asked,
                               const Platform *platform) {
    uint32_t fitting = 0;
    uint32_t failing = MOST_GPUS / platform_rack_gpus(platform) + 1;
    while (failing - fitting > 1) {
        asked.built_for_racks = (fitting + failing) / 2;
        *(size_from(catalog, entry, &asked, platform, &(Wiring){0}, &(Misfit){0}) ? &fitting : &failing) =
            asked.built_for_racks;
    }
    return fitting;
}

static bool size(Document *document, Catalog *catalog, const Pool *pool, const cJSON *section, FabricSpec asked,
                 Wiring *wiring) {
    CatalogEntry *entry = first_switch(catalog, pool, asked.kind);
    if (entry && asked.switch_name)
        entry = catalog_find(catalog, &switch_kind, asked.switch_name, json_get(section, "switch"));
    if (!entry)
        return false;
    if (((const Switch *)entry->spec)->network != asked.kind)
        return document_reject(document, param_place(section, "switch"),
                               "%s is not a switch for %s\nchange \"switch\" or \"kind\"", entry->name,
                               network_kind_names[asked.kind]);
    const uint32_t asked_racks = asked.built_for_racks;
    const uint32_t most_racks =
        document_waives(document, REJECTION_NO_ROOM) ? most_racks_for(catalog, entry, asked, pool->platform) : 0;
    asked.built_for_racks = larger(asked_racks, pool_racks(pool));
    if (most_racks && asked.built_for_racks > most_racks)
        asked.tiers = asked.pod_leaves = asked.spine_downlinks = 0;
    Misfit misfit = {0};
    entry = size_from(catalog, entry, &asked, pool->platform, wiring, &misfit);
    if (!entry)
        return document_reject(document, param_place(section, misfit.key), "%s", misfit.error.text);
    wiring->asked_racks = asked_racks;
    wiring->most_racks = most_racks;
    wiring->racks = pool_racks(pool);
    wiring->rack_trays = pool->platform->trays_per_rack;
    entry->used = true;
    if (wiring->spec.radix == ((const Switch *)entry->spec)->max_ports)
        catalog_rely_on(entry, "max_ports");
    return true;
}

static void take_platform_default(Document *document, const Pool *pool, cJSON *section, const char *key,
                                  const char *figure_key) {
    const cJSON *figure = catalog_figure(pool->platform_entry, figure_key)->value;
    if (!json_get(section, key))
        document_choose(document, section, key, json_display(figure).text);
    if (cJSON_Compare(json_get(section, key), figure, true))
        catalog_rely_on(pool->platform_entry, figure_key);
}

static bool take_platform_defaults(Document *document, const Pool *pool, cJSON *section) {
    static const char *const between_racks[] = {"nvlink_oversubscription", "nvlink_latency"};
    take_platform_default(document, pool, section, "kind", "fabric_kind");
    take_platform_default(document, pool, section, "planes", "planes");
    take_platform_default(document, pool, section, "gpu_bandwidth", "gpu_bandwidth");
    for (size_t i = 0; i < COUNT_OF(between_racks); i++)
        if (platform_joins_racks(pool->platform))
            take_platform_default(document, pool, section, between_racks[i], between_racks[i]);
        else if (json_get(section, between_racks[i]))
            return document_reject(
                document, json_get(section, between_racks[i]),
                "%s has no NVLink layer between racks\nremove the key, or move it to the fabric of a pool that has one",
                pool->platform_entry->name);
    return true;
}

/* The one count of NVLink uplinks, from which their parts, faults, power and price follow. */
static bool join_racks(Document *document, Catalog *catalog, const Platform *platform, const cJSON *section,
                       Wiring *wiring) {
    const Optics *optics = catalog_use(catalog, &optics_kind, NVLINK_OPTICS, NULL)->spec;
    wiring->rack_nvlink_Bps =
        platform_rack_gpus(platform) * platform->nvlink_Bps / wiring->spec.nvlink_oversubscription;
    const double uplinks = platform->nvswitch_uplinks
                               ? platform->nvswitch_uplinks
                               : optics_modules(optics, wiring->rack_nvlink_Bps / platform->nvswitches);
    if (uplinks > MOST_NVSWITCH_UPLINKS)
        return document_reject(document, section,
                               "a switch tray would need %s NVLink uplinks of %s, and the limit is %d\n"
                               "raise catalog." NVLINK_OPTICS ".module_bandwidth, or nvlink_oversubscription",
                               label_count(uplinks).text, units_format(optics->module_Bps, UNIT_BIT_RATE).text,
                               MOST_NVSWITCH_UPLINKS);
    wiring->nvswitch_uplinks = (uint32_t)uplinks;
    return true;
}

static bool check_built_for_racks(Document *document, const Pool *pool, const cJSON *section, uint32_t racks) {
    const uint32_t most_racks = MOST_GPUS / platform_rack_gpus(pool->platform);
    if (racks >= pool_racks(pool) && racks <= most_racks)
        return true;
    return document_reject_as(document, racks > most_racks ? REJECTION_INVALID : REJECTION_NO_ROOM,
                              json_get(section, "built_for_racks"),
                              "a fabric built for %s cannot serve this pool\n"
                              "use from %u, the racks installed, to %u; or remove the key",
                              label_plural(racks, "rack").text, pool_racks(pool), most_racks);
}

bool wiring_read(Document *document, Catalog *catalog, const Pool *pool, cJSON *section, Wiring *wiring) {
    FabricSpec asked = {0};
    if (!take_platform_defaults(document, pool, section))
        return false;
    param_choose_count(document, section, "built_for_racks", larger(1, pool_racks(pool)));
    if (!param_read(document, section, fabric_params, &asked) ||
        !param_read(document, asked.storage_section, storage_params, &asked.storage))
        return false;
    if (!check_built_for_racks(document, pool, section, asked.built_for_racks))
        return false;
    if (!size(document, catalog, pool, section, asked, wiring))
        return false;
    const FabricSpec *spec = &wiring->spec;
    if (platform_joins_racks(pool->platform) && !join_racks(document, catalog, pool->platform, section, wiring))
        return false;
    if (!asked.switch_name)
        document_choose(document, section, "switch", spec->switch_name);
    param_choose_count(document, section, "radix", spec->radix);
    param_choose_count(document, section, "tiers", spec->tiers);
    param_choose_count(document, section, "leaf_downlinks", spec->leaf_downlinks);
    param_choose_count(document, section, "spine_downlinks", spec->spine_downlinks);
    if (spec->tiers == 3)
        param_choose_count(document, section, "pod_leaves", spec->pod_leaves);
    return true;
}
