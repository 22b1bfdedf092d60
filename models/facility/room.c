/* Racks that are not yet turned on, and the room that power and cooling leave for more load.
 *
 * A hall's switches draw in proportion to its racks that are on, and its CDUs pump only for those. */
#include "models/facility/facility_state.h"

static uint32_t site_rack(const Pool *pool, uint32_t gpu) {
    return pool->parts[PART_RACK].first_number + pool_rack_of(pool, (GpuId){.index = gpu});
}

static ZoneUse *use_of(const Facility *facility, const Zone *zone) {
    return &facility->zone_uses[zone - facility->design->zones.items];
}

void room_count_held(Facility *facility, const Pool *pool, GpuId gpu, uint32_t job, bool held) {
    const Rack *rack = &facility->racks[site_rack(pool, gpu.index)];
    use_of(facility, rack->zone)->held += held ? 1 : UINT32_MAX;
    facility->loops[rack->loop].held += held ? 1 : UINT32_MAX;
    if (facility->jobs.items[job].is_test)
        use_of(facility, rack->zone)->tested += held ? 1 : UINT32_MAX;
}

void room_share_fabric(HallState *hall) {
    const uint32_t live = hall->design->racks - hall->racks_off;
    hall->fabric_w = hall->design->fabric_w * (live < hall->rated_racks ? (double)live / hall->rated_racks : 1);
}

void room_switch_rack(Facility *facility, uint32_t index, bool dormant, bool shed) {
    Rack *rack = &facility->racks[index];
    HallState *hall = &facility->halls[rack->zone->hall];
    ZoneUse *use = use_of(facility, rack->zone);
    if (rack->dormant == dormant && rack->shed == shed)
        return;
    use->dormant_racks = use->dormant_racks + dormant - rack->dormant;
    hall->racks_off = hall->racks_off + (dormant || shed) - rack_is_off(rack);
    rack->dormant = dormant;
    rack->shed = shed;
    room_share_fabric(hall);
    groups_operate(facility, rack->loop);
    worklist_add(&facility->dirty_racks, index);
}

void facility_set_dormant(Facility *facility, uint32_t index, bool dormant) {
    room_switch_rack(facility, index, dormant, facility->racks[index].shed);
}

/* With `more` in each zone: GPUs that are held, and racks that stop being dormant. Every pump is taken to run, and
 * those racks' switches are counted with them. Jobs give way, as far as they can be capped. */
static double need_w(const Facility *facility, uint32_t hall, const ZoneUse *more, PowerLevel level) {
    const HallDesign *design = facility->halls[hall].design;
    RackLoad load = {.pumps = design->critical_w - design->it_w};
    LIST_EACH (zone, facility->design->zones) {
        const ZoneUse *use = use_of(facility, zone);
        const ZoneUse *extra = &more[use - facility->zone_uses];
        const double held = use->held + extra->held;
        const double tested = use->tested + extra->held;
        const double live = (zone->racks - use->dormant_racks + extra->dormant_racks) * zone_rack_gpus(zone);
        if (zone->hall != hall)
            continue;
        load.pumps += design->fabric_w * extra->dormant_racks / larger(1, facility->halls[hall].rated_racks);
        caps_add(&load, zone, tested, (Draw){.mean_w = gpu_power_busy_w(&zone->gpu, level)}, true);
        caps_add(&load, zone, held - tested,
                 (Draw){.mean_w = gpu_power_busy_w(&zone->gpu, facility->design->power.capping ? 0 : level)}, true);
        caps_add(&load, zone, fmax(0, live - held), (Draw){.mean_w = zone->gpu.idle_w}, false);
    }
    return caps_need(facility, hall, load).meter_w;
}

static bool power_suffices(const Facility *facility, const ZoneUse *more, PowerLevel level) {
    double site_w = 0;
    for (uint32_t hall = 0; hall < facility->heat.halls; hall++) {
        const double hall_w = need_w(facility, hall, more, level);
        site_w += hall_w;
        LIST_EACH (zone, facility->design->zones) {
            const ZoneUse *extra = &more[zone - facility->design->zones.items];
            if (zone->hall == hall && extra->held + extra->dormant_racks &&
                (!facility->halls[hall].lit || hall_w > meter_hall_limit_w(&facility->halls[hall])))
                return false;
        }
    }
    return site_w <= grid_budget_w(facility, facility->grid.limit_w);
}

Room facility_room(const Facility *facility, uint32_t first_gpu, uint32_t gpus, bool held) {
    const Design *design = facility->design;
    ZoneUse *more = NEW(ZoneUse, design->zones.count);
    uint32_t loop = NO_INDEX, in_loop = 0;
    Room room = ROOM_ENOUGH;
    for (uint32_t gpu = first_gpu, count; gpu < first_gpu + gpus; gpu += count) {
        const Part part = cluster_numbered_part(design->cluster, PART_GPU, gpu);
        const Rack *rack = &facility->racks[site_rack(&design->cluster->pools.items[part.pool], part.index)];
        const Zone *zone = rack->zone;
        count = smaller(zone_rack_gpus(zone) - part.index % zone_rack_gpus(zone), first_gpu + gpus - gpu);
        more[zone - design->zones.items].held += held ? count : 0;
        more[zone - design->zones.items].dormant_racks += rack->dormant;
        in_loop = count + (rack->loop == loop ? in_loop : facility->loops[rack->loop].held);
        loop = rack->loop;
        const uint32_t duty = divide_up(facility->loops[loop].class->racks, zone->racks_per_cdu);
        if (held && zone->liquid && divide_up(in_loop, zone_rack_gpus(zone)) > duty * cdu_most_racks(&zone->loop))
            room = ROOM_NO_COOLING;
    }
    if (!power_suffices(facility, more, FULL_LEVEL))
        room = design->power.capping && power_suffices(facility, more, 0) ? ROOM_IF_CAPPED : ROOM_NONE;
    free(more);
    return room;
}

double facility_spare_w(const Facility *facility) {
    double spare_w = 0;
    for (const HallState *hall = facility->halls; hall < facility->halls + facility->heat.halls; hall++)
        spare_w += hall->lit ? fmin(meter_hall_limit_w(hall), grid_budget_w(facility, facility->grid.limit_w)) : 0;
    LIST_EACH (zone, facility->design->zones)
        spare_w -= use_of(facility, zone)->held * zone->gpu.cap_w;
    return spare_w;
}
