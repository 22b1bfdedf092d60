#include "models/allocation/placement_parts.h"

#include "sim/base/integers.h"

#define MOST_VACANT 0.02

void request_set_block(Request *request, uint32_t block) {
    request->block = block;
    for (size_t i = 0; i < MOST_BLOCK_SIZES; i++)
        request->block_sizes[i] = i ? 0 : block;
}

void request_add_role(Request *request, uint32_t gpus, uint32_t block) {
    REQUIRE(request->role_count < MOST_ROLES);
    const uint32_t first = request->role_count ? request->unit : 0;
    request_set_block(request, first ? (uint32_t)greatest_common_divisor(request->block, block) : block);
    request->roles[request->role_count++] = (Role){.ranks = {.first = first, .count = gpus}, .block = request->block};
    request->unit = first + gpus;
}

/* The smallest zones that the fabric has. */
static Zones finest_zones(const Request *request) {
    return request->zones[request->zones[ZONE_POD].count ? ZONE_POD : ZONE_BUILDING];
}

static bool is_cut_between_replicas(const Request *request) {
    return request->replica_ranks && finest_zones(request).count;
}

static uint32_t slab_of(const Request *request, uint32_t block) {
    return (uint32_t)least_common_multiple(request->replica_ranks, block);
}

void request_order_gpus(const Request *request, const Pool *pool, uint32_t block, GpuId *gpus, uint32_t count) {
    if (is_cut_between_replicas(request) && count)
        zones_deal_replicas(
            finest_zones(request), pool,
            (RankShape){.ranks = count, .stages = request->stages, .block = block, .slab = slab_of(request, block)},
            gpus);
}

Placement placement_create(Request request, uint32_t job, Roster *roster) {
    const size_t domains = roster->pool->domains.count;
    return (Placement){.request = request,
                       .job = job,
                       .roster = roster,
                       .held = NEW(uint32_t, domains),
                       .held_unusable = NEW(uint32_t, domains)};
}

void placement_destroy(Placement *placement) {
    free(placement->ranks.items);
    free(placement->held);
    free(placement->released.items);
    free(placement->taken.items);
    free(placement->held_unusable);
    free(placement->broken_blocks.items);
    free(placement->moved_ranks.items);
    free(placement->vacant.items);
}

uint32_t placement_free_in(const Placement *placement, size_t domain) {
    const Request *request = &placement->request;
    const uint32_t gpus = request_allows(request, domain) ? placement->roster->free_gpus[domain][request->reach] : 0;
    return placement->withheld ? gpus - smaller(gpus, placement->withheld[domain]) : gpus;
}

uint32_t placement_usable_in(const Placement *placement, size_t domain) {
    return placement_free_in(placement, domain) + placement->held[domain] - placement->held_unusable[domain];
}

uint32_t request_blocks_from(const Request *request, uint32_t block, uint32_t gpus) {
    REQUIRE(block > 0);
    return request->one_block_per_domain ? gpus >= block : gpus / block;
}

static uint32_t end_of(const Role *role) {
    return role->ranks.first + role->ranks.count;
}

uint32_t request_role_of(const Request *request, uint32_t rank) {
    uint32_t role = 0;
    while (role + 1 < request->role_count && rank >= end_of(&request->roles[role]))
        role++;
    return role;
}

static uint32_t gpus_in_blocks(const Placement *placement, const int32_t *freed, uint32_t block) {
    uint32_t blocks = 0;
    for (size_t domain = 0; domain < placement->roster->pool->domains.count; domain++) {
        const uint32_t usable = placement_usable_in(placement, domain) + (freed ? (uint32_t)freed[domain] : 0);
        if (request_allows(&placement->request, domain))
            blocks += request_blocks_from(&placement->request, block, usable);
    }
    return blocks * block;
}

