/* A large ring is kept as arcs, each a group of its own, so that a change routes only the arcs that it touches.
 *
 * An arc has the ring's members in one run of NVLink domains, and those of the next island, which it sends to. */
#include "models/fabric/traffic_state.h"

#include <string.h>

enum { SMALLEST_CUT_RING = 512, ARC_GPUS = 512 };

static uint32_t arc_domains(const Pool *pool) {
    return divide_up(ARC_GPUS, pool->platform->domain_gpus);
}

bool arcs_suit(const Traffic *traffic, const GroupSpec *spec) {
    return spec->transfer.pattern == PATTERN_RING && spec->communicators == 1 &&
           spec->communicator_size >= SMALLEST_CUT_RING && !spec->transfer.arc.count && !traffic->solver &&
           spec->transfer.buildings == THROUGH_BUILDINGS && traffic->links->scope == NVLINK_DOMAIN;
}

static void set_arc(Traffic *traffic, uint32_t ring, uint32_t arc, const GpuId *gpus, uint32_t count) {
    const Pool *pool = traffic->links->pool;
    const uint32_t old = traffic->groups.items[ring].arcs[arc];
    if (old != NO_INDEX) {
        Group *group = &traffic->groups.items[old];
        if (group->spec.communicator_size == count && memcmp(group->gpus, gpus, count * sizeof *gpus) == 0)
            return;
        if (count) {
            free(group->gpus);
            group->gpus = NEW(GpuId, count);
            group->spec.communicator_size = count;
            traffic_move_group(traffic, (GroupId){.index = old}, gpus);
            return;
        }
        traffic_remove_group(traffic, (GroupId){.index = old});
        traffic_mark_stale(traffic, ring);
    }
    GroupSpec spec = traffic->groups.items[ring].spec;
    spec.communicator_size = count;
    spec.transfer.arc = (GpuRange){.first = arc * arc_domains(pool), .count = arc_domains(pool)};
    const uint32_t index = count ? traffic_add_group(traffic, spec, gpus).index : NO_INDEX;
    traffic->groups.items[ring].arcs[arc] = index;
    if (count)
        traffic->groups.items[index].ring = ring;
}

/* Appends those of `gpus` that are in their lowest domain. */
static uint32_t add_first_island(const Pool *pool, const GpuId *gpus, uint32_t count, GpuId *to) {
    uint32_t lowest = UINT32_MAX, added = 0;
    for (uint32_t i = 0; i < count; i++)
        lowest = smaller(lowest, gpus[i].index);
    const GpuRange domain = pool->domains.items[pool_domain_of(pool, (GpuId){.index = lowest})];
    for (uint32_t i = 0; i < count; i++)
        if (gpus[i].index < domain.first + domain.count)
            to[added++] = gpus[i];
    return added;
}

void arcs_lay(Traffic *traffic, uint32_t ring, const GpuId *gpus) {
    const Pool *pool = traffic->links->pool;
    Group *group = &traffic->groups.items[ring];
    const uint32_t size = group->spec.communicator_size, each = arc_domains(pool),
                   arcs = divide_up((uint32_t)pool->domains.count, each);
    REQUIRE(arcs);
    if (!group->arcs)
        group->arcs = memset(NEW(uint32_t, arcs), 0xff, arcs * sizeof(uint32_t));
    group->arc_count = arcs;
    uint32_t *starts = NEW(uint32_t, arcs + 2), *homes = NEW(uint32_t, size);
    GpuId *sorted = NEW(GpuId, 2 * (size_t)size), *members = sorted + size;
    GpuRange domain = {0};
    for (uint32_t i = 0, home = 0; i < size; i++) {
        if (gpus[i].index - domain.first >= domain.count) { /* neighbours mostly share one */
            domain = pool->domains.items[pool_domain_of(pool, gpus[i])];
            home = pool_domain_of(pool, gpus[i]) / each;
        }
        homes[i] = home;
        starts[homes[i] + 2]++;
    }
    for (uint32_t arc = 0; arc < arcs; arc++)
        starts[arc + 2] += starts[arc + 1];
    for (uint32_t i = 0; i < size; i++)
        sorted[starts[homes[i] + 1]++] = gpus[i];
    for (uint32_t arc = 0; arc < arcs; arc++) {
        uint32_t count = starts[arc + 1] - starts[arc];
        memcpy(members, sorted + starts[arc], count * sizeof *members);
        for (uint32_t next = (arc + 1) % arcs; count && next != arc; next = (next + 1) % arcs)
            if (starts[next + 1] > starts[next]) {
                count +=
                    add_first_island(pool, sorted + starts[next], starts[next + 1] - starts[next], members + count);
                break;
            }
        set_arc(traffic, ring, arc, members, count);
    }
    free(starts);
    free(homes);
    free(sorted);
}

bool traffic_resize_ring(Traffic *traffic, GroupId id, const GpuId *gpus, uint32_t count) {
    Group *ring = &traffic->groups.items[id.index];
    if (!ring->arcs || count < SMALLEST_CUT_RING)
        return false;
    free(ring->gpus);
    ring->gpus = NEW(GpuId, count);
    ring->spec.communicator_size = count;
    traffic_move_group(traffic, id, gpus);
    traffic_mark_stale(traffic, id.index);
    return true;
}

TransferTime arcs_transfer_time(const Traffic *traffic, const Group *ring) {
    TransferTime whole = {.spread.ranks = ring->spec.communicator_size};
    for (uint32_t arc = 0; arc < ring->arc_count; arc++) {
        if (ring->arcs[arc] == NO_INDEX)
            continue;
        const TransferTime *part = &traffic->groups.items[ring->arcs[arc]].transfer_time;
        whole.nvlink_s = part->nvlink_s > whole.nvlink_s ? part->nvlink_s : whole.nvlink_s;
        whole.network_s = part->network_s > whole.network_s ? part->network_s : whole.network_s;
        whole.spread.islands += part->spread.islands;
        whole.spread.widest = larger(whole.spread.widest, part->spread.widest);
        whole.spread.rack_hops += part->spread.rack_hops;
        whole.spread.spine_hops += part->spread.spine_hops;
        whole.spread.core_hops += part->spread.core_hops;
        whole.spread.building_hops += part->spread.building_hops;
    }
    return whole;
}
