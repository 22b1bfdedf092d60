/* The list of the facility's equipment, and where each piece stands in it. */
#include "models/facility/design.h"

/* Adds `count` like `item`, numbered on from its own number. */
static EquipmentIndex install(Cluster *cluster, Equipment item, uint32_t count) {
    const EquipmentIndex first = (EquipmentIndex)cluster->equipment.count;
    for (uint32_t i = 0; i < count; i++, item.number++)
        LIST_PUSH(cluster->equipment, item);
    return first;
}

/* Of a whole group. */
static uint32_t group_cdus(const Zone *zone) {
    return zone->racks_per_loop / zone->racks_per_cdu + zone->loop_spares;
}

/* The numbers that the next zone goes on from. */
typedef struct {
    uint32_t *rows; /* for each hall */
    uint32_t cdus;
} Numbering;

static void install_in_racks(Cluster *cluster, const Zone *zone, PartKind kind, uint32_t each) {
    const uint32_t first = zone_site_rack(zone);
    for (uint32_t rack = first; rack < first + zone->racks; rack++)
        install(cluster,
                (Equipment){.kind = kind,
                            .parent = PART_RACK,
                            .hall = zone->hall,
                            .pool = zone->pool->index,
                            .parent_number = rack,
                            .rack = rack},
                each);
}

/* A machine that the present phase does not use is listed with the zone's last rack. */
static void list_zone(Design *design, Zone *zone, Numbering *numbering) {
    Cluster *cluster = design->cluster;
    const HallDesign *hall = &design->halls[zone->hall];
    const uint32_t pool = zone->pool->index;
    const uint32_t first = zone_site_rack(zone);
    const uint32_t last = first + zone->racks - 1;
    zone->first_shelf = (EquipmentIndex)cluster->equipment.count;
    install_in_racks(cluster, zone, PART_SHELF, zone->installed.shelves);
    zone->first_valve = (EquipmentIndex)cluster->equipment.count;
    if (zone->liquid)
        install_in_racks(cluster, zone, PART_RACK_VALVE, 1);
    zone->first_busway = (EquipmentIndex)cluster->equipment.count;
    for (uint32_t row = 0; row < zone->installed.rows; row++, numbering->rows[zone->hall]++) {
        const uint32_t rack = smaller(last, first + row * hall->power.racks_per_busway);
        for (uint32_t feed = 0; feed < hall->installed.feeds; feed++)
            install(cluster,
                    (Equipment){.kind = PART_BUSWAY,
                                .parent = PART_FEED,
                                .hall = zone->hall,
                                .pool = pool,
                                .number = numbering->rows[zone->hall],
                                .parent_number = feed,
                                .rack = rack},
                    1);
    }
    zone->first_cdu = (EquipmentIndex)cluster->equipment.count;
    for (uint32_t cdu = 0; cdu < zone->installed.cdus; cdu++, numbering->cdus++) {
        const uint32_t rack = cdu < zone->cdus ? first + cdu / group_cdus(zone) * zone->racks_per_loop : last;
        install(cluster,
                (Equipment){.kind = PART_CDU,
                            .parent = PART_SITE,
                            .hall = zone->hall,
                            .pool = pool,
                            .number = numbering->cdus,
                            .parent_number = 0,
                            .rack = rack},
                1);
        install(cluster,
                (Equipment){.kind = PART_PUMP,
                            .parent = PART_CDU,
                            .hall = zone->hall,
                            .pool = pool,
                            .number = 0,
                            .parent_number = numbering->cdus,
                            .rack = rack},
                hall->installed.pumps);
    }
    zone->first_loop = design->loops;
    design->loops += zone->installed.loops;
}

