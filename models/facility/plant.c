#include "models/facility/plant.h"

#include <math.h>

#define ZERO_CELSIUS_K 273.15
#define AIR_RECOVERY_S 60.0 /* in which the air handlers aim to undo an error */

#define LEAST_AIR_RISE_K 10.0 /* of an air-cooled GPU, whose heat sink also pulls on the air */

static const double water_shares[] = {[NODE_RETURN] = 0.35, [NODE_COOLED] = 0.25, [NODE_SUPPLY] = 0.4};

PlantDesign plant_design(const CoolingSpec *spec, double water_heat_w, double flow_w_k, double air_heat_w) {
    PlantDesign design = {
        .spec = spec,
        .water_heat_w = water_heat_w,
        .air_heat_w = air_heat_w,
        .flow_w_k = flow_w_k,
        .cooler_w_k = flow_w_k > 0 ? water_heat_w / (water_heat_w / flow_w_k + spec->cooler_approach_k) : 0,
        .quickness = fmax(2 / (spec->water_transit_s * water_shares[NODE_COOLED]),
                          1 / AIR_RECOVERY_S + 1 / (spec->air_warming_s * fmin(spec->air_leak_k, LEAST_AIR_RISE_K)))};
    /* A hall without water or racks keeps a token mass, which nothing heats. */
    for (size_t node = 0; node < PLANT_NODES; node++)
        design.node_j_k[node] = 1 + (node == NODE_AIR ? air_heat_w * spec->air_warming_s
                                                      : flow_w_k * spec->water_transit_s * water_shares[node]);
    return design;
}

static double within(double value, double most) {
    const double capped = value > most ? most : value;
    return capped > 0 ? capped : 0;
}

static double chiller_draw_w(const CoolingSpec *spec, double heat_w, double water_c, double outside_c) {
    if (heat_w == 0)
        return 0;
    const double cost =
        (outside_c - water_c + spec->chiller_lift_k) / (spec->chiller_efficiency * (water_c + ZERO_CELSIUS_K));
    return heat_w * (cost * spec->chiller_best_cop > 1 ? cost : 1 / spec->chiller_best_cop);
}

PlantDuty plant_duty(const Plant *plant, const double *nodes_c, double outside_c, double air_heat_w) {
    const PlantDesign *design = plant->design;
    const CoolingSpec *spec = design->spec;
    const double outdoors_c = outside_c > spec->air_supply_c ? outside_c : spec->air_supply_c;
    PlantDuty duty = {.leaked_w =
                          design->air_heat_w / spec->air_leak_k * within(nodes_c[NODE_AIR] - outdoors_c, INFINITY)};
    if (!plant->powered)
        return duty;
    const double most_w = design->cooler_w_k * plant->cooler_share * (nodes_c[NODE_RETURN] - outside_c);
    duty.cooled_w = within(design->flow_w_k * (nodes_c[NODE_RETURN] - plant_water_c(plant)), most_w);
    duty.air_w =
        within(air_heat_w + (nodes_c[NODE_AIR] - spec->air_supply_c) * design->node_j_k[NODE_AIR] / AIR_RECOVERY_S,
               plant->chiller_w);
    duty.chilled_w = within(design->flow_w_k * (nodes_c[NODE_COOLED] - plant_water_c(plant)),
                            spec->chill_water ? plant->chiller_w - duty.air_w : 0);
    duty.chiller_draw_w = chiller_draw_w(spec, duty.chilled_w, plant_water_c(plant), outside_c) +
                          chiller_draw_w(spec, duty.air_w, spec->air_supply_c - spec->air_approach_k, outside_c);
    const double speed = most_w > 0 ? duty.cooled_w / most_w : 0;
    duty.draw_w = duty.chiller_draw_w + spec->air_fan_share * duty.air_w +
                  design->water_heat_w *
                      (spec->water_pump_share + spec->cooler_fan_share * plant->cooler_share * speed * speed * speed);
    return duty;
}

PlantDuty plant_rest(Plant *plant, double outside_c, double water_heat_w, double air_heat_w) {
    const PlantDesign *design = plant->design;
    const double flow_w_k = design->flow_w_k > 0 ? design->flow_w_k : INFINITY;
    double *nodes_c = plant->nodes_c;
    nodes_c[NODE_AIR] = design->spec->air_supply_c;
    nodes_c[NODE_SUPPLY] = plant_water_c(plant);
    nodes_c[NODE_COOLED] = nodes_c[NODE_RETURN] = nodes_c[NODE_SUPPLY] + water_heat_w / flow_w_k;
    nodes_c[NODE_COOLED] -= plant_duty(plant, nodes_c, outside_c, air_heat_w).cooled_w / flow_w_k;
    return plant_duty(plant, nodes_c, outside_c, air_heat_w);
}

double plant_most_draw_w(const PlantDesign *design, double outside_c) {
    const CoolingSpec *spec = design->spec;
    const double heat_w = spec->chillers * spec->chiller_rating_w;
    return chiller_draw_w(spec, heat_w, fmin(spec->facility_supply_c, spec->air_supply_c - spec->air_approach_k),
                          outside_c) +
           spec->air_fan_share * heat_w + design->water_heat_w * (spec->water_pump_share + spec->cooler_fan_share);
}
