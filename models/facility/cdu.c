#include "models/facility/cdu.h"

#include "sim/base/roots.h"

#include <math.h>

#define LITRES_A_MINUTE (1e-3 / 60)
#define PLATE_RATING_W 1000.0
#define DROP_EXPONENT 1.9 /* fitted to table 27 of Lenovo Press LP2357; what it lacks of 2 goes to the viscosity */
#define LEAST_RISE_K 5.0
#define RATED_MEAN_C 40.0

static double property(const double values[2], double temperature_c) {
    return values[0] * pow(values[1] / values[0], (temperature_c - 25) / (55 - 25));
}

static double coolant_j_m3_k(const Coolant *coolant, double temperature_c) {
    return property(coolant->density_kg_m3, temperature_c) * property(coolant->specific_heat_j_kg_k, temperature_c);
}

static double exchanger_w_k(double ua_w_k, double first_w_k, double second_w_k) {
    const double least_w_k = fmin(first_w_k, second_w_k);
    if (least_w_k == 0)
        return 0;
    const double units = ua_w_k / least_w_k;
    const double imbalance = 1 - least_w_k / fmax(first_w_k, second_w_k);
    const double gain = imbalance > 0 ? -expm1(-units * imbalance) / imbalance : units;
    return least_w_k * gain / (gain + exp(-units * imbalance));
}

/* The duty over the log-mean of the temperature differences at the two ends. */
static double rated_ua_w_k(const LoopSetup *setup) {
    const Cdu *cdu = setup->cdu;
    const double rack_rise_k = cdu->duty_w / (cdu->flow_m3_s * coolant_j_m3_k(setup->pg25, RATED_MEAN_C));
    const double water_rise_k = cdu->duty_w / (cdu->flow_m3_s * coolant_j_m3_k(setup->water, RATED_MEAN_C));
    const double widening_k = fmax(1e-9, rack_rise_k - water_rise_k);
    return cdu->duty_w * log1p(widening_k / cdu->approach_k) / widening_k;
}

LoopDesign cdu_design(LoopSetup setup) {
    const Platform *platform = setup.platform;
    const double return_c = fmax(platform->max_return_c, platform->max_supply_c + LEAST_RISE_K);
    const double supply_c = fmin(setup.spec->supply_c, platform->max_supply_c);
    const double mean_c = (supply_c + return_c) / 2;
    LoopDesign design = {.setup = setup,
                         .heat_j_m3_k = coolant_j_m3_k(setup.coolant, mean_c),
                         .water_j_m3_k = coolant_j_m3_k(setup.water, RATED_MEAN_C)};
    const double rated_m3_s = setup.rack_heat_w / coolant_j_m3_k(setup.pg25, (platform->max_supply_c + return_c) / 2) /
                              (return_c - platform->max_supply_c);
    design.rack_flow_m3_s = setup.rack_heat_w / design.heat_j_m3_k / (return_c - supply_c);
    design.rack_drop_pa =
        platform->pressure_drop_pa * pow(design.rack_flow_m3_s / rated_m3_s, DROP_EXPONENT) *
        pow(property(setup.coolant->viscosity_mpa_s, mean_c) / property(setup.pg25->viscosity_mpa_s, mean_c),
            2 - DROP_EXPONENT);
    design.exchanger_ua_w_k = rated_ua_w_k(&setup);
    return design;
}

uint32_t cdu_most_racks(const LoopDesign *design) {
    const Cdu *cdu = design->setup.cdu;
    return (uint32_t)fmax(
        1, fmin(1e6, fmin(cdu->duty_w / design->setup.rack_heat_w, cdu->flow_m3_s / design->rack_flow_m3_s)));
}

typedef struct {
    const LoopDesign *design;
    double asked; /* the flow for each CDU, as a share of the rated one */
    double pumps; /* those that run, as a share of those on duty */
} Circuit;

static double loop_drop_pa(const Circuit *circuit, double flow_share) {
    const LoopSetup *setup = &circuit->design->setup;
    return circuit->design->rack_drop_pa * pow(flow_share, DROP_EXPONENT) +
           setup->spec->pipe_loss * setup->cdu->head_pa * pow(flow_share * circuit->asked, 2);
}

static double spare_head_pa(double flow_share, void *context) {
    const Circuit *circuit = context;
    const Cdu *cdu = circuit->design->setup.cdu;
    return cdu->head_pa *
               (cdu->shutoff_ratio - (cdu->shutoff_ratio - 1) * pow(flow_share * circuit->asked / circuit->pumps, 2)) -
           loop_drop_pa(circuit, flow_share);
}

static double pump_share(const CoolingSpec *spec, const CduState *state) {
    return fmin(1, (double)state->pumps_up / (spec->pumps - spec->spare_pumps));
}

Hydraulics cdu_operate(const LoopDesign *design, double racks, const CduGroup *group) {
    const Cdu *cdu = design->setup.cdu;
    const CoolingSpec *spec = design->setup.spec;
    const CduState *const end = group->cdus + group->count;
    if (!group->count || racks == 0)
        return (Hydraulics){0};
    double pumps = 0;
    for (const CduState *state = group->cdus; state < end; state++)
        pumps += pump_share(spec, state);
    const double asked = racks * design->rack_flow_m3_s / cdu->flow_m3_s;
    Circuit circuit = {.design = design, .asked = asked / group->count, .pumps = pumps / group->count};
    const double share =
        fmin(group->ready_share, spare_head_pa(1, &circuit) >= 0 ? 1 : roots_find(spare_head_pa, &circuit, 0, 1));
    Hydraulics hydraulics = {.flow_share = share,
                             .flow_w_k = share * racks * design->rack_flow_m3_s * design->heat_j_m3_k,
                             .pump_w = cdu->pump_power_w * share * asked * loop_drop_pa(&circuit, share) / cdu->head_pa,
                             .stuck = true};
    for (const CduState *state = group->cdus; state < end; state++) {
        hydraulics.exchanger_w_k +=
            exchanger_w_k(design->exchanger_ua_w_k, hydraulics.flow_w_k * pump_share(spec, state) / pumps,
                          state->water_share * cdu->flow_m3_s * design->water_j_m3_k);
        hydraulics.stuck = hydraulics.stuck && state->stuck;
    }
    return hydraulics;
}

Hydraulics cdu_operate_healthy(const LoopDesign *design, double racks, uint32_t cdus) {
    CduGroup group = {.count = cdus, .ready_share = 1};
    for (uint32_t cdu = 0; cdu < cdus; cdu++)
        group.cdus[cdu] = (CduState){.pumps_up = design->setup.spec->pumps, .water_share = 1};
    return cdu_operate(design, racks, &group);
}

/* At a trickle the fit would leave the coolant warmer than the case, so the coolant's own rise bounds it. */
double cdu_plate_w_k(const LoopDesign *design, double flow_share) {
    const LoopSetup *setup = &design->setup;
    const double flow_m3_s = flow_share * design->rack_flow_m3_s * PLATE_RATING_W / setup->rack_heat_w;
    if (flow_m3_s == 0)
        return 0;
    const double case_k_w =
        fmax(setup->coolant->plate_k_w + setup->coolant->plate_flow_k_w * LITRES_A_MINUTE / flow_m3_s,
             1 / (flow_m3_s * design->heat_j_m3_k));
    return setup->platform->gpu_power_w / (case_k_w * PLATE_RATING_W + setup->envelope->junction_rise_k);
}