void design_relist(Design *design) {
    Cluster *cluster = design->cluster;
    Numbering numbering = {.rows = NEW(uint32_t, design->hall_count)};
    cluster->equipment.count = design->loops = 0;
    for (size_t i = 0; i < SINGLE_KINDS; i++)
        install(cluster,
                (Equipment){.kind = cluster_single_kinds[i], .parent = PART_SITE, .hall = NO_INDEX, .pool = NO_INDEX},
                1);
    design->utility = cluster_single(cluster, PART_UTILITY).index;
    for (uint32_t index = 0; index < design->hall_count; index++) {
        HallDesign *hall = &design->halls[index];
        const HallMachines *has = &hall->installed;
        hall->first_feed = install(
            cluster, (Equipment){.kind = PART_FEED, .parent = PART_SITE, .hall = index, .pool = NO_INDEX}, has->feeds);
        hall->first_ups = install(
            cluster, (Equipment){.kind = PART_UPS, .parent = PART_SITE, .hall = index, .pool = NO_INDEX}, has->feeds);
        hall->first_generator =
            install(cluster, (Equipment){.kind = PART_GENERATOR, .parent = PART_SITE, .hall = index, .pool = NO_INDEX},
                    has->generators);
        hall->first_chiller =
            install(cluster, (Equipment){.kind = PART_CHILLER, .parent = PART_SITE, .hall = index, .pool = NO_INDEX},
                    has->chillers);
        hall->first_cooler =
            install(cluster, (Equipment){.kind = PART_COOLER, .parent = PART_SITE, .hall = index, .pool = NO_INDEX},
                    has->coolers);
    }
    LIST_EACH (zone, design->zones)
        list_zone(design, zone, &numbering);
    free(numbering.rows);
}

void design_install(Design *design, const HallDesign *halls, const Zone *zones) {
    for (size_t index = 0; index < design->hall_count; index++) {
        const HallDesign *uses = &halls[index];
        HallMachines *has = &design->halls[index].installed;
        *has = (HallMachines){.feeds = larger(has->feeds, uses->power.feeds),
                              .generators = larger(has->generators, uses->power.generators),
                              .chillers = larger(has->chillers, uses->cooling.chillers),
                              .coolers = larger(has->coolers, uses->plant.flow_w_k > 0 ? uses->cooling.coolers : 0),
                              .pumps = larger(has->pumps, uses->cooling.pumps)};
    }
    for (size_t index = 0; index < design->zones.count; index++) {
        const Zone *uses = &zones[index];
        ZoneMachines *has = &design->zones.items[index].installed;
        *has = (ZoneMachines){.shelves = larger(has->shelves, uses->shelves),
                              .rows = larger(has->rows, uses->rows),
                              .loops = larger(has->loops, uses->loops),
                              .cdus = larger(has->cdus, uses->cdus)};
    }
    design_relist(design);
    cluster_close_equipment(design->cluster);
}

static uint32_t cdu_stride(const Design *design, const Zone *zone) {
    return 1 + design->halls[zone->hall].installed.pumps;
}

EquipmentIndex design_cdu(const Design *design, const Zone *zone, uint32_t loop, uint32_t member) {
    return zone->first_cdu + (loop * group_cdus(zone) + member) * cdu_stride(design, zone);
}

CduPlace design_cdu_place(const Design *design, EquipmentIndex index) {
    const Zone *zone = design->zones.items + design->zones.count - 1;
    while (zone->first_cdu > index)
        zone--;
    const uint32_t position = (index - zone->first_cdu) / cdu_stride(design, zone);
    return (CduPlace){.zone = zone,
                      .loop = position < zone->cdus ? position / group_cdus(zone) : NO_INDEX,
                      .member = position % group_cdus(zone)};
}

EquipmentIndex design_shelf(const Zone *zone, uint32_t site_rack, uint32_t shelf) {
    return zone->first_shelf + (site_rack - zone_site_rack(zone)) * zone->installed.shelves + shelf;
}

uint32_t design_shelf_feed(const Design *design, const Zone *zone, uint32_t site_rack, uint32_t shelf) {
    return ((site_rack - zone_site_rack(zone)) * zone->shelves + shelf) % design->halls[zone->hall].power.feeds;
}

EquipmentIndex design_row_busway(const HallDesign *hall, const Zone *zone, uint32_t row, uint32_t feed) {
    return zone->first_busway + row * hall->installed.feeds + feed;
}

EquipmentIndex design_busway(const Design *design, const Zone *zone, uint32_t site_rack, uint32_t feed) {
    const HallDesign *hall = &design->halls[zone->hall];
    return design_row_busway(hall, zone, (site_rack - zone_site_rack(zone)) / hall->power.racks_per_busway, feed);
}

double design_pumps_w(const Zone *zone) {
    double sum_w = 0;
    for (uint32_t loop = 0; zone->liquid && loop < zone->loops; loop++) {
        const uint32_t racks = zone_loop_racks(zone, loop);
        sum_w += cdu_operate_healthy(&zone->loop, racks, zone_loop_cdus(zone, loop)).pump_w;
    }
    return sum_w;
}
