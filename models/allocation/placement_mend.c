/* Filling the gaps that faults leave in a placement, and leaving blocks vacant. */
#include "models/allocation/placement_parts.h"
#include "sim/base/integers.h"

/* A domain with room for the block that has that rank: in the pod of `near` if there is one, or else in its building.
 * NO_INDEX if the pool has none. */
static uint32_t nearest_with_room(const Placement *placement, uint32_t near, uint32_t rank) {
    for (ZoneKind kind = 0; kind <= ZONE_KINDS; kind++) {
        const uint32_t *of_domain = kind < ZONE_KINDS ? placement->request.zones[kind].of_domain : NULL;
        if (kind < ZONE_KINDS && !of_domain)
            continue;
        const Area area = {.of_domain = of_domain, .zone = of_domain ? of_domain[near] : 0};
        for (uint32_t domain = 0; domain < placement->roster->pool->domains.count; domain++)
            if (area_has(area, domain) && placement_has_room(placement, domain, rank))
                return domain;
    }
    return NO_INDEX;
}

/* Moves all the job's ranks in a domain to one of that building where it has none. False if no such domain has room. */
static bool move_domain(Placement *placement, uint32_t from) {
    const Pool *pool = placement->roster->pool;
    const GpuRange gpus = pool->domains.items[from];
    const uint32_t *zone_of = placement->request.zones[ZONE_BUILDING].of_domain;
    const Area building = {.of_domain = zone_of, .zone = zone_of ? zone_of[from] : 0};
    uint32_t to = 0;
    while (to < pool->domains.count &&
           (!area_has(building, to) || placement->held[to] || placement_free_in(placement, to) < placement->held[from]))
        to++;
    if (to == pool->domains.count)
        return false;
    for (uint32_t gpu = gpus.first, next = pool->domains.items[to].first; gpu < gpus.first + gpus.count; gpu++) {
        const Seat seat = placement->roster->seats[gpu];
        if (seat.job != placement->job)
            continue;
        placement_release_rank(placement, seat.rank);
        placement_take(placement, seat.rank, &next);
        LIST_PUSH(placement->moved_ranks, seat.rank);
    }
    return true;
}

/* False if it still has gaps. */
static bool mend_block(Placement *placement, uint32_t block, bool may_move) {
    const Pool *pool = placement->roster->pool;
    const uint32_t start = block * placement->request.block, size = placement_block_at(placement, start);
    REQUIRE(size > 0);
    const uint32_t first = start - start % size, end = smaller(first + size, (uint32_t)placement->ranks.count);
    uint32_t domain = placement_domain_of(placement, placement->ranks.items[placement_rank_at(placement, first)]),
             gaps = 0;
    for (uint32_t place = first; place < end; place++)
        gaps += !placement_is_usable(placement, placement_rank_at(placement, place));
    const bool moves = gaps > placement_free_in(placement, domain);
    if (moves && may_move && placement->request.keeps_shape && move_domain(placement, domain))
        return true;
    if (moves) {
        domain = may_move ? nearest_with_room(placement, domain, first) : NO_INDEX;
        if (domain == NO_INDEX)
            return false;
    }
    uint32_t next = pool->domains.items[domain].first;
    for (uint32_t place = first; gaps && place < end; place++) {
        const uint32_t rank = placement_rank_at(placement, place);
        if (moves || !placement_is_usable(placement, rank)) {
            placement_release_rank(placement, rank);
            placement_take(placement, rank, &next);
            LIST_PUSH(placement->moved_ranks, rank);
        }
    }
    return true;
}

static void mend_blocks_from(Placement *placement, uint32_t first_rank, bool may_move) {
    size_t kept = 0;
    LIST_EACH (block, placement->broken_blocks)
        if ((*block * placement->request.block < first_rank || !mend_block(placement, *block, may_move)) &&
            !(kept && placement->broken_blocks.items[kept - 1] == *block))
            placement->broken_blocks.items[kept++] = *block;
    placement->broken_blocks.count = kept;
}

static void mend_blocks(Placement *placement, bool may_move) {
    mend_blocks_from(placement, 0, may_move);
}

/* Gaps are filled in place first, before a block that moves can take the spares of their domain. */
void placement_mend_all(Placement *placement) {
    mend_blocks(placement, false);
    mend_blocks(placement, true);
}

void placement_mend_in_place(Placement *placement) {
    placement->moved_ranks.count = placement->released.count = placement->taken.count = 0;
    mend_blocks(placement, false);
}

void placement_mend_by_moving(Placement *placement) {
    mend_blocks(placement, true);
}

void placement_mend_from(Placement *placement, uint32_t first_rank) {
    placement->moved_ranks.count = placement->released.count = placement->taken.count = 0;
    mend_blocks_from(placement, first_rank, false);
    mend_blocks_from(placement, first_rank, true);
}

/* A vacant block goes back to its own domain before any other block can, so that no GPU is named twice. */
static void fill_vacancies(Placement *placement, bool anywhere) {
    const Pool *pool = placement->roster->pool;
    const uint32_t size = placement->request.block;
    size_t kept = 0;
    LIST_EACH (block, placement->vacant) {
        const uint32_t home =
            placement_domain_of(placement, placement->ranks.items[placement_rank_at(placement, *block * size)]);
        const uint32_t domain = anywhere ? nearest_with_room(placement, home, 0) : home;
        if (domain == NO_INDEX || !placement_has_room(placement, domain, 0)) {
            placement->vacant.items[kept++] = *block;
            continue;
        }
        for (uint32_t place = *block * size, next = pool->domains.items[domain].first; place < (*block + 1) * size;
             place++) {
            const uint32_t rank = placement_rank_at(placement, place);
            placement_take(placement, rank, &next);
            LIST_PUSH(placement->moved_ranks, rank);
        }
    }
    placement->vacant.count = kept;
}

void placement_mend_and_fill(Placement *placement) {
    fill_vacancies(placement, false);
    placement_mend_all(placement);
    fill_vacancies(placement, true);
}

void placement_mend_or_vacate(Placement *placement) {
    const uint32_t size = placement->request.block;
    placement_mend_and_fill(placement);
    LIST_EACH (block, placement->broken_blocks) {
        if (!placement_holds(placement, placement_rank_at(placement, *block * size)))
            continue;
        for (uint32_t place = *block * size; place < (*block + 1) * size; place++)
            placement_release_rank(placement, placement_rank_at(placement, place));
        LIST_PUSH(placement->vacant, *block);
    }
    placement->broken_blocks.count = 0;
}
