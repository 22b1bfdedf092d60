/* How long a loop could lose its facility water, or its pumps, before a GPU throttles: the worst of the run.
 *
 * Finding that takes a small simulation. So each loop is first given a rough time, its margin over its rate of warming,
 * and is simulated only when that is the shortest yet. Loops and GPUs whose cooling is already at fault are left out,
 * and so is a loop that is still cooling down. */
#include "models/facility/facility_state.h"

#define LONGEST_RIDE_S 86400.0
#define NOTABLY_SHORTER 0.995
#define COOLING_DOWN_K_S (-2e-3)

static bool counts(const Cohort *cohort) {
    return cohort->count && cohort->key.state == GPU_ON;
}

static bool reaches_throttle(const LoopClass *class) {
    LIST_EACH (cohort, class->cohorts)
        if (counts(cohort) && cohort->junction_c >= class->zone->gpu.envelope->throttle_c)
            return true;
    return false;
}

/* On a copy. Cut off from the facility water, a loop needs no plant. */
static double simulate_s(const Facility *facility, LoopClass class, bool pumps_stop) {
    Zone zone = *class.zone;
    Plant plant = facility->heat.plants[zone.hall];
    LoopClass *only = &class;
    Heat heat = {.classes = {.items = &only, .count = 1},
                 .plants = &plant,
                 .outputs = &(PlantOutput){0},
                 .halls = 1,
                 .outside_c = facility->heat.outside_c};
    zone.hall = 0;
    class.zone = &zone;
    class.cohorts.items = memory_copy(class.cohorts.items, class.cohorts.count, sizeof(Cohort));
    class.hydraulics.exchanger_w_k = 0;
    class.hydraulics.flow_w_k *= !pumps_stop;
    LIST_EACH (cohort, class.cohorts)
        cohort->plate_w_k *= !pumps_stop;
    double time_s = 0;
    heat_arrange(&heat);
    while (time_s < LONGEST_RIDE_S && !reaches_throttle(&class)) {
        const double step_s = throttle_class_wait_s(&heat, &class, heat_look(&heat));
        heat_step(&heat, fmin(step_s, LONGEST_RIDE_S));
        time_s += step_s;
    }
    free(class.cohorts.items);
    heat_system_destroy(&heat.system);
    return time_s < LONGEST_RIDE_S ? time_s : NAN;
}

typedef struct {
    double without_water_s, without_pumps_s;
} Estimate;

/* Infinite for a class that is left out. */
static Estimate estimate(const Facility *facility, const LoopClass *class) {
    const Estimate never = {.without_water_s = INFINITY, .without_pumps_s = INFINITY};
    const Zone *zone = class->zone;
    if (!zone->liquid || class->impaired || class->hydraulics.flow_w_k == 0 ||
        class->supply_rate_k_s < COOLING_DOWN_K_S || !facility->heat.plants[zone->hall].powered)
        return never;
    double heat_w = class->host_heat_w, margin_k = INFINITY, without_pumps_s = INFINITY;
    LIST_EACH (cohort, class->cohorts) {
        if (!counts(cohort))
            continue;
        const double own_k = zone->gpu.envelope->throttle_c - cohort->junction_c;
        const bool is_starved = cohort->key.holder != NO_INDEX && cohort->key.plate < cohort->gpu_w / zone->gpu.limit_w;
        if (is_starved || cohort->throttle < FULL_LEVEL)
            return never;
        heat_w += cohort->count * cohort->gpu_w;
        margin_k = own_k < margin_k ? own_k : margin_k;
        const double own_s = own_k * zone->gpu_j_k / cohort->gpu_w;
        without_pumps_s = own_s < without_pumps_s ? own_s : without_pumps_s;
    }
    return (Estimate){.without_water_s = margin_k * class->loops * heat_loop_j_k(class) / heat_w,
                      .without_pumps_s = without_pumps_s};
}

static void consider(Facility *facility, RideThrough *worst, const LoopClass *class, double estimate_s,
                     bool pumps_stop) {
    if (!(estimate_s < NOTABLY_SHORTER * worst->estimate_s))
        return;
    const double time_s = simulate_s(facility, *class, pumps_stop);
    worst->estimate_s = fmax(0, estimate_s);
    if (!isnan(time_s) && !(worst->least_s <= time_s)) {
        worst->least_s = time_s;
        worst->at_s = clock_seconds(facility->now);
    }
}

void ride_through_note(Facility *facility) {
    LIST_EACH (class, facility->heat.classes) {
        const Estimate rough = estimate(facility, *class);
        consider(facility, &facility->without_water, *class, rough.without_water_s, false);
        consider(facility, &facility->without_pumps, *class, rough.without_pumps_s, true);
    }
}
