/* Changing the size of a large job, which keeps the bodies of its stages where they are; see placement.h. */
#include "models/allocation/placement_parts.h"
#include "sim/base/integers.h"

static uint32_t stage_ranks(const Placement *placement) {
    REQUIRE(placement->request.stages > 0);
    return (uint32_t)placement->ranks.count / placement->request.stages;
}

uint32_t placement_rank_at(const Placement *placement, uint32_t place) {
    const uint32_t body = placement->body, bodies = body * placement->request.stages;
    if (!body)
        return place;
    const uint32_t stage = stage_ranks(placement), tail = stage - body;
    if (place < bodies || !tail)
        return place / body * stage + place % body;
    return (place - bodies) / tail * stage + body + (place - bodies) % tail;
}

uint32_t placement_block_of(const Placement *placement, uint32_t rank) {
    const uint32_t body = placement->body, block = placement->request.block;
    if (!body)
        return rank / block;
    const uint32_t each = stage_ranks(placement), stage = rank / each, within = rank % each;
    if (within < body)
        return (stage * body + within) / block;
    return (placement->request.stages * body + stage * (each - body) + within - body) / block;
}

/* The most ranks of a stage that make whole blocks and whole replicas, at that size. */
static uint32_t body_at(const Request *request, uint32_t gpus) {
    const uint32_t slab = (uint32_t)least_common_multiple(request->unit / request->stages, request->block);
    return gpus / request->stages / slab * slab;
}

/* Of `blocks`, keeps those that lie in the first `kept` ranks of a stage, as they are numbered in bodies of `body`. */
static void renumber_blocks(const Placement *placement, BlockList *blocks, uint32_t body) {
    const uint32_t size = placement->request.block, each = stage_ranks(placement);
    size_t count = 0;
    LIST_EACH (block, *blocks) {
        const uint32_t rank = placement_rank_at(placement, *block * size);
        if (rank % each < placement->kept)
            blocks->items[count++] = (rank / each * body + rank % each) / size;
    }
    blocks->count = count;
}

/* Lets all but the first `kept` ranks of each stage go, and numbers those anew for that size. */
static void cut_stages(Placement *placement, uint32_t gpus) {
    const uint32_t stages = placement->request.stages, before = stage_ranks(placement), after = gpus / stages;
    const uint32_t body = body_at(&placement->request, gpus);
    GpuId *ranks = NEW(GpuId, gpus);
    for (uint32_t stage = 0; stage < stages; stage++)
        for (uint32_t within = 0; within < before; within++) {
            const uint32_t rank = stage * before + within;
            if (within < placement->kept)
                ranks[stage * after + within] = placement->ranks.items[rank];
            else if (placement_holds(placement, rank))
                placement_release_rank(placement, rank);
        }
    renumber_blocks(placement, &placement->broken_blocks, body);
    renumber_blocks(placement, &placement->vacant, body);
    free(placement->ranks.items);
    placement->ranks = (GpuList){.items = ranks, .count = gpus, .capacity = gpus};
    placement->body = body;
    for (uint32_t stage = 0; stage < stages; stage++)
        for (uint32_t rank = stage * after; rank < stage * after + placement->kept; rank++) {
            Seat *seat = &placement->roster->seats[ranks[rank].index];
            if (seat->job == placement->job)
                seat->rank = rank;
        }
}

/* Gives GPUs to the places from `first` up to `end`, from the domains from `*domain` on, which have room for them. */
static void fill_places(Placement *placement, uint32_t first, uint32_t end, uint32_t *domain) {
    for (uint32_t place = first, next = 0; place < end; place++) {
        if (place % placement->request.block == 0) {
            while (!placement_has_room(placement, *domain, 0))
                ++*domain;
            next = placement->roster->pool->domains.items[*domain].first;
        }
        placement_take(placement, placement_rank_at(placement, place), &next);
    }
}

/* Blocks that ran on from one stage into the next cannot be kept, so the first change of size may keep nothing. */
PlacementOutcome placement_resize(Placement *placement, uint32_t gpus) {
    const Request *request = &placement->request;
    const uint32_t each = stage_ranks(placement), body = body_at(request, gpus);
    const bool is_all_body = body_at(request, (uint32_t)placement->ranks.count) == each;
    placement->kept = smaller(body, is_all_body ? each : placement->body);
    cut_stages(placement, gpus);
    placement_mend_and_fill(placement);
    REQUIRE(!placement->gaps && !placement->vacant.count);
    uint32_t domain = 0;
    for (uint32_t stage = 0; stage < request->stages; stage++)
        fill_places(placement, stage * body + placement->kept, (stage + 1) * body, &domain);
    fill_places(placement, request->stages * body, gpus, &domain);
    return placement->kept ? PLACEMENT_RESIZED : PLACEMENT_NEW;
}
