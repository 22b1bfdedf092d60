/* A facility that is built in phases. Its plant and its ratings change; its equipment is that of the last phase. */
#include "models/facility/facility_state.h"

Ratings design_ratings(const Design *design, const Design *last) {
    const Ratings ratings = {(design ? design : last)->power.hall.capacity_w, NEW(HallDesign, last->hall_count)};
    for (size_t index = 0; index < last->hall_count; index++) {
        HallDesign *hall = &ratings.halls[index];
        const bool built = design && design->halls[index].racks;
        *hall = (built ? design : last)->halls[index];
        if (!built) {
            hall->racks = 0;
            hall->fabric_w = hall->it_w = hall->critical_w = 0;
            hall->plant = plant_design(&hall->cooling, 0, 0, 0);
        }
    }
    return ratings;
}

/* New batteries come charged, so a feed lacks what it lacked before, or at most all that it now holds. */
static void refit_batteries(HallDesign *hall, HallState *state, double full_j, Totals *totals) {
    for (Feed *feed = state->feeds; feed < state->feeds + hall->power.feeds; feed++) {
        const double missing_j = hall->battery_j - feed->battery_j;
        feed->battery_j = fmax(0, full_j - missing_j);
        totals->retired_battery_j += fmax(0, missing_j - full_j);
    }
    hall->battery_j = full_j;
}

static void refit_hall(HallDesign *hall, HallState *state, const HallDesign *rated) {
    hall->power.capacity_w = rated->power.capacity_w;
    hall->power.feed_rating_w = rated->power.feed_rating_w;
    hall->power.generator_rating_w = rated->power.generator_rating_w;
    hall->cooling.chiller_rating_w = rated->cooling.chiller_rating_w;
    hall->plant = rated->plant;
    hall->plant.spec = &hall->cooling;
    hall->fabric_w = rated->fabric_w;
    hall->it_w = rated->it_w;
    hall->critical_w = rated->critical_w;
    state->rated_racks = rated->racks;
    state->needs_wiring = true;
    room_share_fabric(state);
}

/* The heat that new equipment comes with counts as there from the start. */
void facility_refit(Facility *facility, Design *design, const Ratings *ratings) {
    const double stored_j = heat_stored_j(&facility->heat);
    REQUIRE(design == facility->design);
    design->power.hall.capacity_w = ratings->capacity_w;
    for (size_t index = 0; index < design->hall_count; index++) {
        refit_batteries(&design->halls[index], &facility->halls[index], ratings->halls[index].battery_j,
                        &facility->totals);
        refit_hall(&design->halls[index], &facility->halls[index], &ratings->halls[index]);
    }
    facility->totals.first_stored_j += heat_stored_j(&facility->heat) - stored_j;
    facility->heat.calm_steps = 0;
    facility->grid.reconsiders = true;
    design->cluster->capacity_w = ratings->capacity_w;
    trips_retry(facility);
}
