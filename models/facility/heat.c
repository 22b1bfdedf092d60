#include "models/facility/heat.h"

#include <gsl/gsl_errno.h>
#include <gsl/gsl_odeiv2.h>
#include <math.h>
#include <string.h>

/* Steps, in time constants of the quickest mass. The method is stable up to 2.78. */
#define STEP_AFTER_CHANGE 0.8
#define STEP_WHEN_CALM 2.0
#define STEP_OF_TWIN 0.5
#define RESTING_K_S 1e-7
#define TWIN_TOLERANCE 1e-7

enum { SHORT_STEPS = 3 };

/* The state: for each hall its nodes and these sums; then for each class its two nodes and its junctions. */
enum { SUM_DRAW = PLANT_NODES, SUM_CHILLER, SUM_WATER, SUM_REJECTED, HALL_SIZE };
enum { LOOP_SUPPLY, LOOP_RETURN, LOOP_SIZE };
enum { STATE, START, FIRST_RATE, RATE, TRIAL, WEIGHTED, VECTORS };

/* Half of the racks' coolant is on each side, and that of the CDUs on the supply side. */
static double return_j_k(const LoopClass *class) {
    const Zone *zone = class->zone;
    return zone->loop.heat_j_m3_k * class->racks * zone->pool->platform->coolant_m3 / 2;
}

static double supply_j_k(const LoopClass *class) {
    const Zone *zone = class->zone;
    return return_j_k(class) + zone->loop.heat_j_m3_k * zone->loop.setup.cdu->volume_m3 * class->cdus;
}

double heat_loop_j_k(const LoopClass *class) {
    return supply_j_k(class) + return_j_k(class) + class->racks * zone_rack_gpus(class->zone) * class->zone->gpu_j_k;
}

double heat_plate_w_k(const Zone *zone, double flow_share) {
    return zone->liquid ? cdu_plate_w_k(&zone->loop, flow_share)
                        : flow_share * zone->gpu.limit_w / zone->gpu.envelope->air_rise_k;
}

/* The valve passes what holds the supply at its set temperature, as far as it opens. */
static double exchanged_w(const LoopClass *class, const Plant *plant, double return_c, double water_c) {
    const Hydraulics *hydraulics = &class->hydraulics;
    const double most_w = plant->powered ? hydraulics->exchanger_w_k * (return_c - water_c) : 0;
    const double wanted_w = hydraulics->flow_w_k * (return_c - plant_supply_c(plant));
    const double passed_w = wanted_w < most_w ? wanted_w : most_w;
    if (hydraulics->stuck)
        return most_w;
    return passed_w > 0 ? passed_w : 0;
}

/* Adds its heat to the hall's rates of SUM_WATER and NODE_AIR, in watts. */
static void derive_class(const Heat *heat, const LoopClass *class, const double *state, size_t at, double *rates) {
    const Zone *zone = class->zone;
    const size_t hall = (size_t)zone->hall * HALL_SIZE;
    const double inlet_c = zone->liquid ? state[at + LOOP_SUPPLY] : state[hall + NODE_AIR];
    const double per_j = 1 / zone->gpu_j_k;
    double heat_w = 0;
    for (size_t i = 0, place = at + LOOP_SIZE; i < class->cohorts.count; i++, place++) {
        const Cohort *cohort = &class->cohorts.items[i];
        const double shed_w = cohort->plate_w_k * (state[place] - inlet_c);
        rates[place] = cohort->count ? (cohort->gpu_w - shed_w) * per_j : 0;
        heat_w += shed_w * cohort->count;
    }
    if (!zone->liquid) {
        rates[at + LOOP_SUPPLY] = rates[at + LOOP_RETURN] = 0;
        rates[hall + NODE_AIR] += heat_w;
        return;
    }
    const double carried_w = class->hydraulics.flow_w_k * (state[at + LOOP_RETURN] - inlet_c);
    const double passed_w =
        exchanged_w(class, &heat->plants[zone->hall], state[at + LOOP_RETURN], state[hall + NODE_SUPPLY]);
    rates[at + LOOP_RETURN] =
        (heat_w + class->host_heat_w - carried_w * class->loops) / (return_j_k(class) * class->loops);
    rates[at + LOOP_SUPPLY] = (carried_w - passed_w) / supply_j_k(class);
    rates[hall + SUM_WATER] += passed_w * class->loops;
}

static void derive_hall(const Plant *plant, double outside_c, const double *nodes_c, double *rates) {
    const PlantDesign *design = plant->design;
    const double air_heat_w = rates[NODE_AIR];
    const double flow_w_k = plant->powered ? design->flow_w_k : 0;
    const PlantDuty duty = plant_duty(plant, nodes_c, outside_c, air_heat_w);
    rates[NODE_RETURN] = flow_w_k * (nodes_c[NODE_SUPPLY] - nodes_c[NODE_RETURN]) + rates[SUM_WATER];
    rates[NODE_COOLED] = flow_w_k * (nodes_c[NODE_RETURN] - nodes_c[NODE_COOLED]) - duty.cooled_w;
    rates[NODE_SUPPLY] = flow_w_k * (nodes_c[NODE_COOLED] - nodes_c[NODE_SUPPLY]) - duty.chilled_w;
    rates[NODE_AIR] = air_heat_w - duty.air_w - duty.leaked_w;
    for (size_t node = 0; node < PLANT_NODES; node++)
        rates[node] /= design->node_j_k[node];
    rates[SUM_DRAW] = duty.draw_w;
    rates[SUM_CHILLER] = duty.chiller_draw_w;
    rates[SUM_REJECTED] = duty.cooled_w + duty.chilled_w + duty.air_w + duty.leaked_w + duty.draw_w;
}

