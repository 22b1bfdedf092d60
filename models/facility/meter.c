/* The flow of power from the utility, the generators and the batteries, and its sums.
 *
 * Feeds share a hall's load as they share its live shelves. Breakers feel the mean of a step. The busways' loss warms
 * the hall, and that of the UPSs and the transformer goes straight outdoors. */
#include "models/facility/facility_state.h"

#define EMPTY_SHARE 1e-9

double meter_hall_limit_w(const HallState *hall) {
    const double capacity_w = hall->design->power.capacity_w > 0 ? hall->design->power.capacity_w : INFINITY;
    return hall->source == SOURCE_GENERATOR && hall->generator_w < capacity_w ? hall->generator_w : capacity_w;
}

static double fabric_w(const HallState *hall) {
    return hall->lit ? hall->fabric_w : 0;
}

static double critical_w(const HallState *hall) {
    return hall->load.it + hall->load.pumps + fabric_w(hall);
}

static void load_busways(Facility *facility, const HallState *hall) {
    const uint32_t each = hall->design->power.racks_per_busway;
    LIST_EACH (busway, hall->strained) {
        const Zone *zone = busway->zone;
        double load_w = 0;
        for (uint32_t rack = busway->row * each; rack < smaller((busway->row + 1) * each, zone->racks); rack++)
            load_w += facility_read_rack(facility, zone_site_rack(zone) + rack).power_w *
                      circuits_feed_share(facility, zone_site_rack(zone) + rack, busway->feed);
        facility->breakers[busway_index(hall, busway)].load = load_w / zone->busway_rating_w;
    }
}

void meter_load(Facility *facility) {
    for (size_t index = 0; index < facility->heat.halls; index++) {
        HallState *hall = &facility->halls[index];
        const HallDesign *design = hall->design;
        const double output_w = critical_w(hall) * (1 + design->power.busway_loss);
        facility->heat.plants[index].water_load_w = hall->load.burnt_water;
        facility->heat.plants[index].air_load_w = output_w - hall->load.it + hall->load.host_air;
        hall->input_w = 0;
        for (uint32_t i = 0; i < design->power.feeds && design->racks; i++) {
            Feed *feed = &hall->feeds[i];
            feed->input_w = output_w * feed->share / (feed->has_ups ? design->power.ups_efficiency : 1);
            hall->input_w += feed->input_w;
            facility->breakers[design->first_feed + i].load = feed->input_w / design->power.feed_rating_w;
        }
        load_busways(facility, hall);
    }
}

/* At the meter, for some more power in the racks. */
static double metered_w(const Facility *facility, const HallState *hall, double racks_w) {
    return racks_w > 0 ? racks_w * hall->input_w / critical_w(hall) / facility->design->power.transformer_efficiency
                       : 0;
}

/* Batteries charge from what is left under the limits. Returns what they take at the meter. */
static double recharge(const Facility *facility, HallState *hall, double room_w) {
    const HallDesign *design = hall->design;
    const double efficiency = facility->design->power.transformer_efficiency;
    double taken_w = 0;
    for (uint32_t i = 0; i < design->power.feeds; i++) {
        Feed *feed = &hall->feeds[i];
        feed->recharge_w = 0;
        if (feed->battery_j < design->battery_j && feed->live && feed->has_ups && hall->source != SOURCE_NONE)
            feed->recharge_w =
                fmax(0, fmin(design->power.recharge_share * design->battery_j / design->power.ups_runtime_s,
                             room_w * efficiency / design->power.feeds));
        taken_w += feed->recharge_w / efficiency;
    }
    return taken_w;
}

static void raise_to(double *record, double value) {
    *record = value > *record ? value : *record;
}

/* A site that meets curtailments by hand is held to them by the relay on its main breaker. */
static double main_rating_w(const Facility *facility) {
    const SitePowerSpec *site = &facility->design->power;
    return site->curtail_by == CURTAIL_BY_HAND ? fmin(site->hall.capacity_w, fmax(1, grid_allowed_w(facility)))
                                               : site->hall.capacity_w;
}

void meter_look(Facility *facility) {
    const SitePowerSpec *site = &facility->design->power;
    double excursion_w = 0;
    facility->meter_w = facility->meter_peak_w = 0;
    for (size_t index = 0; index < facility->heat.halls; index++) {
        HallState *hall = &facility->halls[index];
        const bool fed = hall->source != SOURCE_NONE;
        hall->meter_w = fed ? (hall->input_w + facility->heat.outputs[index].draw_w) / site->transformer_efficiency : 0;
        hall->meter_peak_w = fed ? hall->meter_w + metered_w(facility, hall, hall->load.peak - hall->load.it) : 0;
        facility->meter_peak_w += hall->source == SOURCE_UTILITY ? hall->meter_peak_w : 0;
    }
    for (HallState *hall = facility->halls; hall < facility->halls + facility->heat.halls; hall++) {
        const bool metered = hall->source == SOURCE_UTILITY;
        const double limit_w = meter_hall_limit_w(hall);
        const double own_room_w = limit_w - hall->meter_peak_w;
        const double site_room_w =
            metered ? least_of(site->hall.capacity_w, grid_allowed_w(facility)) - facility->meter_peak_w : INFINITY;
        const double taken_w = recharge(facility, hall, own_room_w < site_room_w ? own_room_w : site_room_w);
        hall->meter_w += taken_w;
        hall->meter_peak_w += taken_w;
        hall->breaker.load = hall->meter_w / limit_w;
        if (!metered)
            continue;
        facility->meter_w += hall->meter_w;
        facility->meter_peak_w += taken_w;
        excursion_w += metered_w(facility, hall, hall->load.excursion);
    }
    grid_look(facility);
    facility->breakers[facility->design->utility].load = facility->meter_w / main_rating_w(facility);
    facility->excursion_w = excursion_w;
}

