/* The list of the facility's equipment, and where each piece stands in it. */
#include "models/facility/design.h"

/* Adds `count` like `item`, numbered on from its own number. */
static EquipmentIndex install(Cluster *cluster, Equipment item, uint32_t count) {
    const EquipmentIndex first = (EquipmentIndex)cluster->equipment.count;
    for (uint32_t i = 0; i < count; i++, item.number++)
        LIST_PUSH(cluster->equipment, item);
    return first;
}

static void install_zone(Design *design, Zone *zone, uint32_t first_row) {
    Cluster *cluster = design->cluster;
    const HallDesign *hall = &design->halls[zone->hall];
    const uint32_t pool = zone->pool->index;
    zone->first_shelf = (EquipmentIndex)cluster->equipment.count;
    for (uint32_t rack = 0; rack < zone->racks; rack++)
        install(cluster,
                (Equipment){PART_SHELF, PART_RACK, zone->hall, pool, 0, zone_site_rack(zone) + rack,
                            zone_site_rack(zone) + rack},
                zone->shelves);
    zone->first_valve = (EquipmentIndex)cluster->equipment.count;
    for (uint32_t rack = zone_site_rack(zone); zone->liquid && rack < zone_site_rack(zone) + zone->racks; rack++)
        install(cluster, (Equipment){PART_RACK_VALVE, PART_RACK, zone->hall, pool, 0, rack, rack}, 1);
    zone->first_busway = (EquipmentIndex)cluster->equipment.count;
    for (uint32_t row = 0; row < zone->rows; row++)
        for (uint32_t feed = 0; feed < hall->power.feeds; feed++)
            install(cluster,
                    (Equipment){PART_BUSWAY, PART_FEED, zone->hall, pool, first_row + row, feed,
                                zone_site_rack(zone) + row * hall->power.racks_per_busway},
                    1);
    zone->first_cdu = (EquipmentIndex)cluster->equipment.count;
    for (uint32_t cdu = 0; cdu < zone->cdus; cdu++, design->cdus++) {
        const uint32_t loop = cdu / zone_loop_cdus(zone, zone->racks_per_loop);
        const uint32_t rack = zone_site_rack(zone) + loop * zone->racks_per_loop;
        install(cluster, (Equipment){PART_CDU, PART_SITE, zone->hall, pool, design->cdus, 0, rack}, 1);
        install(cluster, (Equipment){PART_PUMP, PART_CDU, zone->hall, pool, 0, design->cdus, rack},
                hall->cooling.pumps);
    }
}

void design_install(Design *design) {
    Cluster *cluster = design->cluster;
    uint32_t *rows = NEW(uint32_t, design->hall_count);
    for (PartKind kind = PART_UTILITY; part_is_single(kind); kind++)
        install(cluster, (Equipment){kind, PART_SITE, NO_INDEX, NO_INDEX}, 1);
    design->utility = cluster_single(cluster, PART_UTILITY).index;
    for (uint32_t index = 0; index < design->hall_count; index++) {
        HallDesign *hall = &design->halls[index];
        hall->first_feed = install(cluster, (Equipment){PART_FEED, PART_SITE, index, NO_INDEX}, hall->power.feeds);
        hall->first_ups = install(cluster, (Equipment){PART_UPS, PART_SITE, index, NO_INDEX}, hall->power.feeds);
        hall->first_generator =
            install(cluster, (Equipment){PART_GENERATOR, PART_SITE, index, NO_INDEX}, hall->power.generators);
        hall->first_chiller =
            install(cluster, (Equipment){PART_CHILLER, PART_SITE, index, NO_INDEX}, hall->cooling.chillers);
        hall->first_cooler = install(cluster, (Equipment){PART_COOLER, PART_SITE, index, NO_INDEX},
                                     hall->plant.flow_w_k > 0 ? hall->cooling.coolers : 0);
    }
    LIST_EACH (zone, design->zones) {
        install_zone(design, zone, rows[zone->hall]);
        rows[zone->hall] += zone->rows;
    }
    free(rows);
    cluster_close_equipment(cluster);
}

static uint32_t cdu_stride(const Design *design, const Zone *zone) {
    return 1 + design->halls[zone->hall].cooling.pumps;
}

EquipmentIndex design_cdu(const Design *design, const Zone *zone, uint32_t loop, uint32_t member) {
    return zone->first_cdu + (loop * zone_loop_cdus(zone, zone->racks_per_loop) + member) * cdu_stride(design, zone);
}

CduPlace design_cdu_place(const Design *design, EquipmentIndex index) {
    const Zone *zone = design->zones.items + design->zones.count - 1;
    while (zone->first_cdu > index)
        zone--;
    const uint32_t position = (index - zone->first_cdu) / cdu_stride(design, zone);
    const uint32_t each = zone_loop_cdus(zone, zone->racks_per_loop);
    return (CduPlace){.zone = zone, .loop = position / each, .member = position % each};
}

const Zone *design_zone_of(const Design *design, uint32_t site_rack) {
    const Zone *zone = design->zones.items;
    while (site_rack >= zone_site_rack(zone) + zone->racks)
        zone++;
    return zone;
}

EquipmentIndex design_shelf(const Zone *zone, uint32_t site_rack, uint32_t shelf) {
    return zone->first_shelf + (site_rack - zone_site_rack(zone)) * zone->shelves + shelf;
}

uint32_t design_shelf_feed(const Design *design, const Zone *zone, uint32_t site_rack, uint32_t shelf) {
    return ((site_rack - zone_site_rack(zone)) * zone->shelves + shelf) % design->halls[zone->hall].power.feeds;
}

EquipmentIndex design_row_busway(const HallDesign *hall, const Zone *zone, uint32_t row, uint32_t feed) {
    return zone->first_busway + row * hall->power.feeds + feed;
}

EquipmentIndex design_busway(const Design *design, const Zone *zone, uint32_t site_rack, uint32_t feed) {
    const HallDesign *hall = &design->halls[zone->hall];
    return design_row_busway(hall, zone, (site_rack - zone_site_rack(zone)) / hall->power.racks_per_busway, feed);
}

double design_pumps_w(const Zone *zone) {
    double sum_w = 0;
    for (uint32_t loop = 0; zone->liquid && loop < zone->loops; loop++) {
        const uint32_t racks = zone_loop_racks(zone, loop);
        sum_w += cdu_operate_healthy(&zone->loop, racks, zone_loop_cdus(zone, racks)).pump_w;
    }
    return sum_w;
}
