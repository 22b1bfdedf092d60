/* Other GPUs that a job could move to. Nothing here changes the roster. */
#include "models/operations/placement.h"

#include "sim/integers.h"

typedef struct {
    uint32_t domain, blocks;
} Offer;

static int fullest_first(const void *first, const void *second) {
    const Offer *a = first, *b = second;
    if (a->blocks != b->blocks)
        return a->blocks > b->blocks ? -1 : 1;
    return a->domain < b->domain ? -1 : 1;
}

/* Cuts the offers, which are in falling order, down to `wanted` blocks. Returns how many of them that takes. */
static uint32_t accept_offers(Offer *offers, uint32_t wanted, Gathering way) {
    uint32_t used = 0;
    for (uint32_t offered = 0; offered < wanted; used++)
        offered += offers[used].blocks;
    for (uint32_t left = used; way == GATHER_EVENLY && left > 0; left--) {
        offers[left - 1].blocks = smaller(offers[left - 1].blocks, wanted / left);
        wanted -= offers[left - 1].blocks;
    }
    return used;
}

static bool could_have(const Placement *placement, uint32_t gpu) {
    const Seat seat = placement->roster->seats[gpu];
    return seat.reach >= placement->request.reach && (seat.job == NO_INDEX || seat.job == placement->job);
}

GpuList placement_gathered(const Placement *placement, Gathering way) {
    const Pool *pool = placement->roster->pool;
    const uint32_t block = placement_widest_block(placement), unit = placement->request.unit;
    uint32_t wanted = placement_capacity(placement);
    Offer *offers = NEW(Offer, pool->domains.count);
    for (uint32_t domain = 0; domain < pool->domains.count; domain++)
        offers[domain] =
            (Offer){domain, request_blocks_from(&placement->request, block, placement_usable_in(placement, domain))};
    qsort(offers, pool->domains.count, sizeof *offers, fullest_first);
    const uint32_t used = accept_offers(offers, divide_up(wanted, block), way);
    if (way == GATHER_SMALLER) {
        uint32_t room = 0;
        for (uint32_t i = 0; i + 1 < used; i++)
            room += offers[i].blocks * block;
        wanted = room / unit * unit;
    }
    GpuList gpus = {0};
    for (const Offer *offer = offers; offer < offers + used && wanted >= placement->request.least_gpus; offer++) {
        const uint32_t end = smaller(wanted, (uint32_t)gpus.count + offer->blocks * block);
        for (uint32_t gpu = pool->domains.items[offer->domain].first; gpus.count < end; gpu++)
            if (could_have(placement, gpu))
                LIST_PUSH(gpus, (GpuId){gpu});
    }
    free(offers);
    return gpus;
}

static bool block_is_whole(const Placement *placement, uint32_t first, uint32_t end) {
    for (uint32_t rank = first; rank < end; rank++)
        if (!placement_is_usable(placement, rank))
            return false;
    return true;
}

GpuList placement_with_blocks_moved(const Placement *placement) {
    const Roster *roster = placement->roster;
    const Request *request = &placement->request;
    const uint32_t ranks = (uint32_t)placement->ranks.count;
    GpuList gpus = {memory_copy(placement->ranks.items, ranks, sizeof(GpuId)), ranks, ranks};
    uint32_t domain = 0, offered = 0, next = 0, moved = 0;
    for (uint32_t first = 0; first < ranks; first += request->block) {
        const uint32_t end = smaller(first + request->block, ranks);
        if (block_is_whole(placement, first, end))
            continue;
        for (; !offered && domain < roster->pool->domains.count; domain++) {
            const bool barred = request->one_block_per_domain && placement->held[domain];
            offered =
                barred ? 0 : request_blocks_from(request, request->block, roster->free_gpus[domain][request->reach]);
            next = roster->pool->domains.items[domain].first;
        }
        if (!offered)
            break;
        for (uint32_t rank = first; rank < end; next++)
            if (could_have(placement, next) && roster->seats[next].job == NO_INDEX)
                gpus.items[rank++] = (GpuId){next};
        offered--;
        moved++;
    }
    gpus.count = moved ? ranks : 0;
    return gpus;
}
