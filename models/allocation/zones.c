#include "models/allocation/zones.h"

#include <string.h>

static uint32_t count_costly(const Wiring *wiring, ZoneKind kind) {
    const CampusSpec *campus = &wiring->spec.campus;
    if (kind == ZONE_POD)
        return wiring->spec.pod_oversubscription > 1 ? wiring->pods : 0;
    return campus->latency_s > 0 || campus->bandwidth_Bps > 0 || campus->oversubscription > 1 ? wiring->buildings : 0;
}

Zones zones_find(Arena *arena, const Pool *pool, const Wiring *wiring, ZoneKind kind) {
    const uint32_t count = count_costly(wiring, kind);
    if (count < 2)
        return (Zones){0};
    uint32_t *of_domain = arena_adopt(arena, NEW(uint32_t, pool->domains.count));
    for (size_t domain = 0; domain < pool->domains.count; domain++) {
        const GpuId first = {.index = pool->domains.items[domain].first};
        of_domain[domain] =
            kind == ZONE_POD ? wiring_pod_of(wiring, wiring_leaf_of(wiring, first)) : wiring_building_of(wiring, first);
    }
    return (Zones){.of_domain = of_domain, .count = count};
}

/* Gives each stage the next `each` of `from`, at `offset` among its ranks. */
static void deal(RankShape shape, const GpuId *from, uint32_t each, uint32_t offset, GpuId *gpus) {
    const size_t stage_ranks = shape.ranks / shape.stages;
    for (size_t stage = 0; each && stage < shape.stages; stage++)
        memcpy(gpus + stage * stage_ranks + offset, from + stage * each, each * sizeof *gpus);
}

void zones_deal_replicas(Zones zones, const Pool *pool, RankShape shape, GpuId *gpus) {
    if (shape.ranks % (shape.stages * shape.block))
        return; /* blocks reach from one stage into the next */
    GpuId *given = memory_copy(gpus, shape.ranks, sizeof *gpus);
    GpuId *in_zone = NEW(GpuId, shape.ranks), *left_over = NEW(GpuId, shape.ranks);
    uint32_t offset = 0, left = 0;
    for (uint32_t zone = 0; zone < zones.count; zone++) {
        uint32_t count = 0;
        for (uint32_t first = 0; first < shape.ranks; first += shape.block) {
            if (zones.of_domain[pool_domain_of(pool, given[first])] != zone)
                continue;
            memcpy(in_zone + count, given + first, shape.block * sizeof *gpus);
            count += shape.block;
        }
        const uint32_t each = count / shape.stages / shape.slab * shape.slab, dealt = each * shape.stages;
        deal(shape, in_zone, each, offset, gpus);
        offset += each;
        memcpy(left_over + left, in_zone + dealt, (count - dealt) * sizeof *gpus);
        left += count - dealt;
    }
    deal(shape, left_over, left / shape.stages, offset, gpus);
    free(given);
    free(in_zone);
    free(left_over);
}
