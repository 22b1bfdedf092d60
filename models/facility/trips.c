/* The breakers of the site, the halls, the feeds and the busways: when they trip, and when they are closed again.
 *
 * Nobody keeps closing a breaker onto the same overload. Each trip that soon follows a reset doubles the wait, until a
 * repair or a new phase gives a reason to try again. */
#include "models/facility/facility_state.h"

#define SOON_S 7200.0

/* Breakers are numbered as their equipment is, and the halls' after those. */
static size_t hall_number(const Facility *facility, size_t hall) {
    return facility->design->cluster->equipment.count + hall;
}

static Breaker *breaker_numbered(const Facility *facility, size_t number) {
    const size_t first_hall = hall_number(facility, 0);
    return number < first_hall ? &facility->breakers[number] : &facility->halls[number - first_hall].breaker;
}

static Label breaker_name(const Facility *facility, size_t number) {
    const size_t first_hall = hall_number(facility, 0);
    return number < first_hall ? facility_equipment_name(facility, (EquipmentIndex)number)
                               : label_format("%s", facility->halls[number - first_hall].design->name);
}

static double sooner_s(double wait_s, const Breaker *breaker, const TripCurve *curve) {
    return breaker->load > 1 ? fmin(wait_s, breaker_time_left_s(breaker, curve)) : wait_s;
}

double trips_wait_s(const Facility *facility) {
    const SitePowerSpec *site = &facility->design->power;
    double wait_s = sooner_s(INFINITY, &facility->breakers[facility->design->utility], &site->main_curve);
    for (const HallState *hall = facility->halls; hall < facility->halls + facility->heat.halls; hall++) {
        wait_s = sooner_s(wait_s, &hall->breaker, &site->main_curve);
        LIST_EACH (busway, hall->strained)
            wait_s = sooner_s(wait_s, &facility->breakers[busway_index(hall, busway)], &site->branch_curve);
        for (uint32_t feed = 0; feed < hall->design->power.feeds; feed++)
            wait_s = sooner_s(wait_s, &facility->breakers[hall->design->first_feed + feed], &site->main_curve);
    }
    return wait_s;
}

static void on_reset(void *owner, uint32_t number) {
    Facility *facility = owner;
    Breaker *breaker = breaker_numbered(facility, number);
    queue_cancel(facility->queue, breaker->reset);
    breaker->open = false;
    breaker->closed_at = facility->now;
    facility_rewire(facility);
    JOURNAL(facility->journal, facility->now, "reset", breaker_name(facility, number).text,
            "its breaker is closed again");
}

void facility_close_breaker(Facility *facility, EquipmentIndex index) {
    if (facility->breakers[index].open)
        on_reset(facility, index);
}

void trips_retry(Facility *facility) {
    if (!facility->findings[FINDING_TRIP].found)
        return;
    for (uint32_t number = 0; number < hall_number(facility, facility->heat.halls); number++)
        if (breaker_numbered(facility, number)->open && breaker_numbered(facility, number)->trips_in_a_row > 1)
            on_reset(facility, number);
}

static bool wear(Facility *facility, size_t number, const TripCurve *curve, double seconds) {
    const SitePowerSpec *site = &facility->design->power;
    Breaker *breaker = breaker_numbered(facility, number);
    if (!breaker_accrue(breaker, curve, site->breaker_cooling_s, seconds))
        return false;
    const bool is_soon = clock_seconds(facility->now - breaker->closed_at) < SOON_S;
    const uint32_t trips = breaker->trips_in_a_row = is_soon ? breaker->trips_in_a_row + 1 : 1;
    const Label load = units_format(breaker->load, UNIT_SHARE);
    facility_note(
        facility, FINDING_TRIP, trips, breaker_name(facility, number).text,
        trips > 1
            ? label_format("its breaker has tripped %u times in a row, now at %s of its rating", trips, load.text).text
            : label_format("its breaker trips at %s of its rating", load.text).text);
    const double wait_s = fmin(LONGEST_TIME_S, site->breaker_reset_s * exp2(trips - 1));
    breaker->reset = queue_schedule(facility->queue, (Event){.time = clock_after(facility->now, wait_s),
                                                             .priority = PRIORITY_FACILITY,
                                                             .id = (uint32_t)number,
                                                             .handler = on_reset,
                                                             .owner = facility});
    facility_rewire(facility);
    return true;
}

bool trips_accrue(Facility *facility, double seconds) {
    const SitePowerSpec *site = &facility->design->power;
    bool tripped = wear(facility, facility->design->utility, &site->main_curve, seconds);
    for (size_t index = 0; index < facility->heat.halls; index++) {
        const HallState *hall = &facility->halls[index];
        tripped |= wear(facility, hall_number(facility, index), &site->main_curve, seconds);
        for (uint32_t feed = 0; feed < hall->design->power.feeds; feed++)
            tripped |= wear(facility, hall->design->first_feed + feed, &site->main_curve, seconds);
        LIST_EACH (busway, hall->strained)
            tripped |= wear(facility, busway_index(hall, busway), &site->branch_curve, seconds);
    }
    return tripped;
}
