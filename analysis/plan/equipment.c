#include "analysis/plan/equipment.h"

#include "sim/integers.h"

const GearInfo gear_infos[GEAR_KINDS] = {
    [GEAR_FEEDS] = {"feeds", ITEM_ELECTRICAL},
    [GEAR_GENERATORS] = {"generators", ITEM_ELECTRICAL},
    [GEAR_BUSWAYS] = {"busways", ITEM_ELECTRICAL},
    [GEAR_SHELVES] = {"shelves", ITEM_RACKS},
    [GEAR_CDUS] = {"cdus", ITEM_CDUS},
    [GEAR_CHILLERS] = {"chillers", ITEM_COOLING},
    [GEAR_DRY_COOLERS] = {"dry_coolers", ITEM_COOLING},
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

static void add_zone(GearList *list, const GearList *before, const HallDesign *hall, const Zone *zone) {
    const uint32_t pool = zone->pool->index;
    add(list, before,
        (Gear){GEAR_BUSWAYS, zone->hall, pool, (double)zone->rows * hall->power.feeds, zone->busway_rating_w});
    add(list, before,
        (Gear){GEAR_SHELVES, zone->hall, pool, (double)zone->racks * zone->shelves,
               zone->pool->platform->shelf_power_w});
    if (zone->liquid)
        add(list, before, (Gear){GEAR_CDUS, zone->hall, pool, zone->loops, zone->loop.setup.cdu->duty_w});
}

GearList equipment_list(const Design *design, const GearList *before) {
    GearList list = {0};
    for (uint32_t index = 0; index < design->hall_count; index++) {
        const HallDesign *hall = &design->halls[index];
        const PowerSpec *power = &hall->power;
        const CoolingSpec *cooling = &hall->cooling;
        if (!hall->racks)
            continue;
        add(&list, before, (Gear){GEAR_FEEDS, index, NO_INDEX, power->feeds, power->feed_rating_w});
        add(&list, before, (Gear){GEAR_GENERATORS, index, NO_INDEX, power->generators, power->generator_rating_w});
        LIST_EACH (zone, design->zones)
            if (zone->hall == index)
                add_zone(&list, before, hall, zone);
        add(&list, before, (Gear){GEAR_CHILLERS, index, NO_INDEX, cooling->chillers, cooling->chiller_rating_w});
        if (hall->plant.flow_w_k > 0)
            add(&list, before,
                (Gear){GEAR_DRY_COOLERS, index, NO_INDEX, cooling->coolers,
                       ceil(hall->plant.water_heat_w / cooling->coolers)});
    }
    return list;
}

double equipment_count(const GearList *list, GearKind kind) {
    double count = 0;
    LIST_EACH (gear, *list)
        count += gear->kind == kind ? gear->count : 0;
    return count;
}
