#include "models/facility/reliance.h"

#include "models/facility/switch_power.h"

typedef struct {
    const Design *design;
    const Conditions *conditions;
    EquipmentIndex piece;
    PartList *racks;
} Loss;

static bool is_up(const Loss *loss, PartKind kind, EquipmentIndex index) {
    return index != loss->piece && conditions_health(loss->conditions, kind, index) > 0;
}

static uint32_t count_up(const Loss *loss, PartKind kind, EquipmentIndex first, uint32_t count) {
    uint32_t up = 0;
    for (EquipmentIndex index = first; index < first + count; index++)
        up += is_up(loss, kind, index);
    return up;
}

static void add_rack(const Loss *loss, uint32_t rack) {
    LIST_PUSH(*loss->racks, cluster_numbered_part(loss->design->cluster, PART_RACK, rack));
}

static bool has_power(const Loss *loss, const Zone *zone, uint32_t rack) {
    const HallDesign *hall = &loss->design->halls[zone->hall];
    uint32_t live = 0;
    for (uint32_t shelf = 0; shelf < zone->shelves; shelf++) {
        const uint32_t feed = design_shelf_feed(loss->design, zone, rack, shelf);
        live += is_up(loss, PART_SHELF, design_shelf(zone, rack, shelf)) &&
                is_up(loss, PART_BUSWAY, design_busway(loss->design, zone, rack, feed)) &&
                is_up(loss, PART_FEED, hall->first_feed + feed) &&
                (hall->power.distribution == TREE_AC || is_up(loss, PART_UPS, hall->first_ups + feed));
    }
    return zone_shelves_suffice(zone, live);
}

/* Of the racks from `first` up to `end`. */
static void add_unpowered(const Loss *loss, const Equipment *item, uint32_t first, uint32_t end) {
    Loss before = *loss;
    before.piece = NO_INDEX;
    LIST_EACH (zone, loss->design->zones)
        for (uint32_t rack = larger(first, zone_site_rack(zone));
             zone->hall == item->hall && rack < smaller(end, zone_site_rack(zone) + zone->racks); rack++)
            if (!has_power(loss, zone, rack) && has_power(&before, zone, rack))
                add_rack(loss, rack);
}

/* Racks that lose their power, or their network. */
static void add_beyond_circuit(const Loss *loss, const Equipment *item, uint32_t first, uint32_t end) {
    const Cluster *cluster = loss->design->cluster;
    const size_t before = loss->racks->count;
    bool *cut_off = NEW(bool, cluster->racks);
    add_unpowered(loss, item, first, end);
    if (item->kind != PART_UPS || loss->design->halls[item->hall].power.distribution == TREE_800_VDC)
        switch_power_mark_cut_off(loss->design, item, cut_off);
    for (size_t added = before; added < loss->racks->count; added++) {
        const Part rack = loss->racks->items[added];
        cut_off[cluster->pools.items[rack.pool].parts[PART_RACK].first_number + rack.index] = false;
    }
    for (uint32_t rack = 0; rack < cluster->racks; rack++)
        if (cut_off[rack])
            add_rack(loss, rack);
    free(cut_off);
}

static void add_beyond_cdus(const Loss *loss) {
    const CduPlace place = design_cdu_place(loss->design, loss->piece);
    const Zone *zone = place.zone;
    if (place.loop == NO_INDEX)
        return;
    const uint32_t racks = zone_loop_racks(zone, place.loop), pumps = loss->design->halls[zone->hall].cooling.pumps;
    uint32_t left = 0;
    for (uint32_t member = 0; member < zone_loop_cdus(zone, place.loop); member++) {
        const EquipmentIndex cdu = design_cdu(loss->design, zone, place.loop, member);
        left += is_up(loss, PART_CDU, cdu) && count_up(loss, PART_PUMP, cdu + 1, pumps) > 0;
    }
    for (uint32_t rack = left * larger(zone->racks_per_cdu, cdu_most_racks(&zone->loop)); rack < racks; rack++)
        add_rack(loss, zone_site_rack(zone) + place.loop * zone->racks_per_loop + rack);
}