/* Each role must fit in its own blocks, beside the roles before it. The first that does not sets the room. */
static uint32_t room_in_blocks(const Placement *placement, const int32_t *freed, uint32_t block) {
    const Request *request = &placement->request;
    for (uint32_t role = 0; role + 1 < request->role_count; role++) {
        const uint32_t room = gpus_in_blocks(placement, freed, request->roles[role].block);
        if (room < end_of(&request->roles[role]))
            return room;
    }
    return gpus_in_blocks(placement, freed, block);
}

static uint32_t size_within(const Request *request, uint32_t room) {
    return smaller(request->most_gpus, room / request->unit * request->unit);
}

typedef struct {
    uint32_t block, gpus;
} Room;

/* In the widest blocks that give the job its least size, or else in the narrowest. */
static Room room_with(const Placement *placement, const int32_t *freed) {
    const Request *request = &placement->request;
    Room room = {0};
    for (size_t i = 0; i < MOST_BLOCK_SIZES && request->block_sizes[i]; i++) {
        room =
            (Room){.block = request->block_sizes[i], .gpus = room_in_blocks(placement, freed, request->block_sizes[i])};
        if (size_within(request, room.gpus) >= request->least_gpus)
            break;
    }
    return room;
}

uint32_t placement_room(const Placement *placement) {
    return room_with(placement, NULL).gpus;
}

uint32_t placement_widest_block(const Placement *placement) {
    return room_with(placement, NULL).block;
}

uint32_t placement_capacity_with(const Placement *placement, const int32_t *freed) {
    return size_within(&placement->request, room_with(placement, freed).gpus);
}

uint32_t placement_capacity(const Placement *placement) {
    return placement_capacity_with(placement, NULL);
}

uint32_t placement_capacity_unbroken(const Placement *placement) {
    const Roster *roster = placement->roster;
    const Request *request = &placement->request;
    const uint32_t block = request->block_sizes[0];
    uint32_t blocks = 0;
    for (size_t domain = 0; domain < roster->pool->domains.count; domain++) {
        const uint32_t open = roster->free_gpus[domain][REACH_NONE] + placement->held[domain];
        if (request_allows(request, domain))
            blocks += request_blocks_from(request, block, open - smaller(open, roster->out_of_service[domain]));
    }
    return size_within(request, blocks * block);
}

bool placement_is_usable(const Placement *placement, uint32_t rank) {
    return placement->roster->seats[placement->ranks.items[rank].index].reach >= placement->request.reach;
}

void placement_note(Placement *placement, GpuId gpu, Reach before) {
    const Seat seat = placement->roster->seats[gpu.index];
    const bool usable = seat.reach >= placement->request.reach;
    if (usable == (before >= placement->request.reach))
        return;
    if (usable) {
        placement->gaps--;
        placement->held_unusable[placement_domain_of(placement, gpu)]--;
        return;
    }
    placement->gaps++;
    placement->held_unusable[placement_domain_of(placement, gpu)]++;
    LIST_PUSH(placement->broken_blocks, placement_block_of(placement, seat.rank));
}

bool placement_holds(const Placement *placement, size_t rank) {
    const Seat seat = placement->roster->seats[placement->ranks.items[rank].index];
    return seat.job == placement->job && seat.rank == rank;
}

void placement_require(Placement *placement, Reach reach) {
    const Reach old = placement->request.reach;
    placement->request.reach = reach;
    for (size_t rank = 0; old != reach && rank < placement->ranks.count; rank++) {
        const GpuId gpu = placement->ranks.items[rank];
        if (placement_holds(placement, rank))
            placement_note(placement, gpu, placement->roster->seats[gpu.index].reach >= old ? reach : REACH_NONE);
    }
}

void placement_release_rank(Placement *placement, uint32_t rank) {
    const GpuId gpu = placement->ranks.items[rank];
    const bool usable = placement_is_usable(placement, rank);
    LIST_PUSH(placement->released, gpu);
    placement->gaps -= !usable;
    placement->held_unusable[placement_domain_of(placement, gpu)] -= !usable;
    placement->held[placement_domain_of(placement, gpu)]--;
    roster_set(placement->roster, gpu,
               (Seat){.job = NO_INDEX, .rank = NO_INDEX, .reach = placement->roster->seats[gpu.index].reach});
}

