/* Racks that are not yet turned on, and the room that power and cooling leave for more load.
 *
 * A hall's switches draw in proportion to its racks that are on, and a CDU's pumps run once one of its racks is. */
#include "models/facility/facility_state.h"

static uint32_t site_rack(const Pool *pool, uint32_t gpu) {
    return pool->parts[PART_RACK].first_number + pool_rack_of(pool, (GpuId){gpu});
}

static ZoneUse *use_of(const Facility *facility, const Zone *zone) {
    return &facility->zone_uses[zone - facility->design->zones.items];
}

void room_count_held(Facility *facility, const Pool *pool, GpuId gpu, bool held) {
    const Rack *rack = &facility->racks[site_rack(pool, gpu.index)];
    use_of(facility, rack->zone)->held += held ? 1 : UINT32_MAX;
    facility->loops[rack->loop].held += held ? 1 : UINT32_MAX;
}

void facility_set_dormant(Facility *facility, uint32_t index, bool dormant) {
    Rack *rack = &facility->racks[index];
    HallState *hall = &facility->halls[rack->zone->hall];
    const uint32_t change = dormant ? 1 : UINT32_MAX;
    if (rack->dormant == dormant)
        return;
    rack->dormant = dormant;
    use_of(facility, rack->zone)->dormant_racks += change;
    facility->loops[rack->loop].dormant_racks += change;
    hall->dormant_racks += change;
    hall->fabric_w = hall->design->fabric_w * (1 - (double)hall->dormant_racks / hall->design->racks);
    loops_operate(facility, rack->loop);
    worklist_add(&facility->dirty_racks, index);
}

/* With `more` GPUs held in each zone. */
static double need_w(const Facility *facility, uint32_t hall, const uint32_t *more) {
    RackLoad load = {.pumps = facility->halls[hall].load.pumps};
    LIST_EACH (zone, facility->design->zones) {
        const ZoneUse *use = use_of(facility, zone);
        const double held = use->held + more[use - facility->zone_uses],
                     live = (zone->racks - use->dormant_racks) * zone_rack_gpus(zone);
        if (zone->hall != hall)
            continue;
        caps_add(&load, zone, held, (Draw){gpu_power_busy_w(&zone->gpu, FULL_LEVEL)}, true);
        caps_add(&load, zone, fmax(0, live - held), (Draw){zone->gpu.idle_w}, false);
    }
    return caps_need(facility, hall, load).meter_w;
}

Room facility_room(const Facility *facility, uint32_t first_gpu, uint32_t gpus) {
    const Design *design = facility->design;
    uint32_t *more = NEW(uint32_t, design->zones.count), loop = NO_INDEX, in_loop = 0;
    Room room = ROOM_ENOUGH;
    for (uint32_t gpu = first_gpu, count; gpu < first_gpu + gpus; gpu += count) {
        const Part part = cluster_numbered_part(design->cluster, PART_GPU, gpu);
        const Rack *rack = &facility->racks[site_rack(&design->cluster->pools.items[part.pool], part.index)];
        const Zone *zone = rack->zone;
        count = smaller(zone_rack_gpus(zone) - part.index % zone_rack_gpus(zone), first_gpu + gpus - gpu);
        more[zone - design->zones.items] += count;
        in_loop = count + (rack->loop == loop ? in_loop : facility->loops[rack->loop].held);
        loop = rack->loop;
        if (zone->liquid && divide_up(in_loop, zone_rack_gpus(zone)) > cdu_most_racks(&zone->loop))
            room = ROOM_NO_COOLING;
    }
    double site_w = 0;
    for (uint32_t hall = 0; room == ROOM_ENOUGH && hall < facility->heat.halls; hall++) {
        const double hall_w = need_w(facility, hall, more);
        site_w += hall_w;
        LIST_EACH (zone, design->zones)
            if (zone->hall == hall && more[zone - design->zones.items] &&
                hall_w > meter_hall_limit_w(&facility->halls[hall]))
                room = ROOM_NO_POWER;
    }
    free(more);
    return room == ROOM_ENOUGH && site_w > design->power.hall.capacity_w ? ROOM_NO_POWER : room;
}
