#include "models/allocation/roster.h"

#include "sim/base/integers.h"

Roster roster_create(const Pool *pool) {
    const Roster roster = {.pool = pool,
                           .seats = NEW(Seat, pool_gpus(pool)),
                           .free_gpus = memory_new(pool->domains.count, sizeof *roster.free_gpus),
                           .held = NEW(uint32_t, pool->domains.count),
                           .withheld = NEW(uint32_t, pool->domains.count),
                           .tray_withheld = NEW(bool, pool->parts[PART_TRAY].count),
                           .outages = outages_create(pool),
                           .free_up = pool_gpus(pool),
                           .changed = worklist_create(pool->domains.count),
                           .cordoned = NEW(bool, pool->parts[PART_TRAY].count)};
    for (uint32_t gpu = 0; gpu < pool_gpus(pool); gpu++)
        roster.seats[gpu] = (Seat){.job = NO_INDEX, .rank = NO_INDEX, .reach = REACH_EVERY_PLANE};
    for (size_t domain = 0; domain < pool->domains.count; domain++)
        for (Reach reach = 0; reach < REACHES; reach++)
            roster.free_gpus[domain][reach] = pool->domains.items[domain].count;
    return roster;
}

Roster roster_create_served(const Fabric *fabric) {
    const Pool *pool = fabric->links->pool;
    Roster roster = roster_create(pool);
    for (GpuId gpu = {0}; fabric->wiring.racks < pool_racks(pool) && gpu.index < pool_gpus(pool); gpu.index++)
        if (!wiring_serves(&fabric->wiring, pool_rack_of(pool, gpu)))
            roster_set(&roster, gpu, (Seat){.job = NO_INDEX, .rank = NO_INDEX, .reach = REACH_NONE});
    return roster;
}

void roster_destroy(Roster *roster) {
    free(roster->seats);
    free(roster->free_gpus);
    free(roster->held);
    free(roster->withheld);
    free(roster->tray_withheld);
    free(roster->cordoned);
    outages_destroy(&roster->outages);
    free(roster->held_up.items);
    worklist_destroy(&roster->changed);
}

/* `change` is 1 or, wrapping round, -1. */
static void count(Roster *roster, uint32_t domain, Seat seat, uint32_t change) {
    for (Reach reach = 0; reach <= seat.reach && seat.job == NO_INDEX; reach++)
        roster->free_gpus[domain][reach] += change;
    if (seat.reach == REACH_NONE || seat.job == NO_INDEX) {
        *(seat.reach == REACH_NONE ? &roster->down : &roster->free_up) += change;
        return;
    }
    while (roster->held_up.count <= seat.job)
        LIST_PUSH(roster->held_up, 0);
    roster->held_up.items[seat.job] += change;
    roster->held[domain] += change;
}

void roster_set(Roster *roster, GpuId gpu, Seat seat) {
    const uint32_t domain = pool_domain_of(roster->pool, gpu);
    seat.reach = roster->cordoned[pool_tray_of(roster->pool, gpu)] ? REACH_NONE : seat.reach;
    const Seat before = roster->seats[gpu.index];
    roster->version += seat.job != before.job || seat.reach != before.reach;
    count(roster, domain, before, UINT32_MAX);
    count(roster, domain, seat, 1);
    roster->seats[gpu.index] = seat;
    worklist_add(&roster->changed, domain);
}

void roster_follow_withheld(Roster *roster, uint32_t tray) {
    const Pool *pool = roster->pool;
    uint32_t *gpus = &roster->withheld[pool->tray_domains.items[tray]];
    *gpus -= roster->tray_withheld[tray] * pool->platform->gpus_per_tray;
    roster->tray_withheld[tray] = pool->withheld.trays[tray];
    *gpus += roster->tray_withheld[tray] * pool->platform->gpus_per_tray;
    roster->version++;
}