/* All but the first `kept` of a hall. */
static void add_hall_racks(const Loss *loss, uint32_t hall, double kept) {
    uint32_t position = 0;
    LIST_EACH (zone, loss->design->zones)
        for (uint32_t rack = 0; zone->hall == hall && rack < zone->racks; rack++)
            if (++position > kept)
                add_rack(loss, zone_site_rack(zone) + rack);
}

/* Any one bank of dry coolers takes the water's heat, at some temperature; without one the chillers must. */
static void add_beyond_plant(const Loss *loss, uint32_t index) {
    const HallDesign *hall = &loss->design->halls[index];
    const CoolingSpec *spec = &hall->cooling;
    const bool water_is_cooled =
        hall->plant.flow_w_k == 0 || count_up(loss, PART_COOLER, hall->first_cooler, spec->coolers) > 0;
    const double chillers_w =
        spec->chiller_rating_w * count_up(loss, PART_CHILLER, hall->first_chiller, spec->chillers);
    const double heat_w = hall->plant.air_heat_w + (water_is_cooled ? 0 : hall->plant.water_heat_w);
    add_hall_racks(loss, index, water_is_cooled || spec->chill_water ? hall->racks * chillers_w / heat_w : 0);
}

static void add_without_generators(const Loss *loss) {
    for (uint32_t index = 0; index < loss->design->hall_count; index++) {
        const HallDesign *hall = &loss->design->halls[index];
        if (!count_up(loss, PART_GENERATOR, hall->first_generator, hall->power.generators) ||
            hall->power.ups_runtime_s < hall->power.generator_start_s)
            add_hall_racks(loss, index, 0);
    }
}

void reliance_racks(const Design *design, const Conditions *conditions, EquipmentIndex piece, PartList *racks) {
    const Loss loss = {.design = design, .conditions = conditions, .piece = piece, .racks = racks};
    const Equipment *item = &design->cluster->equipment.items[piece];
    switch (item->kind) {
    case PART_UTILITY:
        add_without_generators(&loss);
        break;
    case PART_FEED:
    case PART_UPS:
        add_beyond_circuit(&loss, item, 0, design->cluster->racks);
        break;
    case PART_BUSWAY:
        add_beyond_circuit(&loss, item, item->rack, item->rack + design->halls[item->hall].power.racks_per_busway);
        break;
    case PART_SHELF:
        add_unpowered(&loss, item, item->rack, item->rack + 1);
        break;
    case PART_RACK_VALVE:
        add_rack(&loss, item->rack);
        break;
    case PART_CDU:
    case PART_PUMP:
        add_beyond_cdus(&loss);
        break;
    case PART_CHILLER:
    case PART_COOLER:
        add_beyond_plant(&loss, item->hall);
        break;
    default:
        break;
    }
}

static void write_kind(const Design *design, PartKind kind, cJSON *list) {
    const Cluster *cluster = design->cluster;
    PartList racks = {0};
    for (EquipmentIndex piece = 0; piece < cluster->equipment.count; piece++) {
        const Equipment *item = &cluster->equipment.items[piece];
        racks.count = 0;
        if (item->kind == kind)
            reliance_racks(design, NULL, piece, &racks);
        if (!racks.count)
            continue;
        cJSON *entry = json_append_object(list);
        cJSON_AddStringToObject(entry, "part", cluster_equipment_name(cluster, item).text);
        cJSON_AddStringToObject(entry, "kind", part_kind_name(item->kind));
        cJSON_AddNumberToObject(entry, "racks", (double)racks.count);
    }
    free(racks.items);
}

/* A rack's own valve is part of the rack. */
void reliance_write(const Design *design, cJSON *list) {
    for (PartKind kind = 0; kind < PART_KINDS; kind++)
        if (part_is_facility(kind) && kind != PART_RACK_VALVE)
            write_kind(design, kind, list);
}
