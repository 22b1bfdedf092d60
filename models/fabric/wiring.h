/* The scale-out fabric of a pool: what the scenario asks for, and the switches and cables that it takes.
 *
 * Each GPU has one port in each plane, and the planes are alike. The fabric is rail-optimised: a leaf serves the GPUs
 * in one position of a run of trays. Leaves form pods; every leaf has as many cables to each spine of its pod. With
 * two tiers there is one pod, and with three the spines go on to cores at full bandwidth.
 *
 * Checked: against NVIDIA's reference designs, in tests/models/fabric/wiring_test.c. */
#pragma once

#include "models/cluster/pool.h"

typedef enum { ROUTING_ADAPTIVE } Routing;

typedef struct {
    NetworkKind kind;
    uint32_t planes;
    double gpu_bandwidth_Bps, oversubscription;
    Routing routing;
    const char *switch_name;
    uint32_t radix, tiers, leaf_downlinks, spine_downlinks, pod_leaves, built_for_racks;
} FabricSpec;

/* Counts are for one plane. */
typedef struct {
    FabricSpec spec; /* with every choice made */
    double port_Bps;
    uint32_t rails, trays_per_leaf, leaves, leaf_uplinks;
    uint32_t pods, pod_spines, spine_uplinks, cores;
} Wiring;

extern const Param fabric_params[];

/* Reads `section`, sizes what it leaves out, and writes those choices back into it. */
bool wiring_read(Document *document, Catalog *catalog, const Pool *pool, cJSON *section, Wiring *wiring);

static inline uint32_t wiring_leaf_of(const Wiring *wiring, GpuId gpu) {
    return gpu.index / wiring->rails / wiring->trays_per_leaf * wiring->rails + gpu.index % wiring->rails;
}

/* Pods are filled rail by rail, so that a rail's traffic stays below the cores where it can. */
static inline uint32_t wiring_pod_of(const Wiring *wiring, uint32_t leaf) {
    return (leaf % wiring->rails * (wiring->leaves / wiring->rails) + leaf / wiring->rails) / wiring->spec.pod_leaves;
}
