/* Sizing what the scenario leaves out. */
#include "models/fabric/inventory.h"
#include "models/facility/design.h"
#include "sim/base/integers.h"

#define CONTINUOUS_SHARE 0.8 /* of a breaker's rating */
#define CHILLER_MARGIN 1.1   /* to pull the water back down after an outage */

enum { MOST_DEFAULT_RACKS_PER_CDU = 8 };

/* To three digits and whole kilowatts, so that the resolved scenario reads well and gives the same result. */
static double rounded_up_w(double power_w) {
    const double at_least_w = fmax(1e3, power_w);
    const double grain_w = pow(10, floor(log10(at_least_w)) - 2);
    return ceil(ceil(at_least_w / grain_w) * grain_w / 1e3) * 1e3;
}

static void choose_power(Document *document, cJSON *section, const char *key, double *field, double needed_w) {
    if (*field > 0)
        return;
    *field = rounded_up_w(needed_w);
    document_choose(document, section, key, label_format("%.0f kW", *field / 1e3).text);
}

static void choose_temperature(Document *document, cJSON *section, const char *key, double value_c) {
    if (!json_get(section, key))
        document_choose(document, section, key, label_format("%s C", json_digits(value_c).text).text);
}

static double all_but_one(uint32_t units) {
    return larger(2, units) - 1;
}

/* The most of a rack's load that one feed carries, with another lost. */
static double worst_feed_share(uint32_t shelves, uint32_t feeds) {
    const uint32_t most = divide_up(shelves, feeds);
    return feeds > 1 && shelves > most ? fmin(1, (double)most / (shelves - most)) : 1;
}

void zone_lay_out(Zone *zone, const HallDesign *hall) {
    zone->rows = divide_up(zone->racks, hall->power.racks_per_busway);
    zone->racks_per_loop = zone->racks_per_cdu * (zone->liquid ? hall->cooling.cdus_per_group : 1);
    zone->loop_spares = hall->cooling.cdu_redundancy == CDUS_N_PLUS_1;
    const uint32_t built_loops = divide_up(zone->built_racks, zone->racks_per_loop);
    zone->loops = built_loops + (zone->built_racks < zone->racks);
    zone->spare_cdus = zone->liquid ? built_loops * zone->loop_spares : 0;
    zone->cdus = zone->liquid ? divide_up(zone->built_racks, zone->racks_per_cdu) + zone->spare_cdus : 0;
}

static void size_zone(const Design *design, Zone *zone) {
    const Platform *platform = zone->pool->platform;
    const HallDesign *hall = &design->halls[zone->hall];
    const uint32_t needed = (uint32_t)fmin(MOST_SHELVES / 2.0, ceil(zone->rack_w / platform->shelf_power_w - 1e-9));
    const uint32_t usual = platform->shelves >= needed ? platform->shelves : 2 * needed;
    zone->shelves = hall->power.shelves_per_rack ? hall->power.shelves_per_rack : usual;
    zone->busway_rating_w = hall->power.busway_rating_w > 0
                                ? hall->power.busway_rating_w
                                : rounded_up_w(smaller(zone->racks, hall->power.racks_per_busway) * zone->rack_w *
                                               worst_feed_share(zone->shelves, hall->power.feeds) / CONTINUOUS_SHARE);
    zone->racks_per_cdu =
        hall->cooling.racks_per_cdu
            ? hall->cooling.racks_per_cdu
            : smaller(MOST_DEFAULT_RACKS_PER_CDU, zone->liquid ? cdu_most_racks(&zone->loop) : UINT32_MAX);
    zone->built_racks = zone->racks;
    zone_lay_out(zone, hall);
}

/* Pools that share a hall may differ, and then the key stays out. */
static void show_zone_choices(Document *document, const HallDesign *hall, const Zone *zone) {
    param_choose_count(document, hall->power_section, "shelves_per_rack", zone->shelves);
    choose_power(document, hall->power_section, "busway_rating", &(double){hall->power.busway_rating_w},
                 zone->busway_rating_w);
    if (zone->liquid)
        param_choose_count(document, hall->cooling_section, "racks_per_cdu", zone->racks_per_cdu);
}

