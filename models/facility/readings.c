/* The facility's true state at this moment. */
#include "models/facility/facility_state.h"

FacilityReading facility_read(const Facility *facility) {
    const Heat *heat = &facility->heat;
    const BatteryCharge batteries = meter_batteries(facility);
    FacilityReading reading = {facility->meter_w,
                               facility->meter_peak_w,
                               .battery_share = 1 - batteries.missing_j / batteries.full_j,
                               NAN,
                               NAN,
                               NAN,
                               NAN,
                               heat->outside_c,
                               throttle_trend_s(facility),
                               .store_share = facility->grid.store_j / facility->design->power.battery.energy_j,
                               .limit_w = isinf(facility->grid.limit_w) ? NAN : facility->grid.limit_w};
    for (size_t index = 0; index < heat->halls; index++) {
        const HallState *hall = &facility->halls[index];
        reading.it_w += hall->load.it + (hall->lit ? hall->fabric_w : 0);
        reading.generator_w += hall->source == SOURCE_GENERATOR ? hall->meter_w : 0;
        reading.air_c = fmax(reading.air_c, hall->design->racks ? heat->plants[index].nodes_c[NODE_AIR] : NAN);
        reading.water_c =
            fmax(reading.water_c, hall->design->plant.flow_w_k > 0 ? heat->plants[index].nodes_c[NODE_SUPPLY] : NAN);
    }
    LIST_EACH (class, heat->classes) {
        reading.supply_c = fmax(reading.supply_c, (*class)->zone->liquid ? (*class)->supply_c : NAN);
        LIST_EACH (cohort, (*class)->cohorts)
            reading.gpu_c = fmax(reading.gpu_c, cohort->count ? cohort->junction_c : NAN);
    }
    return reading;
}

RackReading facility_read_rack(const Facility *facility, uint32_t index) {
    const Rack *rack = &facility->racks[index];
    const Cohort *cohorts = facility->loops[rack->loop].class->cohorts.items;
    const Slot *slots = rack_slots(facility, index);
    RackReading reading = {0,
                           -INFINITY,
                           rack->shelves_up,
                           rack->zone->shelves,
                           rack->zone->rack_w,
                           .valve = rack->zone->liquid ? rack->valve : NAN};
    for (uint32_t gpu = 0, gpus = zone_rack_gpus(rack->zone); gpu < gpus; gpu++) {
        const Cohort *cohort = &cohorts[slots[gpu].cohort];
        reading.power_w += cohort->slot_w;
        reading.gpu_c = cohort->junction_c > reading.gpu_c ? cohort->junction_c : reading.gpu_c;
    }
    return reading;
}

double facility_hall_w(const Facility *facility, size_t hall) {
    return facility->halls[hall].meter_w;
}

double facility_gpu_c(const Facility *facility, Part gpu) {
    const Pool *pool = &facility->design->cluster->pools.items[gpu.pool];
    const Rack *rack = &facility->racks[pool->parts[PART_RACK].first_number + pool_rack_of(pool, (GpuId){gpu.index})];
    const Slot *slot = &facility->slots[pool->parts[PART_GPU].first_number + gpu.index];
    return facility->loops[rack->loop].class->cohorts.items[slot->cohort].junction_c;
}

GpuReading facility_read_gpu(const Facility *facility, Part gpu) {
    const Pool *pool = &facility->design->cluster->pools.items[gpu.pool];
    const Rack *rack = &facility->racks[pool->parts[PART_RACK].first_number + pool_rack_of(pool, (GpuId){gpu.index})];
    const Slot *slot = &facility->slots[pool->parts[PART_GPU].first_number + gpu.index];
    const Cohort *cohort = &facility->loops[rack->loop].class->cohorts.items[slot->cohort];
    const GpuPower *power = &rack->zone->gpu;
    const uint32_t level =
        smaller(cohort_cap(cohort, facility->halls[rack->zone->hall].level), FULL_LEVEL - slot->withheld);
    return (GpuReading){cohort->gpu_w,
                        cohort->junction_c,
                        gpu_power_busy_w(power, (PowerLevel)level),
                        gpu_power_busy_w(power, 0),
                        gpu_power_busy_w(power, FULL_LEVEL),
                        (slot->darkness & DARK_HEAT) != 0,
                        (slot->darkness & ~DARK_HEAT) != 0};
}

CircuitReading facility_read_circuit(const Facility *facility, EquipmentIndex index) {
    const Equipment *item = &facility->design->cluster->equipment.items[index];
    const HallState *hall = &facility->halls[item->hall];
    const PowerSpec *spec = &hall->design->power;
    const bool tripped = facility->breakers[index].open;
    if (item->kind == PART_FEED) {
        const Feed *feed = &hall->feeds[index - hall->design->first_feed];
        return (CircuitReading){feed->input_w, spec->feed_rating_w, feed->live, tripped};
    }
    const Zone *zone = facility->design->zones.items;
    const uint32_t feeds = hall->design->installed.feeds;
    while (index - zone->first_busway >= zone->installed.rows * feeds)
        zone++;
    const uint32_t row = (index - zone->first_busway) / feeds, feed = (index - zone->first_busway) % feeds,
                   end = smaller((row + 1) * spec->racks_per_busway, zone->racks);
    CircuitReading reading = {0, zone->busway_rating_w,
                              hall->feeds[feed].live && !tripped && equipment_health(facility, PART_BUSWAY, index) > 0,
                              tripped};
    for (uint32_t rack = zone_site_rack(zone) + row * spec->racks_per_busway; rack < zone_site_rack(zone) + end; rack++)
        reading.load_w += facility_read_rack(facility, rack).power_w * circuits_feed_share(facility, rack, feed);
    return reading;
}

double facility_job_w(const Facility *facility, uint32_t job) {
    return facility->jobs.items[job].draw_w;
}

double facility_job_energy_j(const Facility *facility, uint32_t job) {
    return facility->jobs.items[job].energy_j;
}

double facility_idle_gpu_w(const Facility *facility, uint32_t rack) {
    const Zone *zone = facility->racks[rack].zone;
    return zone_slot_w(zone, zone->gpu.idle_w, false);
}

FacilityUse facility_use(const Facility *facility) {
    FacilityUse use = {facility->totals.generator_j};
    for (const HallState *hall = facility->halls; hall < facility->halls + facility->heat.halls; hall++)
        use = (FacilityUse){use.energy_j + hall->energy_j, use.racks_w + hall->load.it, facility->meter_peak_w};
    return use;
}
