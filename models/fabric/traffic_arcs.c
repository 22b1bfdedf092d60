/* A large ring is stored in pieces, called arcs. Each is a group of its own, so moving a rank reroutes only one or two.
 *
 * An arc has the ring's members in one run of NVLink domains, and those of the next island, which it sends to. */
#include "models/fabric/traffic_state.h"

#include <gsl/gsl_sort_uint.h>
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

/* A ring's `gpus` has its members in their own order, and then again in rising order. */
typedef struct {
    const GpuId *gpus;
    uint32_t count;
} Sorted;

/* How many members come before a domain. */
static uint32_t count_before(const Pool *pool, Sorted members, uint32_t domain) {
    if (domain >= pool->domains.count)
        return members.count;
    uint32_t low = 0, high = members.count;
    while (low < high) {
        const uint32_t middle = low + (high - low) / 2;
        if (members.gpus[middle].index < pool->domains.items[domain].first)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void lay_arc(Traffic *traffic, uint32_t ring, Sorted members, uint32_t arc) {
    const Pool *pool = traffic->links->pool;
    const uint32_t first = count_before(pool, members, arc * arc_domains(pool));
    const uint32_t end = count_before(pool, members, (arc + 1) * arc_domains(pool));
    const uint32_t own = end - first, next = end < members.count ? end : 0;
    const uint32_t island = own && own < members.count
                                ? count_before(pool, members, pool_domain_of(pool, members.gpus[next]) + 1) - next
                                : 0;
    GpuId *gpus = NEW(GpuId, own + island);
    memcpy(gpus, members.gpus + first, own * sizeof *gpus);
    memcpy(gpus + own, members.gpus + next, island * sizeof *gpus);
    set_arc(traffic, ring, arc, gpus, own + island);
    free(gpus);
}

typedef LIST(GpuId) GpuList;

static void sort_gpus(const GpuList *list) {
    size_t rising = 1;
    while (rising < list->count && list->items[rising - 1].index <= list->items[rising].index)
        rising++;
    if (rising < list->count)
        gsl_sort_uint(&list->items->index, 1, list->count);
}

/* All three are sorted, and so is what goes to `to`. */
static void merge(Sorted old, const GpuList *left, const GpuList *joined, GpuId *to) {
    size_t leaving = 0, joining = 0;
    for (uint32_t at = 0; at < old.count; at++) {
        while (joining < joined->count && joined->items[joining].index < old.gpus[at].index)
            *to++ = joined->items[joining++];
        if (leaving < left->count && left->items[leaving].index == old.gpus[at].index)
            leaving++;
        else
            *to++ = old.gpus[at];
    }
    while (joining < joined->count)
        *to++ = joined->items[joining++];
}

/* The arcs of some GPUs that have left or joined, and the arcs that send to those. */
static void list_arcs(const Pool *pool, Sorted members, const GpuList *changed, Worklist *arcs) {
    const uint32_t each = arc_domains(pool);
    uint32_t last = NO_INDEX;
    LIST_EACH (gpu, *changed) {
        const uint32_t arc = pool_domain_of(pool, *gpu) / each;
        if (arc == last)
            continue;
        const uint32_t before = count_before(pool, members, arc * each);
        worklist_add(arcs, pool_domain_of(pool, members.gpus[(before ? before : members.count) - 1]) / each);
        worklist_add(arcs, last = arc);
    }
}

void arcs_lay(Traffic *traffic, uint32_t index, const GpuId *gpus, uint32_t count) {
    const Pool *pool = traffic->links->pool;
    Group *ring = &traffic->groups.items[index];
    const uint32_t old_count = ring->arcs ? ring->spec.communicator_size : 0;
    if (!ring->arcs) {
        ring->arc_count = divide_up((uint32_t)pool->domains.count, arc_domains(pool));
        ring->arcs = memset(NEW(uint32_t, ring->arc_count), 0xff, ring->arc_count * sizeof(uint32_t));
    }
    GpuList left = {0}, joined = {0};
    for (uint32_t at = 0; at < larger(count, old_count); at++) {
        if (at < count && at < old_count && gpus[at].index == ring->gpus[at].index)
            continue;
        if (at < old_count)
            LIST_PUSH(left, ring->gpus[at]);
        if (at < count)
            LIST_PUSH(joined, gpus[at]);
    }
    sort_gpus(&left);
    sort_gpus(&joined);
    GpuId *both = memcpy(memory_resize(NULL, 2 * sizeof *gpus * count), gpus, sizeof *gpus * count);
    merge((Sorted){.gpus = old_count ? ring->gpus + old_count : NULL, .count = old_count}, &left, &joined,
          both + count);
    free(ring->gpus);
    ring->gpus = both;
    ring->spec.communicator_size = count;
    const Sorted members = {.gpus = both + count, .count = count};
    Worklist arcs = worklist_create(ring->arc_count);
    list_arcs(pool, members, &joined, &arcs);
    list_arcs(pool, members, &left, &arcs);
    LIST_EACH (arc, arcs.pending)
        lay_arc(traffic, index, members, *arc);
    worklist_destroy(&arcs);
    free(left.items);
    free(joined.items);
}

bool traffic_resize_ring(Traffic *traffic, GroupId id, const GpuId *gpus, uint32_t count) {
    if (!traffic->groups.items[id.index].arcs || count < SMALLEST_CUT_RING)
        return false;
    arcs_lay(traffic, id.index, gpus, count);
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
