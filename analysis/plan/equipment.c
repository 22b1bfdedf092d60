#include "analysis/plan/equipment.h"

#include "models/facility/needs.h"
#include "sim/base/integers.h"

const GearInfo gear_infos[GEAR_KINDS] = {
    [GEAR_FEEDS] = {.key = "feeds", .item = ITEM_FEEDS},
    [GEAR_UPS] = {.key = "ups", .item = ITEM_UPS, .of_one_tree = true},
    [GEAR_GENERATORS] = {.key = "generators", .item = ITEM_GENERATORS},
    [GEAR_BUSWAYS] = {.key = "busways", .item = ITEM_BUSWAYS, .of_one_tree = true},
    [GEAR_SHELVES] = {.key = "shelves", .item = ITEM_RACKS},
    [GEAR_CDUS] = {.key = "cdus", .item = ITEM_CDUS, .of_one_rating = true},
    [GEAR_CHILLERS] = {.key = "chillers", .item = ITEM_CHILLERS},
    [GEAR_DRY_COOLERS] = {.key = "dry_coolers", .item = ITEM_DRY_COOLERS},
};

/* A list that is being drawn up. */
typedef struct {
    const Design *design;
    const Costs *costs;
    GearList *bought;
    GearList list;
} Listing;

/* What has been bought of the same gear. It gets an empty entry if that is nothing. */
static Gear *find_bought(GearList *bought, const Gear *gear) {
    const GearInfo *info = &gear_infos[gear->kind];
    LIST_EACH (old, *bought)
        if (old->kind == gear->kind && old->hall == gear->hall && old->pool == gear->pool &&
            (!info->of_one_tree || old->tree == gear->tree) &&
            (!info->of_one_rating || old->rating_w == gear->rating_w))
            return old;
    LIST_PUSH(*bought, (Gear){.rating_w = gear->rating_w});
    return &bought->items[bought->count - 1];
}

/* The margin spares a larger rating, but never a further machine. */
static void add(Listing *listing, Gear gear) {
    if (gear.count == 0)
        return;
    gear.tree = listing->design->halls[gear.hall].power.distribution;
    Gear *had = find_bought(listing->bought, &gear);
    const double need_w = gear.count * gear.rating_w;
    gear.owned = fmax(had->owned, gear.count);
    gear.owned_w =
        gear.count > had->owned ? fmax(had->owned_w, need_w) : costs_plant_for(listing->costs, had->owned_w, need_w);
    gear.added_w = gear.owned_w - had->owned_w;
    if (gear.added_w == 0)
        gear.added = 0;
    else
        gear.added = had->rating_w == gear.rating_w ? gear.owned - had->owned : NAN;
    *had = gear;
    LIST_PUSH(listing->list, gear);
}

static double beyond_need(double count, double rating_w, double need_w) {
    return fmax(0, count - ceil(need_w / rating_w * (1 - 1e-9)));
}

static void add_zone(Listing *listing, const Zone *zone) {
    const Design *design = listing->design;
    const uint32_t pool = zone->pool->index, feeds = design->halls[zone->hall].power.feeds;
    const double rack_w = needs_of_rack(design, zone).power_w;
    const double shelf_w = zone->pool->platform->shelf_power_w;
    const double row_w = smaller(zone->racks, design->halls[zone->hall].power.racks_per_busway) * rack_w;
    add(listing, (Gear){.kind = GEAR_BUSWAYS,
                        .hall = zone->hall,
                        .pool = pool,
                        .count = (double)zone->rows * feeds,
                        .rating_w = zone->busway_rating_w,
                        .spare = zone->rows * beyond_need(feeds, zone->busway_rating_w, row_w)});
    add(listing, (Gear){.kind = GEAR_SHELVES,
                        .hall = zone->hall,
                        .pool = pool,
                        .count = (double)zone->racks * zone->shelves,
                        .rating_w = shelf_w,
                        .spare = zone->racks * beyond_need(zone->shelves, shelf_w, rack_w)});
    if (zone->liquid)
        add(listing, (Gear){.kind = GEAR_CDUS,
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

static void add_hall(Listing *listing, uint32_t index) {
    const Design *design = listing->design;
    const HallDesign *hall = &design->halls[index];
    const PowerSpec *power = &hall->power;
    const CoolingSpec *cooling = &hall->cooling;
    const HallNeeds needs = needs_of_hall(design, index, 0);
    const double chilled_w = needs.air_w + (cooling->chill_water ? fmax(0, needs.water_w - needs.coolers_w) : 0);
    add(listing, hall_gear(GEAR_FEEDS, index, power->feeds, power->feed_rating_w, needs.input_w));
    add(listing, hall_gear(GEAR_UPS, index, power->feeds, power->feed_rating_w, needs.input_w));
    add(listing, hall_gear(GEAR_GENERATORS, index, power->generators, power->generator_rating_w, needs.meter_w));
    LIST_EACH (zone, design->zones)
        if (zone->hall == index)
            add_zone(listing, zone);
    add(listing, hall_gear(GEAR_CHILLERS, index, cooling->chillers, cooling->chiller_rating_w, chilled_w));
    if (hall->plant.flow_w_k > 0)
        add(listing, hall_gear(GEAR_DRY_COOLERS, index, cooling->coolers,
                               ceil(hall->plant.water_heat_w / cooling->coolers), needs.water_w));
}

GearList equipment_list(const Design *design, const Costs *costs, GearList *bought) {
    Listing listing = {.design = design, .costs = costs, .bought = bought};
    for (uint32_t hall = 0; hall < design->hall_count; hall++)
        if (design->halls[hall].racks)
            add_hall(&listing, hall);
    return listing.list;
}

double equipment_count(const GearList *list, GearKind kind) {
    double count = 0;
    LIST_EACH (gear, *list)
        count += gear->kind == kind ? gear->count : 0;
    return count;
}
