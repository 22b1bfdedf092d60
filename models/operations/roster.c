#include "models/operations/roster.h"

#include "sim/integers.h"

Roster roster_create(const Pool *pool) {
    const Roster roster = {pool, NEW(Seat, pool_gpus(pool)), memory_new(pool->domains.count, sizeof *roster.free_gpus)};
    for (uint32_t gpu = 0; gpu < pool_gpus(pool); gpu++)
        roster.seats[gpu] = (Seat){NO_INDEX, NO_INDEX, REACH_EVERY_PLANE};
    for (size_t domain = 0; domain < pool->domains.count; domain++)
        for (Reach reach = 0; reach < REACHES; reach++)
            roster.free_gpus[domain][reach] = pool->domains.items[domain].count;
    return roster;
}

void roster_destroy(Roster *roster) {
    free(roster->seats);
    free(roster->free_gpus);
}

static bool is_free(Seat seat, Reach reach) {
    return seat.reach >= reach && seat.job == NO_INDEX;
}

void roster_set(Roster *roster, GpuId gpu, Seat seat) {
    uint32_t *free_gpus = roster->free_gpus[pool_domain_of(roster->pool, gpu)];
    for (Reach reach = 0; reach < REACHES; reach++)
        free_gpus[reach] = free_gpus[reach] + is_free(seat, reach) - is_free(roster->seats[gpu.index], reach);
    roster->seats[gpu.index] = seat;
}