static int derive(double time_s, const double *state, double *rates, void *context) {
    const Heat *heat = context;
    (void)time_s;
    for (size_t hall = 0; hall < heat->halls; hall++) {
        rates[hall * HALL_SIZE + SUM_WATER] = heat->plants[hall].water_load_w;
        rates[hall * HALL_SIZE + NODE_AIR] = heat->plants[hall].air_load_w;
    }
    size_t at = heat->halls * HALL_SIZE;
    LIST_EACH (class, heat->classes) {
        derive_class(heat, *class, state, at, rates);
        at += LOOP_SIZE + (*class)->cohorts.count;
    }
    for (size_t hall = 0; hall < heat->halls; hall++)
        derive_hall(&heat->plants[hall], heat->outside_c, state + hall * HALL_SIZE, rates + hall * HALL_SIZE);
    return GSL_SUCCESS;
}

static double *vector(const Heat *heat, size_t which) {
    return heat->work + which * heat->size;
}

static void gather(Heat *heat) {
    heat->size = heat->halls * HALL_SIZE;
    LIST_EACH (class, heat->classes)
        heat->size += LOOP_SIZE + (*class)->cohorts.count;
    if (heat->size > heat->capacity || !heat->work) {
        free(heat->work);
        heat->capacity = 2 * heat->size;
        heat->work = NEW(double, VECTORS * heat->capacity);
    }
    double *state = vector(heat, STATE);
    for (size_t hall = 0; hall < heat->halls; hall++)
        for (size_t node = 0; node < HALL_SIZE; node++)
            *state++ = node < PLANT_NODES ? heat->plants[hall].nodes_c[node] : 0;
    LIST_EACH (class, heat->classes) {
        *state++ = (*class)->supply_c;
        *state++ = (*class)->return_c;
        LIST_EACH (cohort, (*class)->cohorts)
            *state++ = cohort->junction_c;
    }
}

static void scatter(Heat *heat, const double *state) {
    for (size_t hall = 0; hall < heat->halls; hall++, state += HALL_SIZE) {
        PlantOutput *output = &heat->outputs[hall];
        memcpy(heat->plants[hall].nodes_c, state, sizeof heat->plants[hall].nodes_c);
        *output = (PlantOutput){.draw_w = output->draw_w,
                                .air_rate_k_s = output->air_rate_k_s,
                                .draw_j = state[SUM_DRAW],
                                .chiller_j = state[SUM_CHILLER],
                                .water_j = state[SUM_WATER],
                                .rejected_j = state[SUM_REJECTED]};
    }
    LIST_EACH (class, heat->classes) {
        (*class)->supply_c = *state++;
        (*class)->return_c = *state++;
        LIST_EACH (cohort, (*class)->cohorts)
            cohort->junction_c = *state++;
    }
}

static double most(double a, double b) {
    return a > b ? a : b;
}

/* Air-cooled GPUs pull on their hall's air. That is the quickest of its modes where most of them have retired. */
static double air_quickness(const Heat *heat, size_t hall) {
    double gpus_w_k = 0;
    LIST_EACH (class, heat->classes)
        if (!(*class)->zone->liquid && (*class)->zone->hall == hall)
            LIST_EACH (cohort, (*class)->cohorts)
                gpus_w_k += cohort->count * cohort->plate_w_k;
    return gpus_w_k / heat->plants[hall].design->node_j_k[NODE_AIR];
}

