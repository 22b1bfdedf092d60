/* The scale-out fabric of a pool: what the scenario asks for, and the switches and cables that it takes.
 *
 * Each GPU has one port in each plane, and the planes are alike. The fabric is rail-optimised: a leaf serves the GPUs
 * in one position of a run of trays. Leaves form pods; every leaf has as many cables to each spine of its pod. With
 * two tiers there is one pod, and with three the spines go on to cores. floors.h says how halls and buildings
 * divide it, and topology.h holds the result.
 *
 * Checked: against NVIDIA's reference designs, in tests/models/fabric/wiring_test.c. */
#pragma once

#include "models/cluster/cluster.h"
#include "models/fabric/as_built_keys.h"
#include "models/fabric/topology.h"
#include "sim/base/integers.h"

typedef enum { ROUTING_ADAPTIVE, ROUTING_ECMP } Routing;
typedef enum { CROSS_RAIL_SPINE, CROSS_RAIL_NVLINK } CrossRail;
typedef enum { OPTICS_PLUGGABLE, OPTICS_CPO } OpticsChoice;
typedef enum { STORAGE_SEPARATE, STORAGE_CONVERGED } StorageNetwork;

/* These are also the names of the optics' catalog entries. */
extern const char *const optics_names[];
#define FIBRE_S_M 4.9e-9           /* light in glass */
#define NVLINK_OPTICS "nvlink-cpo" /* the catalog entry for the NVLink optics between racks */

typedef struct {
    StorageNetwork network;
    double bandwidth_Bps, tray_Bps;
    double capacity_bytes, gpu_bytes; /* 0 if they are not given */
} StorageSpec;

/* It sets only the lengths and media in the cable map. */
typedef struct {
    uint32_t row_racks;
    double rack_pitch_m, row_pitch_m, hall_gap_m, drop_m, multimode_reach_m;
} FloorPlanSpec;

/* The links between buildings. */
typedef struct {
    double distance_m, latency_s;
    double oversubscription, bandwidth_Bps; /* the bandwidth is 0 unless it is given */
    uint32_t routes;
    const char *optics;
} CampusSpec;

typedef struct {
    NetworkKind kind;
    uint32_t planes;
    double gpu_bandwidth_Bps, oversubscription, pod_oversubscription;
    double pod_distance_m;
    bool crosses_walls;
    cJSON *campus_section;
    CampusSpec campus;
    Routing routing;
    uint32_t queue_pairs;
    CrossRail cross_rail;
    bool in_network_reduction;
    OpticsChoice optics;
    double nvlink_oversubscription, nvlink_latency_s;
    cJSON *floor_plan_section;
    FloorPlanSpec floor_plan;
    cJSON *storage_section;
    StorageSpec storage;
    const char *switch_name;
    uint32_t radix, tiers, leaf_downlinks, spine_downlinks, pod_leaves, built_for_racks;
    AsBuiltSpec as_built;
} FabricSpec;

/* Counts are for one plane. */
typedef struct {
    FabricSpec spec; /* with every choice made */
    double port_Bps;
    double rack_nvlink_Bps;    /* from one rack to the others of its NVLink domain */
    uint32_t nvswitch_uplinks; /* that share `rack_nvlink_Bps`, for each switch tray; 0 if a domain is one rack */
    double congested_share;    /* the usable share of a cable between switches */
    uint32_t rails, trays_per_leaf, leaves, leaf_uplinks;
    uint32_t pods, pod_spines, spine_uplinks;
    uint32_t buildings, building_cores, cores;
    uint32_t fibres, fibre_links; /* over all planes: how many there are, and the most links in one */
    Topology topology;
    /* The racks that the scenario builds it for, and the most that its spines or cores could serve. The most is worked
     * out only while REJECTION_NO_ROOM is waived, when the fabric grows past both counts if it must. */
    uint32_t asked_racks, most_racks;
    /* The wiring has a slot for each rack that it serves. In a phase of an expansion it may serve only some of the
     * pool's racks, or serve them out of order; the two maps then say which rack is in which slot. Otherwise the maps
     * are NULL. A rack that is not served borrows another rack's slot, so that a job which is still leaving it can be
     * priced. */
    uint32_t racks, rack_trays;
    const uint32_t *slot_of_rack, *rack_in_slot;
} Wiring;

extern const Param fabric_params[], storage_params[], campus_params[], floor_plan_params[];

