#include "models/allocation/roster.h"

Roster roster_create(const Pool *pool) {
    const Roster roster = {.pool = pool,
                           .seats = NEW(Seat, pool_gpus(pool)),
                           .bars = NEW(uint8_t, pool->parts[PART_TRAY].count),
                           .free_gpus = memory_new(pool->domains.count, sizeof *roster.free_gpus),
                           .held = NEW(uint32_t, pool->domains.count),
                           .out_of_service = NEW(uint32_t, pool->domains.count),
                           .free_up = pool_gpus(pool),
                           .changed = worklist_create(pool->domains.count),
                           .outages = outages_create(pool)};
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
    free(roster->out_of_service);
    free(roster->bars);
    outages_destroy(&roster->outages);
    free(roster->held_up.items);
    worklist_destroy(&roster->changed);
}

Roster *rosters_create(const Cluster *cluster) {
    Roster *rosters = NEW(Roster, cluster->pools.count);
    LIST_EACH (pool, cluster->pools)
        rosters[pool->index] = roster_create(pool);
    return rosters;
}

void rosters_destroy(const Cluster *cluster, Roster *rosters) {
    LIST_EACH (pool, cluster->pools)
        roster_destroy(&rosters[pool->index]);
    free(rosters);
}

/* What to add to an unsigned count. */
#define ONE_MORE 1U
#define ONE_FEWER UINT32_MAX

static void count_seat(Roster *roster, uint32_t domain, Seat seat, uint32_t change) {
    for (Reach reach = 0; reach <= seat.reach && seat.job == NO_INDEX; reach++)
        roster->free_gpus[domain][reach] += change;
    if (seat.reach == REACH_NONE) {
        roster->down += change;
    } else if (seat.job == NO_INDEX) {
        roster->free_up += change;
    } else {
        while (roster->held_up.count <= seat.job)
            LIST_PUSH(roster->held_up, 0);
        roster->held_up.items[seat.job] += change;
        roster->held[domain] += change;
    }
}

void roster_set(Roster *roster, GpuId gpu, Seat seat) {
    const uint32_t domain = pool_domain_of(roster->pool, gpu);
    const Seat before = roster->seats[gpu.index];
    roster->version += seat.job != before.job || seat.reach != before.reach;
    count_seat(roster, domain, before, ONE_FEWER);
    count_seat(roster, domain, seat, ONE_MORE);
    roster->seats[gpu.index] = seat;
    worklist_add(&roster->changed, domain);
}

static void count_bars(Roster *roster, uint32_t tray, uint32_t change) {
    const Pool *pool = roster->pool;
    if (!roster_has_bar(roster, tray, BARS_OUT_OF_SERVICE))
        return;
    roster->out_of_service[pool->tray_domains.items[tray]] += change * pool->platform->gpus_per_tray;
    if (roster_has_bar(roster, tray, BAR_RETIRED))
        roster->retired_trays += change;
    else
        roster->awaited_trays += change;
}

void roster_set_bar(Roster *roster, uint32_t tray, Bar bar, bool barred) {
    count_bars(roster, tray, ONE_FEWER);
    roster->bars[tray] = (uint8_t)(barred ? roster->bars[tray] | bar : roster->bars[tray] & ~bar);
    count_bars(roster, tray, ONE_MORE);
    roster->version++;
}
