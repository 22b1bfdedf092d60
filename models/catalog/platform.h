/* A platform: one kind of rack and the GPUs in it.
 *
 * FLOP/s are dense, bandwidth is per direction, and one GPU is one package. On HGX platforms a tray is an 8-GPU node.
 */
#pragma once

#include "models/catalog/catalog.h"
#include "models/catalog/interconnect.h"

enum { MOST_SHELVES = 1024 };

enum { MOST_NVSWITCH_UPLINKS = 1024 };

typedef struct {
    uint32_t gpus_per_tray, trays_per_rack, domain_gpus;
    uint32_t nvlinks_per_gpu, nvswitches;
    uint32_t nvswitch_uplinks; /* 0 if the wiring chooses; read the count in use from the wiring */
    double nvlink_Bps, nvlink_oversubscription, nvlink_latency_s;
    double host_link_Bps;
    double bf16_flop_s, fp8_flop_s, fp4_flop_s; /* 0 where the GPU lacks the format */
    double hbm_bytes, hbm_visible, hbm_Bps;
    const char *generation, *nvlink, *scale_out_switch; /* names of other entries */
    const char *gpu;                                    /* NULL if it is not given */
    NetworkKind fabric_kind;
    uint32_t planes;
    double gpu_bandwidth_Bps;
    uint32_t nvswitch_asics;
    const char *envelope;
    double gpu_power_w, gpu_idle_power_w, host_power_w, nvswitch_power_w, fan_share, stored_j;
    uint32_t shelves; /* 0 if they are sized to fit */
    double shelf_power_w, shelf_efficiency;
    bool takes_800_vdc;
    double liquid_share, design_supply_c, max_supply_c, max_return_c, pressure_drop_pa, coolant_m3;
    double rack_power_w, rack_weight_kg, price;
} Platform;

extern const CatalogKind platform_kind;

static inline uint32_t platform_rack_gpus(const Platform *platform) {
    return platform->gpus_per_tray * platform->trays_per_rack;
}

/* The GPU memory that the driver lets a program use. */
static inline double platform_visible_bytes(const Platform *platform) {
    return platform->hbm_bytes * (platform->hbm_visible > 0 ? platform->hbm_visible : 1);
}

/* Whether a second NVLink layer joins several racks into one domain. */
static inline bool platform_joins_racks(const Platform *platform) {
    return platform->domain_gpus > platform_rack_gpus(platform);
}