double meter_wait_s(const Facility *facility) {
    double wait_s = least_of(trips_wait_s(facility), grid_wait_s(facility));
    for (const HallState *hall = facility->halls; hall < facility->halls + facility->heat.halls; hall++)
        for (const Feed *feed = hall->feeds; feed < hall->feeds + hall->design->power.feeds; feed++) {
            if (feed->recharge_w > 0)
                wait_s = fmin(wait_s, (hall->design->battery_j - feed->battery_j) / feed->recharge_w);
            if (hall->source == SOURCE_NONE && feed->input_w > 0)
                wait_s = fmin(wait_s, feed->battery_j / feed->input_w);
        }
    return wait_s;
}

/* Returns the energy that went into them. */
static double charge(HallState *hall, double seconds) {
    const double full_j = hall->design->battery_j;
    double charged_j = 0;
    for (Feed *feed = hall->feeds; feed < hall->feeds + hall->design->power.feeds; feed++) {
        const bool drains = hall->source == SOURCE_NONE && feed->input_w > 0;
        charged_j += seconds * feed->recharge_w;
        feed->battery_j += seconds * (drains ? -feed->input_w : feed->recharge_w);
        if (feed->recharge_w > 0 && feed->battery_j > (1 - EMPTY_SHARE) * full_j)
            feed->battery_j = full_j;
        if (drains && feed->battery_j < EMPTY_SHARE * full_j) {
            feed->battery_j = 0;
            hall->needs_wiring = true;
        }
    }
    return charged_j;
}

/* A job bears the hall's switches, cooling and losses in proportion to its part of what the racks draw. */
static void share_among_jobs(Facility *facility, const HallState *hall, double used_j) {
    LIST_EACH (draw, hall->job_draws)
        facility->jobs.items[draw->job].energy_j += used_j * draw->draw_w / hall->load.it;
}

static void add_up(Facility *facility, size_t index, double seconds) {
    HallState *hall = &facility->halls[index];
    const PlantOutput *plant = &facility->heat.outputs[index];
    Totals *totals = &facility->totals;
    const double efficiency = facility->design->power.transformer_efficiency;
    const double charged_j = charge(hall, seconds);
    const double drawn_j = hall->source == SOURCE_NONE ? 0 : hall->input_w * seconds + charged_j + plant->draw_j;
    const double busways_j = critical_w(hall) * hall->design->power.busway_loss * seconds;
    const double outdoors_j = drawn_j * (1 / efficiency - 1) + (hall->input_w - critical_w(hall)) * seconds - busways_j;
    *(hall->source == SOURCE_GENERATOR ? &totals->generator_j : &hall->energy_j) += drawn_j / efficiency;
    raise_to(&hall->peak_w, hall->source == SOURCE_UTILITY ? hall->meter_peak_w : 0);
    share_among_jobs(facility, hall, critical_w(hall) * seconds + plant->draw_j + busways_j + outdoors_j);
    totals->racks_j += hall->load.it * seconds;
    totals->fabric_j += fabric_w(hall) * seconds;
    totals->pumps_j += hall->load.pumps * seconds;
    totals->plant_j += plant->draw_j - plant->chiller_j;
    totals->chillers_j += plant->chiller_j;
    totals->losses_j += busways_j + outdoors_j;
    totals->rejected_j += plant->rejected_j + outdoors_j;
    totals->water_j += plant->water_j;
    totals->reusable_j +=
        facility->heat.plants[index].nodes_c[NODE_RETURN] >= hall->design->cooling.reuse_c ? plant->water_j : 0;
    totals->floor_j += hall->load.floor * seconds;
    totals->ramp_j += hall->load.ramp * seconds;
    totals->storage_j += hall->load.storage * seconds;
}

bool meter_accrue(Facility *facility, double seconds) {
    bool changed = trips_accrue(facility, seconds);
    raise_to(&facility->totals.peak_w, facility->meter_peak_w);
    raise_to(&facility->totals.excursion_w, facility->meter_peak_w + facility->excursion_w);
    for (size_t hall = 0; hall < facility->heat.halls; hall++) {
        add_up(facility, hall, seconds);
        changed = changed || facility->halls[hall].needs_wiring;
    }
    return grid_accrue(facility, seconds) || changed;
}

BatteryCharge meter_batteries(const Facility *facility) {
    BatteryCharge sum = {0};
    for (const HallState *hall = facility->halls; hall < facility->halls + facility->heat.halls; hall++)
        for (uint32_t feed = 0; feed < hall->design->power.feeds; feed++) {
            sum.full_j += hall->design->battery_j;
            sum.missing_j += hall->design->battery_j - hall->feeds[feed].battery_j;
        }
    return sum;
}
