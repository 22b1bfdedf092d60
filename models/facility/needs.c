#include "models/facility/needs.h"

#include "models/facility/facility_state.h"

static void add_racks(RackLoad *load, const Design *design, const Zone *zone, uint32_t racks, double gpu_cap_w) {
    const double cap_w = design->halls[zone->hall].power.rack_cap_w;
    const double gpus = zone_rack_gpus(zone);
    const double rack_w = fmin(cap_w > 0 ? cap_w : INFINITY, zone->shelves * zone->pool->platform->shelf_power_w);
    const double allowed_w =
        fmin(gpu_cap_w > 0 ? gpu_cap_w : INFINITY, rack_w / gpus / zone->conversion - zone->host_w);
    const double busy_w = gpu_power_busy_w(&zone->gpu, gpu_power_level(&zone->gpu, allowed_w));
    caps_add(load, zone, racks * gpus, (Draw){.mean_w = busy_w, .peak_w = busy_w}, true);
    load->excursion += racks * gpus * caps_excursion_w(zone, busy_w);
}

RackNeeds needs_of_rack(const Design *design, const Zone *zone) {
    RackLoad load = {0};
    add_racks(&load, design, zone, 1, 0);
    return (RackNeeds){.power_w = load.it, .water_w = load.water};
}

HallNeeds needs_of_hall(const Design *design, size_t index, double gpu_cap_w) {
    const HallDesign *hall = &design->halls[index];
    const double outside_c = weather_hottest_c(&design->weather);
    RackLoad load = {0};
    LIST_EACH (zone, design->zones) {
        if (zone->hall != index)
            continue;
        add_racks(&load, design, zone, zone->racks, gpu_cap_w);
        load.pumps += design_pumps_w(zone);
    }
    const double critical_w = load.it + load.pumps + hall->fabric_w;
    const double output_w = critical_w * (1 + hall->power.busway_loss);
    Plant plant = {.design = &hall->plant, .powered = true, .cooler_share = 1, .chiller_w = INFINITY};
    const double meter_w = caps_need_at(design, hall, &plant, outside_c, critical_w, load.water).meter_w;
    return (HallNeeds){.meter_w = meter_w,
                       .peak_w = meter_w + load.excursion * design_meter_factor(design, hall),
                       .input_w = output_w / hall->power.ups_efficiency,
                       .water_w = load.water,
                       .air_w = output_w - load.water,
                       .coolers_w = fmax(0, hall->plant.cooler_w_k * (plant.nodes_c[NODE_RETURN] - outside_c))};
}
