#include "models/operations/roster.h"

#include "sim/integers.h"

Roster roster_create(const Pool *pool) {
    const Roster roster = {pool, NEW(Seat, pool_gpus(pool)), NEW(uint32_t, pool->domains.count)};
    for (uint32_t gpu = 0; gpu < pool_gpus(pool); gpu++)
        roster.seats[gpu] = (Seat){NO_INDEX, NO_INDEX, true};
    for (size_t domain = 0; domain < pool->domains.count; domain++)
        roster.free_gpus[domain] = pool->domains.items[domain].count;
    return roster;
}

void roster_destroy(Roster *roster) {
    free(roster->seats);
    free(roster->free_gpus);
}

static bool is_free(Seat seat) {
    return seat.usable && seat.job == NO_INDEX;
}

void roster_set(Roster *roster, GpuId gpu, Seat seat) {
    uint32_t *free_gpus = &roster->free_gpus[pool_domain_of(roster->pool, gpu)];
    *free_gpus = *free_gpus + is_free(seat) - is_free(roster->seats[gpu.index]);
    roster->seats[gpu.index] = seat;
}
