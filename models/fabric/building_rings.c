#include "models/fabric/building_rings.h"

#include "models/fabric/communicator.h"

static double kept_share(uint32_t ranks) {
    return (ranks - 1.0) / ranks;
}

double building_rings_saving(const Links *links, const GpuId *gpus, uint32_t count) {
    const Wiring *wiring = links->wiring;
    const Pool *pool = links->pool;
    if (wiring->buildings < 2)
        return 0;
    bool *has_domain = NEW(bool, pool->domains.count), *has_building = NEW(bool, wiring->buildings);
    for (uint32_t i = 0; i < count; i++)
        has_domain[pool_domain_of(pool, gpus[i])] = true;
    /* The plain ring takes the domains in order, and so may enter a building more than once. */
    uint32_t buildings = 0, crossings = 0, first = NO_INDEX, last = NO_INDEX;
    for (uint32_t domain = 0; domain < pool->domains.count; domain++) {
        if (!has_domain[domain])
            continue;
        const uint32_t building = wiring_building_of(wiring, (GpuId){.index = pool->domains.items[domain].first});
        buildings += !has_building[building];
        has_building[building] = true;
        crossings += last != NO_INDEX && building != last;
        first = first == NO_INDEX ? building : first;
        last = building;
    }
    crossings += first != last;
    free(has_domain);
    free(has_building);
    return crossings ? 1 - kept_share(buildings) / kept_share(count) * buildings / crossings : 0;
}

/* A communicator whose islands are the buildings that have any of the GPUs. The caller frees `by_rail` and `starts`. */
static Communicator by_building(const Router *router, const GpuId *gpus, uint32_t count) {
    const Wiring *wiring = router->links->wiring;
    Communicator whole = {
        .router = router, .by_rail = NEW(GpuId, count), .starts = NEW(uint32_t, wiring->buildings + 1)};
    for (uint32_t building = 0; building < wiring->buildings; building++) {
        for (uint32_t i = 0; i < count; i++)
            if (wiring_building_of(wiring, gpus[i]) == building)
                whole.by_rail[whole.count++] = gpus[i];
        if (whole.count > whole.starts[whole.islands])
            whole.starts[++whole.islands] = whole.count;
    }
    return whole;
}

static Spread emit_within(const Communicator *whole, const Transfer *transfer) {
    Spread largest = {0};
    for (uint32_t building = 0; building < whole->islands; building++) {
        const uint32_t count = communicator_size(whole, building);
        const Transfer own = {.pattern = transfer->pattern,
                              .bytes = transfer->bytes * kept_share(count) / kept_share(whole->count)};
        const Spread spread = patterns_emit(whole->router, &own, whole->by_rail + whole->starts[building], count);
        largest = spread.ranks > largest.ranks ? spread : largest;
    }
    return largest;
}

static Spread emit_between(const Communicator *whole, const Transfer *transfer) {
    const uint32_t buildings = whole->islands, hops = buildings > 1 ? buildings : 0;
    const double passes = transfer->pattern == PATTERN_RING_TWICE ? 2 : 1;
    for (uint32_t building = 0; building < hops; building++)
        communicator_stripe(whole, building, (building + 1) % buildings,
                            passes * transfer->bytes * kept_share(buildings));
    return (Spread){.ranks = buildings,
                    .islands = buildings,
                    .widest = 1,
                    .spine_hops = hops,
                    .core_hops = hops,
                    .building_hops = hops};
}

Spread building_rings_emit(const Router *router, const Transfer *transfer, const GpuId *gpus, uint32_t count) {
    const Communicator whole = by_building(router, gpus, count);
    const Spread spread =
        transfer->buildings == WITHIN_BUILDINGS ? emit_within(&whole, transfer) : emit_between(&whole, transfer);
    free(whole.by_rail);
    free(whole.starts);
    return spread;
}