static void occupy(Placement *placement, uint32_t rank, GpuId gpu) {
    placement->ranks.items[rank] = gpu;
    LIST_PUSH(placement->taken, gpu);
    placement->held[placement_domain_of(placement, gpu)]++;
    roster_set(placement->roster, gpu,
               (Seat){.job = placement->job, .rank = rank, .reach = placement->roster->seats[gpu.index].reach});
}

void placement_take(Placement *placement, uint32_t rank, uint32_t *next) {
    const Seat *seats = placement->roster->seats;
    while (seats[*next].reach < placement->request.reach || seats[*next].job != NO_INDEX)
        ++*next;
    occupy(placement, rank, (GpuId){.index = *next});
}

uint32_t placement_block_at(const Placement *placement, size_t rank) {
    const Request *request = &placement->request;
    for (const Role *role = request->roles; role < request->roles + request->role_count; role++)
        if (rank < end_of(role))
            return role->block;
    return request->block;
}

bool placement_has_room(const Placement *placement, uint32_t domain, size_t rank) {
    return placement_free_in(placement, domain) >= placement_block_at(placement, rank) &&
           !(placement->request.one_block_per_domain && placement->held[domain]);
}

static void release_all(Placement *placement) {
    for (uint32_t rank = 0; rank < placement->ranks.count; rank++)
        if (placement_holds(placement, rank))
            placement_release_rank(placement, rank);
    placement->vacant.count = placement->ranks.count = placement->moved_ranks.count = placement->broken_blocks.count =
        0;
    placement->body = 0;
}

void placement_release(Placement *placement) {
    placement->released.count = placement->taken.count = 0;
    release_all(placement);
}

void placement_shrink(Placement *placement, uint32_t gpus) {
    size_t kept = 0;
    placement->released.count = placement->taken.count = 0;
    for (uint32_t rank = gpus; rank < placement->ranks.count; rank++)
        placement_release_rank(placement, rank);
    placement->ranks.count = gpus;
    LIST_EACH (block, placement->broken_blocks)
        if (*block * placement->request.block < gpus)
            placement->broken_blocks.items[kept++] = *block;
    placement->broken_blocks.count = kept;
}

/* The free GPUs in whole blocks of the widest size that the job has. */
static uint32_t free_room(const Placement *placement, Area area) {
    const uint32_t block = placement_block_at(placement, 0);
    uint32_t blocks = 0;
    for (uint32_t domain = 0; domain < placement->roster->pool->domains.count; domain++)
        if (area_has(area, domain))
            blocks += request_blocks_from(&placement->request, block, placement_free_in(placement, domain));
    return blocks * block;
}

/* The first pod that has room for so many GPUs, or else the first such building, or else the pool. */
static Area smallest_area_for(const Placement *placement, uint32_t gpus) {
    for (const Zones *zones = placement->request.zones; zones < placement->request.zones + ZONE_KINDS; zones++)
        for (Area area = {.of_domain = zones->of_domain}; area.zone < zones->count; area.zone++)
            if (free_room(placement, area) >= gpus)
                return area;
    return (Area){0};
}

/* Adds ranks until it has so many, from an area that has room for them. */
static void append(Placement *placement, uint32_t gpus, Area area) {
    for (uint32_t domain = 0; placement->ranks.count < gpus; domain++) {
        uint32_t next = placement->roster->pool->domains.items[domain].first;
        while (area_has(area, domain) && placement->ranks.count < gpus &&
               placement_has_room(placement, domain, placement->ranks.count))
            for (uint32_t left = placement_block_at(placement, placement->ranks.count);
                 left && placement->ranks.count < gpus; left--) {
                LIST_PUSH(placement->ranks, (GpuId){0});
                placement_take(placement, (uint32_t)placement->ranks.count - 1, &next);
            }
    }
}

