/* Stepping the equations of heat through time. */
#include "models/facility/heat_system.h"
#include "sim/base/extremes.h"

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

static double junction_rate_k_s(const Lump *lump, const Cohort *cohort, double junction_c, double inlet_c) {
    return (cohort->gpu_w - lump->plate_w_k * (junction_c - inlet_c)) * lump->per_j;
}

/* Gives each cohort of the lump its rate. Returns the fastest, up or down. */
static double look_at_lump(const HeatSystem *system, Lump *lump, double inlet_c) {
    double rise_k_s = 0, fall_k_s = 0;
    for (size_t at = lump->first; at < lump->end; at++) {
        Cohort *cohort = system->members.items[at].cohort;
        cohort->rate_k_s = junction_rate_k_s(lump, cohort, cohort->junction_c, inlet_c);
        rise_k_s = greatest_of(rise_k_s, cohort->rate_k_s);
        fall_k_s = least_of(fall_k_s, cohort->rate_k_s);
    }
    lump->rise_k_s = rise_k_s;
    return greatest_of(rise_k_s, -fall_k_s);
}

double heat_look(Heat *heat) {
    const HeatSystem *system = &heat->system;
    double *state = heat_vector(heat, STATE);
    const double *rates = heat_vector(heat, FIRST_RATE);
    heat_derive(heat, state, heat_vector(heat, FIRST_RATE));
    double fastest_k_s = 0;
    for (size_t hall = 0; hall < heat->halls; hall++, rates += HALL_SIZE) {
        heat->outputs[hall] = (PlantOutput){.draw_w = rates[SUM_DRAW], .air_rate_k_s = rates[NODE_AIR]};
        for (size_t node = 0; node < PLANT_NODES; node++)
            fastest_k_s = greatest_of(fastest_k_s, fabs(rates[node]));
        for (size_t sum = SUM_DRAW; sum < HALL_SIZE; sum++)
            state[hall * HALL_SIZE + sum] = 0;
    }
    LIST_EACH (coolant, system->coolants) {
        coolant->class->supply_rate_k_s = rates[LOOP_SUPPLY];
        fastest_k_s = greatest_of(fastest_k_s, greatest_of(fabs(rates[LOOP_SUPPLY]), fabs(rates[LOOP_RETURN])));
        rates += LOOP_SIZE;
    }
    LIST_EACH (lump, system->lumps)
        fastest_k_s = greatest_of(fastest_k_s, look_at_lump(system, lump, state[lump->inlet]));
    heat->resting = fastest_k_s < RESTING_K_S;
    if (heat->resting) {
        /* The temperatures are now held, so the trace of heat that would still have moved them goes outdoors. */
        heat_vector(heat, FIRST_RATE)[SUM_REJECTED] += heat_storing_w(heat, heat_vector(heat, FIRST_RATE));
        return INFINITY;
    }
    if (heat->exact)
        return STEP_OF_TWIN / system->quickness;
    return (heat->calm_steps < SHORT_STEPS ? STEP_AFTER_CHANGE : STEP_WHEN_CALM) / system->quickness;
}

static void step_runge_kutta(Heat *heat, double seconds) {
    static const double reaches[] = {0.5, 1}; /* of the third and the fourth trial */
    double *state = heat_vector(heat, STATE), *rate = heat_vector(heat, RATE);
    double *trial = heat_vector(heat, TRIAL), *sum = heat_vector(heat, WEIGHTED);
    const double *first = heat_vector(heat, FIRST_RATE);
    const size_t size = heat->system.size;
    for (size_t i = 0; i < size; i++) {
        sum[i] = first[i];
        trial[i] = state[i] + seconds / 2 * first[i];
    }
    for (size_t stage = 0; stage < COUNT_OF(reaches); stage++) {
        heat_derive(heat, trial, rate);
        const double reach_s = reaches[stage] * seconds;
        for (size_t i = 0; i < size; i++) {
            sum[i] += 2 * rate[i];
            trial[i] = state[i] + reach_s * rate[i];
        }
    }
    heat_derive(heat, trial, rate);
    for (size_t i = 0; i < size; i++)
        state[i] += seconds / 6 * (sum[i] + rate[i]);
}

static int derive_for_gsl(double time_s, const double *state, double *rates, void *heat) {
    (void)time_s;
    heat_derive(heat, state, rates);
    return GSL_SUCCESS;
}

