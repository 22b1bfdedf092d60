/* Other GPUs that a job could move to. Nothing here changes the roster. */
#include "models/allocation/placement.h"

#include "sim/base/integers.h"

typedef struct {
    uint32_t domain, blocks;
} Offer;

static int fullest_first(const void *first, const void *second) {
    const Offer *a = first, *b = second;
    if (a->blocks != b->blocks)
        return a->blocks > b->blocks ? -1 : 1;
    return a->domain < b->domain ? -1 : 1;
}

static bool could_have(const Placement *placement, uint32_t gpu) {
    const Seat seat = placement->roster->seats[gpu];
    return seat.reach >= placement->request.reach && (seat.job == NO_INDEX || seat.job == placement->job);
}

/* A placement in the making. */
typedef struct {
    const Placement *placement;
    uint32_t block;
    bool *shunned; /* for each GPU: it is a flapper, or has been taken already */
    Offer *offers; /* for each domain, the fullest first */
    uint32_t count;
    GpuList gpus;
} Draft;

static Draft draft_create(const Placement *placement) {
    const Pool *pool = placement->roster->pool;
    const uint32_t domains = (uint32_t)pool->domains.count;
    const Draft draft = {.placement = placement,
                         .block = placement_widest_block(placement),
                         .shunned = NEW(bool, pool_gpus(pool)),
                         .offers = NEW(Offer, domains),
                         .count = domains};
    uint32_t *flappers = NEW(uint32_t, domains);
    LIST_EACH (flapper, placement->roster->outages.flappers) {
        draft.shunned[flapper->gpu.index] = true;
        flappers[pool_domain_of(pool, flapper->gpu)] += could_have(placement, flapper->gpu.index);
    }
    for (uint32_t domain = 0; domain < domains; domain++) {
        const uint32_t gpus =
            request_allows(&placement->request, domain) ? placement_usable_in(placement, domain) - flappers[domain] : 0;
        draft.offers[domain] =
            (Offer){.domain = domain, .blocks = request_blocks_from(&placement->request, draft.block, gpus)};
    }
    free(flappers);
    qsort(draft.offers, domains, sizeof *draft.offers, fullest_first);
    return draft;
}

/* The end of the run of offers from `first` that holds so many GPUs; 0 if the rest are too few. */
static uint32_t end_of_run(const Draft *draft, uint32_t first, uint32_t gpus) {
    uint32_t end = first;
    for (uint32_t offered = 0; offered < gpus; offered += draft->offers[end++].blocks * draft->block)
        if (end == draft->count)
            return 0;
    return end;
}

/* The job's size on the offers before `end`. */
static uint32_t size_on(const Draft *draft, uint32_t end) {
    const Request *request = &draft->placement->request;
    uint32_t room = 0;
    for (uint32_t i = 0; i < end; i++)
        room += draft->offers[i].blocks * draft->block;
    return smaller(request->most_gpus, room / request->unit * request->unit);
}

/* Cuts a run of offers down to even shares of so many GPUs. */
static void even_out(Draft *draft, uint32_t first, uint32_t end, uint32_t gpus) {
    for (uint32_t blocks = divide_up(gpus, draft->block); end > first; end--) {
        Offer *last = &draft->offers[end - 1];
        last->blocks = smaller(last->blocks, blocks / (end - first));
        blocks -= last->blocks;
    }
}

/* Takes so many GPUs from the offers from `first` on, which have them. */
static void take_from(Draft *draft, uint32_t first, uint32_t gpus) {
    const Pool *pool = draft->placement->roster->pool;
    for (Offer *offer = draft->offers + first; gpus; offer++) {
        uint32_t here = smaller(gpus, offer->blocks * draft->block);
        gpus -= here;
        offer->blocks -= divide_up(here, draft->block);
        for (uint32_t gpu = pool->domains.items[offer->domain].first; here; gpu++) {
            if (draft->shunned[gpu] || !could_have(draft->placement, gpu))
                continue;
            draft->shunned[gpu] = true;
            LIST_PUSH(draft->gpus, (GpuId){.index = gpu});
            here--;
        }
    }
}

