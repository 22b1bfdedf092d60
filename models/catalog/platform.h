/* A platform: one kind of rack and the GPUs in it.
 *
 * FLOP/s are dense, bandwidth is per direction, and one GPU is one package. On HGX platforms a tray is an 8-GPU node.
 */
#pragma once

#include "models/catalog/catalog.h"
#include "models/catalog/interconnect.h"

typedef struct {
    uint32_t gpus_per_tray, trays_per_rack, domain_gpus;
    uint32_t nvlinks_per_gpu, nvswitches, nvswitch_uplinks;
    double nvlink_Bps, nvlink_oversubscription, nvlink_latency_s;
    double expert_launch_s;
    double bf16_flop_s, fp8_flop_s, fp4_flop_s; /* 0 where the GPU lacks the format */
    double hbm_bytes, hbm_Bps;
    const char *generation, *nvlink, *scale_out_switch; /* names of other entries */
    NetworkKind fabric_kind;
    uint32_t planes;
    double gpu_bandwidth_Bps;
    uint32_t nvswitch_asics;
    double gpu_power_w, gpu_idle_power_w, rack_power_w, liquid_share, max_supply_c, rack_weight_kg;
} Platform;

extern const CatalogKind platform_kind;

static inline uint32_t platform_rack_gpus(const Platform *platform) {
    return platform->gpus_per_tray * platform->trays_per_rack;
}

/* Whether a second NVLink layer joins several racks into one domain. */
static inline bool platform_joins_racks(const Platform *platform) {
    return platform->domain_gpus > platform_rack_gpus(platform);
}