typedef struct {
    double water_w, flow_w_k, pumps_w, feed_share;
    const Zone *last, *liquid;
    size_t zones;
} HallLoad;

static HallLoad add_up(const Design *design, const DesignSetup *setup, HallDesign *hall) {
    HallLoad load = {0};
    LIST_EACH (zone, design->zones) {
        if (&design->halls[zone->hall] != hall)
            continue;
        const double fabric_w =
            inventory_power_w(setup->fabrics[zone->pool->index], setup->catalog) * zone->racks / pool_racks(zone->pool);
        hall->fabric_w += fabric_w;
        hall->it_w += fabric_w + zone->racks * zone->rack_w;
        load.feed_share = fmax(load.feed_share, worst_feed_share(zone->shelves, hall->power.feeds));
        load.last = zone;
        load.zones++;
        if (!zone->liquid)
            continue;
        load.liquid = zone;
        load.water_w += zone->racks * zone->loop.setup.rack_heat_w;
        load.flow_w_k += zone->racks * zone->loop.rack_flow_m3_s * zone->loop.heat_j_m3_k;
        load.pumps_w += design_pumps_w(zone);
    }
    return load;
}

static void size_plant(const Design *design, Document *document, HallDesign *hall, const HallLoad *load) {
    CoolingSpec *cooling = &hall->cooling;
    if (isnan(cooling->facility_supply_c))
        cooling->facility_supply_c =
            load->liquid ? cooling->supply_c - load->liquid->loop.setup.cdu->approach_k : cooling->air_supply_c;
    if (load->liquid) {
        choose_temperature(document, hall->cooling_section, "supply", cooling->supply_c);
        choose_temperature(document, hall->cooling_section, "facility_supply", cooling->facility_supply_c);
    }
    hall->plant = plant_design(cooling, load->water_w, load->flow_w_k,
                               hall->critical_w * (1 + hall->power.busway_loss) - load->water_w);
    const PlantDuty hottest =
        plant_rest(&(Plant){.design = &hall->plant, .powered = true, .cooler_share = 1, .chiller_w = INFINITY},
                   weather_hottest_c(&design->weather), load->water_w, hall->plant.air_heat_w);
    if (hall->racks)
        choose_power(document, hall->cooling_section, "chiller_rating", &cooling->chiller_rating_w,
                     CHILLER_MARGIN * (hottest.air_w + hottest.chilled_w) / all_but_one(cooling->chillers));
}

/* Returns the most that it could draw. */
static double size_hall(const Design *design, Document *document, const DesignSetup *setup, HallDesign *hall) {
    const HallLoad load = add_up(design, setup, hall);
    PowerSpec *power = &hall->power;
    hall->critical_w = hall->it_w + load.pumps_w;
    size_plant(design, document, hall, &load);
    if (!hall->racks)
        return 0;
    if (load.zones == 1)
        show_zone_choices(document, hall, load.last);
    const double input_w = hall->critical_w * (1 + power->busway_loss) / power->ups_efficiency;
    const double most_w =
        (input_w * (1 + power->recharge_share) + plant_most_draw_w(&hall->plant, weather_hottest_c(&design->weather))) /
        design->power.transformer_efficiency;
    hall->lost_feed_share = load.feed_share;
    hall->battery_j = input_w * power->ups_runtime_s / power->feeds;
    choose_power(document, hall->power_section, "feed_rating", &power->feed_rating_w,
                 input_w * load.feed_share / CONTINUOUS_SHARE);
    if (power->generators)
        choose_power(document, hall->power_section, "generator_rating", &power->generator_rating_w,
                     most_w / all_but_one(power->generators));
    return most_w;
}

void design_size(Design *design, Document *document, const DesignSetup *setup) {
    double most_w = 0;
    LIST_EACH (zone, design->zones)
        size_zone(design, zone);
    for (HallDesign *hall = design->halls; hall < design->halls + design->hall_count; hall++)
        most_w += size_hall(design, document, setup, hall);
    choose_power(document, setup->power, "capacity", &design->power.hall.capacity_w, most_w);
    design->cluster->capacity_w = design->power.hall.capacity_w;
    design_install(design, design->halls, design->zones.items);
}