double heat_look(Heat *heat) {
    gather(heat);
    const double *rates = vector(heat, FIRST_RATE);
    derive(0, vector(heat, STATE), vector(heat, FIRST_RATE), heat);
    double fastest_k_s = 0, quickness = 0;
    for (size_t hall = 0; hall < heat->halls; hall++, rates += HALL_SIZE) {
        heat->outputs[hall] = (PlantOutput){.draw_w = rates[SUM_DRAW], .air_rate_k_s = rates[NODE_AIR]};
        quickness = most(quickness, most(heat->plants[hall].design->quickness, air_quickness(heat, hall)));
        for (size_t node = 0; node < PLANT_NODES; node++)
            fastest_k_s = most(fastest_k_s, fabs(rates[node]));
    }
    LIST_EACH (entry, heat->classes) {
        LoopClass *class = *entry;
        double plate_w_k = 0;
        class->supply_rate_k_s = rates[LOOP_SUPPLY];
        fastest_k_s = most(fastest_k_s, most(fabs(rates[LOOP_SUPPLY]), fabs(rates[LOOP_RETURN])));
        rates += LOOP_SIZE;
        LIST_EACH (cohort, class->cohorts) {
            cohort->rate_k_s = *rates++;
            fastest_k_s = most(fastest_k_s, fabs(cohort->rate_k_s));
            plate_w_k = most(plate_w_k, cohort->plate_w_k);
        }
        const double gpus_w_k = plate_w_k * class->racks * zone_rack_gpus(class->zone);
        quickness =
            most(quickness, class->zone->liquid ? most(plate_w_k / class->zone->gpu_j_k,
                                                       (2 * class->hydraulics.flow_w_k + gpus_w_k) / return_j_k(class))
                                                : plate_w_k / class->zone->gpu_j_k);
    }
    heat->resting = fastest_k_s < RESTING_K_S;
    if (heat->resting)
        return INFINITY;
    if (heat->exact)
        return STEP_OF_TWIN / quickness;
    return (heat->calm_steps < SHORT_STEPS ? STEP_AFTER_CHANGE : STEP_WHEN_CALM) / quickness;
}

static void step_runge_kutta(Heat *heat, double seconds) {
    static const double reaches[] = {0.5, 0.5, 1}, weights[] = {2, 2, 1};
    double *state = vector(heat, STATE);
    double *rate = vector(heat, RATE);
    double *trial = vector(heat, TRIAL);
    double *sum = vector(heat, WEIGHTED);
    const double *last = vector(heat, FIRST_RATE);
    const size_t size = heat->size;
    memcpy(sum, last, size * sizeof *sum);
    for (size_t stage = 0; stage < COUNT_OF(reaches); stage++, last = rate) {
        for (size_t i = 0; i < size; i++)
            trial[i] = state[i] + reaches[stage] * seconds * last[i];
        derive(0, trial, rate, heat);
        for (size_t i = 0; i < size; i++)
            sum[i] += weights[stage] * rate[i];
    }
    for (size_t i = 0; i < size; i++)
        state[i] += seconds / 6 * sum[i];
}

static void step_twin(Heat *heat, double seconds) {
    const gsl_odeiv2_system system = {.function = derive, .jacobian = NULL, .dimension = heat->size, .params = heat};
    gsl_odeiv2_driver *driver = memory_checked(
        gsl_odeiv2_driver_alloc_y_new(&system, gsl_odeiv2_step_rkf45, seconds, TWIN_TOLERANCE, TWIN_TOLERANCE));
    double time_s = 0;
    REQUIRE(gsl_odeiv2_driver_apply(driver, &time_s, seconds, vector(heat, STATE)) == GSL_SUCCESS);
    gsl_odeiv2_driver_free(driver);
}

void heat_step(Heat *heat, double seconds) {
    memcpy(vector(heat, START), vector(heat, STATE), heat->size * sizeof(double));
    if (heat->resting)
        for (size_t hall = 0; hall < heat->halls; hall++)
            for (size_t sum = hall * HALL_SIZE + SUM_DRAW; sum < (hall + 1) * HALL_SIZE; sum++)
                vector(heat, STATE)[sum] = seconds * vector(heat, FIRST_RATE)[sum];
    else if (heat->exact)
        step_twin(heat, seconds);
    else
        step_runge_kutta(heat, seconds);
    scatter(heat, vector(heat, STATE));
}

/* Cubic Hermite interpolation, from the rates at both ends. It is kept between the values at the ends, so that it shows
 * no peak on which the run did not act. */
void heat_show(Heat *heat, double seconds, double share) {
    const double *start = vector(heat, START);
    const double *end = vector(heat, STATE);
    const double *first = vector(heat, FIRST_RATE);
    const double *last = vector(heat, RATE);
    double *shown = vector(heat, TRIAL);
    if (share == 1 || heat->resting) {
        scatter(heat, end);
        return;
    }
    derive(0, end, vector(heat, RATE), heat);
    for (size_t i = 0; i < heat->size; i++) {
        const double value = start[i] + share * share * (3 - 2 * share) * (end[i] - start[i]) +
                             share * (1 - share) * seconds * ((1 - share) * first[i] - share * last[i]);
        const double low = start[i] < end[i] ? start[i] : end[i];
        const double high = most(start[i], end[i]);
        shown[i] = value > high ? high : most(value, low);
    }
    scatter(heat, shown);
}

double heat_stored_j(const Heat *heat) {
    double stored_j = 0;
    for (const Plant *plant = heat->plants; plant < heat->plants + heat->halls; plant++)
        for (size_t node = 0; node < PLANT_NODES; node++)
            stored_j += plant->nodes_c[node] * plant->design->node_j_k[node];
    LIST_EACH (entry, heat->classes) {
        const LoopClass *class = *entry;
        if (class->zone->liquid)
            stored_j += class->loops * (class->supply_c * supply_j_k(class) + class->return_c * return_j_k(class));
        LIST_EACH (cohort, class->cohorts)
            stored_j += cohort->count * cohort->junction_c * class->zone->gpu_j_k;
    }
    return stored_j;
}