/* Reads `section`, sizes what it leaves out, and writes those choices back into it. */
bool wiring_read(Document *document, Catalog *catalog, const Cluster *cluster, const Pool *pool, cJSON *section,
                 Wiring *wiring);

static inline bool wiring_serves(const Wiring *wiring, uint32_t rack) {
    return !wiring->slot_of_rack || (wiring->racks && wiring->rack_in_slot[wiring->slot_of_rack[rack]] == rack);
}

/* A GPU's number among those that the wiring serves. */
static inline uint32_t wiring_gpu_position(const Wiring *wiring, GpuId gpu) {
    const uint32_t each = wiring->rack_trays * wiring->rails;
    return wiring->slot_of_rack ? wiring->slot_of_rack[gpu.index / each] * each + gpu.index % each : gpu.index;
}

/* The pool's tray at a position among those that the wiring serves; NO_INDEX if that slot is empty. */
static inline uint32_t wiring_tray_at(const Wiring *wiring, uint32_t position) {
    const uint32_t each = wiring->rack_trays;
    const uint32_t slot = position / each;
    if (slot >= wiring->racks)
        return NO_INDEX;
    return wiring->rack_in_slot ? wiring->rack_in_slot[slot] * each + position % each : position;
}

static inline uint32_t wiring_leaf_of(const Wiring *wiring, GpuId gpu) {
    return wiring->topology.leaf_of_gpu[wiring_gpu_position(wiring, gpu)];
}

/* The GPUs that a leaf is cabled for, some of which may not have come yet. */
static inline uint32_t wiring_leaf_gpus(const Wiring *wiring, uint32_t leaf) {
    return wiring->topology.leaf_starts[leaf + 1] - wiring->topology.leaf_starts[leaf];
}

/* One of those, as its index in the pool; NO_INDEX if its rack's slot is empty. */
static inline uint32_t wiring_leaf_gpu(const Wiring *wiring, uint32_t leaf, uint32_t number) {
    const uint32_t position = wiring->topology.leaf_gpus[wiring->topology.leaf_starts[leaf] + number];
    const uint32_t tray = wiring_tray_at(wiring, position / wiring->rails);
    return tray == NO_INDEX ? NO_INDEX : tray * wiring->rails + position % wiring->rails;
}

static inline uint32_t wiring_pod_of(const Wiring *wiring, uint32_t leaf) {
    return wiring->topology.pod_of_leaf[leaf];
}

static inline uint32_t wiring_building_of(const Wiring *wiring, GpuId gpu) {
    return wiring->buildings > 1 ? wiring->topology.building_of_pod[wiring_pod_of(wiring, wiring_leaf_of(wiring, gpu))]
                                 : 0;
}

/* A leaf's uplinks go to the spines of its pod in turn, and a pod's uplinks to its building's cores in turn. */
static inline uint32_t wiring_spine_of(const Wiring *wiring, uint32_t leaf, uint32_t uplink) {
    return wiring_pod_of(wiring, leaf) * wiring->pod_spines + uplink % wiring->pod_spines;
}

static inline uint32_t wiring_core_of(const Wiring *wiring, uint32_t spine, uint32_t uplink) {
    return wiring->topology.building_of_pod[spine / wiring->pod_spines] * wiring->building_cores +
           (spine % wiring->pod_spines * wiring->spine_uplinks + uplink) % wiring->building_cores;
}

/* The core at one `end` of a long link, in the link's plane. A fibre's links go to the planes in turn, and those of all
 * a building's fibres to its cores in turn. */
static inline uint32_t wiring_long_core_of(const Wiring *wiring, uint32_t fibre, uint32_t link, uint32_t end) {
    const Fibre *own = &wiring->topology.fibres[fibre];
    return own->buildings[end] * wiring->building_cores +
           (fibre * own->links + link) / wiring->spec.planes % wiring->building_cores;
}

/* The number of a cable among all of its kind in this wiring. parts.h gives its index in the pool. */
static inline uint32_t wiring_uplink_number(const Wiring *wiring, uint32_t plane, uint32_t leaf, uint32_t uplink) {
    return (plane * wiring->leaves + leaf) * wiring->leaf_uplinks + uplink;
}

/* Whether traffic for another rail first hops over NVLink to the tray's GPU on that rail, as NCCL's PXN does. */
static inline bool wiring_relays(const Wiring *wiring) {
    return wiring->spec.cross_rail == CROSS_RAIL_NVLINK;
}