static void step_twin(Heat *heat, double seconds) {
    const gsl_odeiv2_system system = {
        .function = derive_for_gsl, .jacobian = NULL, .dimension = heat->system.size, .params = heat};
    gsl_odeiv2_driver *driver = memory_checked(
        gsl_odeiv2_driver_alloc_y_new(&system, gsl_odeiv2_step_rkf45, seconds, TWIN_TOLERANCE, TWIN_TOLERANCE));
    double time_s = 0;
    REQUIRE(gsl_odeiv2_driver_apply(driver, &time_s, seconds, heat_vector(heat, STATE)) == GSL_SUCCESS);
    gsl_odeiv2_driver_free(driver);
}

/* Copies all of a state but the junctions to the plants and the classes. */
static void scatter_nodes(Heat *heat, const double *state) {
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
    LIST_EACH (coolant, heat->system.coolants) {
        coolant->class->supply_c = *state++;
        coolant->class->return_c = *state++;
    }
}

/* A cohort's distance from its lump's mean settles exponentially, whatever the inlet does. For such an equation, a step
 * of Runge-Kutta is the first rate times `reach_s`, which has the first four terms of the exponential's series. */
static void step_members(const Heat *heat, size_t index, double seconds) {
    Lump *lump = &heat->system.lumps.items[index];
    const size_t place = heat_first_lump(heat) + index;
    const double lags = seconds * lump->plate_w_k * lump->per_j;
    const double reach_s = seconds * (1 - lags * (1.0 / 2 - lags * (1.0 / 6 - lags * (1.0 / 24))));
    const double shared_k = heat_vector(heat, STATE)[place] - heat_vector(heat, START)[place] -
                            reach_s * heat_vector(heat, FIRST_RATE)[place];
    double hottest_c = -INFINITY;
    for (size_t at = lump->first; at < lump->end; at++) {
        LumpMember *member = &heat->system.members.items[at];
        Cohort *cohort = member->cohort;
        member->start_c = cohort->junction_c;
        member->end_c = cohort->junction_c += shared_k + reach_s * cohort->rate_k_s;
        hottest_c = greatest_of(hottest_c, cohort->junction_c);
    }
    lump->hottest_c = hottest_c;
}

void heat_step(Heat *heat, double seconds) {
    double *state = heat_vector(heat, STATE);
    memcpy(heat_vector(heat, START), state, heat->system.size * sizeof *state);
    if (heat->resting)
        for (size_t hall = 0; hall < heat->halls; hall++)
            for (size_t sum = hall * HALL_SIZE + SUM_DRAW; sum < (hall + 1) * HALL_SIZE; sum++)
                state[sum] = seconds * heat_vector(heat, FIRST_RATE)[sum];
    else if (heat->exact)
        step_twin(heat, seconds);
    else
        step_runge_kutta(heat, seconds);
    scatter_nodes(heat, state);
    for (size_t lump = 0; !heat->resting && lump < heat->system.lumps.count; lump++)
        step_members(heat, lump, seconds);
}

/* One quantity at both ends of a step. */
typedef struct {
    double start, end, first_rate, last_rate;
} Ends;

/* Cubic Hermite interpolation, from the rates at both ends. It is kept between the values at the ends, so that it shows
 * no peak on which the run did not act. */
static double interpolate(Ends ends, double seconds, double share) {
    if (share == 1)
        return ends.end;
    const double value = ends.start + share * share * (3 - 2 * share) * (ends.end - ends.start) +
                         share * (1 - share) * seconds * ((1 - share) * ends.first_rate - share * ends.last_rate);
    return least_of(greatest_of(ends.start, ends.end), greatest_of(value, least_of(ends.start, ends.end)));
}

void heat_show(Heat *heat, double seconds, double share) {
    const double *start = heat_vector(heat, START), *end = heat_vector(heat, STATE);
    const double *first = heat_vector(heat, FIRST_RATE);
    double *last = heat_vector(heat, RATE), *shown = heat_vector(heat, TRIAL);
    if (heat->resting)
        return;
    if (share != 1)
        heat_derive(heat, end, last);
    for (size_t i = 0; i < heat_first_lump(heat); i++)
        shown[i] = interpolate((Ends){.start = start[i], .end = end[i], .first_rate = first[i], .last_rate = last[i]},
                               seconds, share);
    scatter_nodes(heat, shown);
    LIST_EACH (lump, heat->system.lumps)
        for (size_t at = lump->first; at < lump->end; at++) {
            const LumpMember *member = &heat->system.members.items[at];
            Cohort *cohort = member->cohort;
            cohort->junction_c =
                interpolate((Ends){.start = member->start_c,
                                   .end = member->end_c,
                                   .first_rate = cohort->rate_k_s,
                                   .last_rate = junction_rate_k_s(lump, cohort, member->end_c, end[lump->inlet])},
                            seconds, share);
        }
}
