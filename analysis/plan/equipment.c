#include "analysis/plan/equipment.h"

#include "models/facility/needs.h"
#include "sim/integers.h"

const GearInfo gear_infos[GEAR_KINDS] = {
    [GEAR_FEEDS] = {.key = "feeds", .item = ITEM_FEEDS},
    [GEAR_UPS] = {.key = "ups", .item = ITEM_UPS},
    [GEAR_GENERATORS] = {.key = "generators", .item = ITEM_GENERATORS},
    [GEAR_BUSWAYS] = {.key = "busways", .item = ITEM_BUSWAYS},
    [GEAR_SHELVES] = {.key = "shelves", .item = ITEM_RACKS},
    [GEAR_CDUS] = {.key = "cdus", .item = ITEM_CDUS},
    [GEAR_CHILLERS] = {.key = "chillers", .item = ITEM_CHILLERS},
    [GEAR_DRY_COOLERS] = {.key = "dry_coolers", .item = ITEM_DRY_COOLERS},
};

static void add(GearList *list, const GearList *before, Gear gear) {
    Gear had = {.rating_w = gear.rating_w};
    LIST_EACH (old, *before)
        if (old->kind == gear.kind && old->hall == gear.hall && old->pool == gear.pool)
            had = *old;
    gear.added = had.rating_w == gear.rating_w ? fmax(0, gear.count - had.count) : NAN;
    gear.owned_w = fmax(had.owned_w, gear.count * gear.rating_w);
    gear.added_w = gear.owned_w - had.owned_w;
    if (gear.count > 0)
        LIST_PUSH(*list, gear);
}

static double beyond_need(double count, double rating_w, double need_w) {
    return fmax(0, count - ceil(need_w / rating_w * (1 - 1e-9)));
}

static void add_zone(GearList *list, const GearList *before, const Design *design, const Zone *zone) {
    const uint32_t pool = zone->pool->index, feeds = design->halls[zone->hall].power.feeds;
    const double rack_w = needs_of_rack(design, zone).power_w, shelf_w = zone->pool->platform->shelf_power_w,
                 row_w = smaller(zone->racks, design->halls[zone->hall].power.racks_per_busway) * rack_w;
    add(list, before,
        (Gear){.kind = GEAR_BUSWAYS,
               .hall = zone->hall,
               .pool = pool,
               .count = (double)zone->rows * feeds,
               .rating_w = zone->busway_rating_w,
               .spare = zone->rows * beyond_need(feeds, zone->busway_rating_w, row_w)});
    add(list, before,
        (Gear){.kind = GEAR_SHELVES,
               .hall = zone->hall,
               .pool = pool,
               .count = (double)zone->racks * zone->shelves,
               .rating_w = shelf_w,
               .spare = zone->racks * beyond_need(zone->shelves, shelf_w, rack_w)});
    if (zone->liquid)
        add(list, before,
            (Gear){.kind = GEAR_CDUS,
                   .hall = zone->hall,
                   .pool = pool,
                   .count = zone->cdus,
                   .spare = zone->spare_cdus,
                   .rating_w = zone->loop.setup.cdu->duty_w});
}

/* Machines that share a load of the whole hall. */
static Gear hall_gear(GearKind kind, uint32_t hall, uint32_t count, double rating_w, double need_w) {
    return (Gear){.kind = kind,
                  .hall = hall,
                  .pool = NO_INDEX,
                  .count = count,
                  .rating_w = rating_w,
                  .spare = beyond_need(count, rating_w, need_w)};
}

static void add_hall(GearList *list, const GearList *before, const Design *design, uint32_t index) {
    const HallDesign *hall = &design->halls[index];
    const PowerSpec *power = &hall->power;
    const CoolingSpec *cooling = &hall->cooling;
    const HallNeeds needs = needs_of_hall(design, index, 0);
    const double chilled_w = needs.air_w + (cooling->chill_water ? fmax(0, needs.water_w - needs.coolers_w) : 0);
    add(list, before, hall_gear(GEAR_FEEDS, index, power->feeds, power->feed_rating_w, needs.input_w));
    add(list, before, hall_gear(GEAR_UPS, index, power->feeds, power->feed_rating_w, needs.input_w));
    add(list, before, hall_gear(GEAR_GENERATORS, index, power->generators, power->generator_rating_w, needs.meter_w));
    LIST_EACH (zone, design->zones)
        if (zone->hall == index)
            add_zone(list, before, design, zone);
    add(list, before, hall_gear(GEAR_CHILLERS, index, cooling->chillers, cooling->chiller_rating_w, chilled_w));
    if (hall->plant.flow_w_k > 0)
        add(list, before,
            hall_gear(GEAR_DRY_COOLERS, index, cooling->coolers, ceil(hall->plant.water_heat_w / cooling->coolers),
                      needs.water_w));
}

GearList equipment_list(const Design *design, const GearList *before) {
    GearList list = {0};
    for (uint32_t hall = 0; hall < design->hall_count; hall++)
        if (design->halls[hall].racks)
            add_hall(&list, before, design, hall);
    return list;
}

double equipment_count(const GearList *list, GearKind kind) {
    double count = 0;
    LIST_EACH (gear, *list)
        count += gear->kind == kind ? gear->count : 0;
    return count;
}