/* Takes from each zone of the area as many GPUs as make whole replicas. */
static void append_replicas(Placement *placement, uint32_t gpus, Area within) {
    const Request *request = &placement->request;
    const Zones zones = finest_zones(request);
    const uint32_t column = slab_of(request, request->block) * request->stages;
    for (Area area = {.of_domain = zones.of_domain}; area.zone < zones.count; area.zone++) {
        uint32_t domain = 0;
        while (domain + 1 < placement->roster->pool->domains.count && !area_has(area, domain))
            domain++;
        const uint32_t room = area_has(within, domain) ? free_room(placement, area) / column * column : 0;
        append(placement, smaller(gpus, (uint32_t)placement->ranks.count + room), area);
    }
}

static void order_ranks(Placement *placement) {
    Roster *roster = placement->roster;
    const GpuList *ranks = &placement->ranks;
    request_order_gpus(&placement->request, roster->pool, placement->request.block, ranks->items,
                       (uint32_t)ranks->count);
    for (uint32_t rank = 0; rank < ranks->count; rank++) {
        const GpuId gpu = ranks->items[rank];
        roster_set(roster, gpu, (Seat){.job = placement->job, .rank = rank, .reach = roster->seats[gpu.index].reach});
    }
}

static void place_afresh(Placement *placement, uint32_t gpus) {
    release_all(placement);
    const Area area = smallest_area_for(placement, gpus);
    const bool by_replicas = is_cut_between_replicas(&placement->request);
    if (by_replicas)
        append_replicas(placement, gpus, area);
    for (uint32_t role = 0; role < placement->request.role_count; role++)
        append(placement, smaller(gpus, end_of(&placement->request.roles[role])), area);
    append(placement, gpus, area);
    if (by_replicas)
        order_ranks(placement);
}

void placement_gather(Placement *placement, Gathering way) {
    const GpuList gpus = placement_gathered(placement, way);
    if (gpus.count) {
        placement->request.block = placement_widest_block(placement);
        release_all(placement);
    }
    for (uint32_t rank = 0; rank < gpus.count; rank++) {
        LIST_PUSH(placement->ranks, (GpuId){0});
        occupy(placement, rank, gpus.items[rank]);
    }
    free(gpus.items);
}

void placement_extend(Placement *placement) {
    const Request *request = &placement->request;
    uint32_t room = 0;
    for (size_t domain = 0; domain < placement->roster->pool->domains.count; domain++)
        room += placement_free_in(placement, domain) / request->block * request->block;
    append(placement,
           smaller(request->most_gpus, (uint32_t)placement->ranks.count + room / request->unit * request->unit),
           (Area){0});
}

PlacementOutcome placement_complete(Placement *placement) {
    const Room room = room_with(placement, NULL);
    const uint32_t gpus = size_within(&placement->request, room.gpus);
    if (gpus < placement->request.least_gpus)
        return PLACEMENT_FAILED;
    placement->moved_ranks.count = placement->released.count = placement->taken.count = 0;
    placement->kept = 0;
    if (room.block != placement->request.block)
        release_all(placement);
    placement->request.block = room.block;
    const size_t ranks = placement->ranks.count;
    if (placement->request.leaves_vacancies && !placement->afresh && gpus <= ranks &&
        gpus >= (1 - MOST_VACANT) * (double)ranks)
        placement_mend_or_vacate(placement);
    else if (gpus == ranks && !placement->vacant.count)
        placement_mend_all(placement);
    else if (placement->request.resizes && !placement->afresh && ranks && gpus >= FEWEST_RESIZED_GPUS)
        return placement_resize(placement, gpus);
    if (gpus == placement_size(placement) && !placement->gaps && !(placement->afresh && placement->vacant.count))
        return PLACEMENT_MENDED;
    placement->afresh = false;
    place_afresh(placement, gpus);
    return PLACEMENT_NEW;
}