/* Spreads each of so many equal pieces evenly over domains of its own; or, if it fits in one, keeps it there. Takes
 * nothing if that cannot be done. */
static void take_in_pieces(Draft *draft, uint32_t gpus, uint32_t pieces, bool tightly) {
    const uint32_t piece = gpus / pieces, domain_gpus = draft->placement->roster->pool->platform->domain_gpus,
                   most_domains = tightly ? divide_up(piece, domain_gpus - domain_gpus % draft->block) : draft->count;
    for (uint32_t first = 0; draft->gpus.count < gpus;) {
        const uint32_t end = end_of_run(draft, first, piece);
        if (!end || end - first > most_domains || (pieces > 1 && piece % draft->block)) {
            draft->gpus.count = 0;
            return;
        }
        if (end > first + 1)
            even_out(draft, first, end, piece);
        take_from(draft, first, piece);
        first = draft->offers[first].blocks * draft->block >= piece ? first : end;
    }
}

/* At so many units below the size that this way would give it. */
static GpuList gather(const Placement *placement, Gathering way, uint32_t fewer_units) {
    Draft draft = draft_create(placement);
    uint32_t gpus = size_on(&draft, draft.count);
    if (way == GATHER_SMALLER && gpus)
        gpus = size_on(&draft, end_of_run(&draft, 0, gpus) - 1);
    gpus -= smaller(gpus, fewer_units * placement->request.unit);
    if (gpus >= placement->request.least_gpus) {
        if (way == GATHER_FULLEST_FIRST || way == GATHER_SMALLER)
            take_from(&draft, 0, gpus);
        else
            take_in_pieces(&draft, gpus, way == GATHER_EVENLY ? 1 : placement->request.stages,
                           way == GATHER_SMALLER_STAGES);
    }
    request_order_gpus(&placement->request, placement->roster->pool, draft.block, draft.gpus.items,
                       (uint32_t)draft.gpus.count);
    free(draft.shunned);
    free(draft.offers);
    return draft.gpus;
}

GpuList placement_gathered(const Placement *placement, Gathering way) {
    enum { MOST_UNITS_GIVEN_UP = 8 };
    if (way != GATHER_SMALLER_STAGES)
        return gather(placement, way, 0);
    GpuList gpus = {0};
    const bool may_shrink = placement->request.least_gpus < placement->request.most_gpus;
    for (uint32_t fewer = 1; may_shrink && !gpus.count && fewer <= MOST_UNITS_GIVEN_UP; fewer++) {
        free(gpus.items);
        gpus = gather(placement, way, fewer);
    }
    return gpus;
}

static bool block_is_whole(const Placement *placement, uint32_t first, uint32_t end) {
    for (uint32_t place = first; place < end; place++)
        if (!placement_is_usable(placement, placement_rank_at(placement, place)))
            return false;
    return true;
}

GpuList placement_with_blocks_moved(const Placement *placement) {
    const Roster *roster = placement->roster;
    const Request *request = &placement->request;
    const uint32_t ranks = (uint32_t)placement->ranks.count;
    GpuList gpus = {
        .items = memory_copy(placement->ranks.items, ranks, sizeof(GpuId)), .count = ranks, .capacity = ranks};
    uint32_t domain = 0, offered = 0, next = 0, moved = 0;
    for (uint32_t first = 0; first < ranks; first += request->block) {
        const uint32_t end = smaller(first + request->block, ranks);
        if (block_is_whole(placement, first, end))
            continue;
        for (; !offered && domain < roster->pool->domains.count; domain++) {
            const bool barred =
                !request_allows(request, domain) || (request->one_block_per_domain && placement->held[domain]);
            offered = barred ? 0 : request_blocks_from(request, request->block, placement_free_in(placement, domain));
            next = roster->pool->domains.items[domain].first;
        }
        if (!offered)
            break;
        for (uint32_t place = first; place < end; next++)
            if (could_have(placement, next) && roster->seats[next].job == NO_INDEX)
                gpus.items[placement_rank_at(placement, place++)] = (GpuId){.index = next};
        offered--;
        moved++;
    }
    gpus.count = moved ? ranks : 0;
    return gpus;
}
