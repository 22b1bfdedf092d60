#include "models/facility/refit.h"

#include "models/facility/facility_state.h"

/* A hall whose last racks have retired keeps its plant, which takes away the heat that they leave. */
static HallDesign hall_in_phase(const Design *alone, const Design *whole, const Refit *before, size_t index) {
    if (alone && alone->halls[index].racks)
        return alone->halls[index];
    HallDesign hall = before ? before->halls[index] : whole->halls[index];
    hall.racks = 0;
    hall.fabric_w = hall.it_w = hall.critical_w = 0;
    if (!before)
        hall.plant = plant_design(&hall.cooling, 0, 0, 0);
    return hall;
}

static const Zone *find_zone(const Design *design, const Zone *like) {
    LIST_EACH (zone, design->zones)
        if (zone->pool->index == like->pool->index && zone->hall == like->hall)
            return zone;
    return NULL;
}

/* All that follows from a phase's keys. */
static void take_sizes(Zone *zone, const Zone *from) {
    zone->gpu.cap_w = from->gpu.cap_w;
    zone->gpu.floor_w = from->gpu.floor_w;
    zone->stored_j = from->stored_j;
    zone->loop = from->loop;
    zone->racks_per_cdu = from->racks_per_cdu;
    zone->shelves = from->shelves;
    zone->busway_rating_w = from->busway_rating_w;
}

Refit refit_create(const Design *alone, Design *whole, const Refit *before, const bool *stands) {
    const Design *site = alone ? alone : whole;
    const Refit refit = {.power = site->power,
                         .spine_hall = site->spine_hall,
                         .halls = NEW(HallDesign, whole->hall_count),
                         .zones = NEW(Zone, whole->zones.count)};
    for (size_t hall = 0; hall < whole->hall_count; hall++)
        refit.halls[hall] = hall_in_phase(alone, whole, before, hall);
    for (size_t index = 0; index < whole->zones.count; index++) {
        Zone *zone = &refit.zones[index];
        *zone = before ? before->zones[index] : whole->zones.items[index];
        const Zone *own = alone ? find_zone(alone, zone) : NULL;
        if (own)
            take_sizes(zone, own);
        zone->built_racks = before ? zone->built_racks : 0;
        for (uint32_t rack = zone->built_racks; rack < zone->racks; rack++)
            zone->built_racks = stands[zone_site_rack(zone) + rack] ? rack + 1 : zone->built_racks;
        zone_lay_out(zone, &refit.halls[zone->hall]);
    }
    design_install(whole, refit.halls, refit.zones);
    return refit;
}

void refit_destroy(Refit *refit) {
    free(refit->halls);
    free(refit->zones);
}

/* New batteries come charged, so they lack what the old ones lacked, or at most all that they hold. Returns that. */
static double carry_over_j(Totals *totals, double missing_j, double full_j) {
    totals->retired_battery_j += fmax(0, missing_j - full_j);
    return fmin(missing_j, full_j);
}

static void refit_batteries(Facility *facility, HallState *state, const HallDesign *rated) {
    const HallDesign *old = state->design;
    for (uint32_t index = 0; index < MOST_FEEDS; index++) {
        Feed *feed = &state->feeds[index];
        const double missing_j = index < old->power.feeds ? old->battery_j - feed->battery_j : 0;
        const double full_j = index < rated->power.feeds ? rated->battery_j : 0;
        *feed = (Feed){.battery_j = full_j - carry_over_j(&facility->totals, missing_j, full_j)};
    }
}

static void refit_hall(Facility *facility, HallDesign *hall, const HallDesign *rated) {
    const size_t index = (size_t)(hall - facility->design->halls);
    HallState *state = &facility->halls[index];
    Plant *plant = &facility->heat.plants[index];
    if (rated->cooling.supply_c != hall->cooling.supply_c ||
        rated->cooling.facility_supply_c != hall->cooling.facility_supply_c)
        plant->supply_shift_k = plant->water_shift_k = 0;
    if (hall->plant.flow_w_k == 0) /* new pipes are filled at the set point */
        plant->nodes_c[NODE_RETURN] = plant->nodes_c[NODE_COOLED] = plant->nodes_c[NODE_SUPPLY] =
            rated->cooling.facility_supply_c;
    refit_batteries(facility, state, rated);
    hall->power = rated->power;
    hall->cooling = rated->cooling;
    hall->plant = rated->plant;
    hall->plant.spec = &hall->cooling;
    hall->fabric_w = rated->fabric_w;
    hall->it_w = rated->it_w;
    hall->critical_w = rated->critical_w;
    hall->battery_j = rated->battery_j;
    state->rated_racks = rated->racks;
    state->strained.count = 0;
    state->needs_wiring = true;
    room_share_fabric(state);
}

/* True if its cap has changed. */
static bool refit_zone(Facility *facility, Zone *zone, const Zone *rated) {
    const HallDesign *hall = &facility->design->halls[zone->hall];
    const bool recaps = rated->gpu.cap_w != zone->gpu.cap_w;
    take_sizes(zone, rated);
    zone->loop.setup.spec = &hall->cooling;
    zone->built_racks = rated->built_racks;
    zone_lay_out(zone, hall);
    for (uint32_t rack = 0; rack < zone->racks; rack++)
        worklist_add(&facility->dirty_racks, zone_site_rack(zone) + rack);
    if (!recaps)
        return false;
    gpu_power_forget_clocks(&zone->gpu);
    Clocks *clocks = &zone->pool->clocks;
    const double clock = gpu_power_clock(&zone->gpu, FULL_LEVEL);
    for (uint32_t gpu = zone->first_rack * zone_rack_gpus(zone);
         gpu < (zone->first_rack + zone->racks) * zone_rack_gpus(zone); gpu++) {
        clocks->gpus[gpu] = (GpuClock){.configured = clock, .capped = clock, .actual = clock};
        worklist_add(&clocks->changed, gpu);
    }
    return true;
}

static void refit_site(Facility *facility, Design *design, const Refit *refit) {
    Grid *grid = &facility->grid;
    const double full_j = refit->power.battery.energy_j;
    grid->store_j = full_j - carry_over_j(&facility->totals, design->power.battery.energy_j - grid->store_j, full_j);
    grid->reconsiders = true;
    design->power = refit->power;
    design->spine_hall = refit->spine_hall;
    design->cluster->capacity_w = refit->power.hall.capacity_w;
}

/* The heat that new equipment comes with counts as there from the start. */
bool facility_refit(Facility *facility, Design *design, const Refit *refit) {
    const double stored_j = heat_stored_j(&facility->heat);
    bool recaps = false;
    REQUIRE(design == facility->design);
    refit_site(facility, design, refit);
    for (size_t hall = 0; hall < design->hall_count; hall++)
        refit_hall(facility, &design->halls[hall], &refit->halls[hall]);
    for (size_t zone = 0; zone < design->zones.count; zone++)
        recaps |= refit_zone(facility, &design->zones.items[zone], &refit->zones[zone]);
    design_relist(design);
    loops_lay_out_again(facility);
    groups_begin(facility);
    for (uint32_t job = 0; job < facility->jobs.count; job++)
        facility_forget_shapes(facility, job);
    trips_retry(facility);
    facility->totals.first_stored_j += heat_stored_j(&facility->heat) - stored_j;
    facility->heat.calm_steps = 0;
    facility->budget_changed = true;
    return recaps;
}
