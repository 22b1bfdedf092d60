/* A hall's heat rejection. Facility water passes dry coolers and then chillers; the chillers also cool the hall's air.
 *
 * Method:  each takes what brings its stream to the set temperature, up to its capacity. A dry cooler's capacity is in
 *          proportion to the water's excess over the outside air, and its fans draw the cube of their speed. A
 *          chiller reaches a fixed share of Carnot's efficiency.
 * Ignores: evaporative cooling, free cooling of the air, and a chiller's loss of capacity in hot weather.
 * Checked: against the steady state worked out by hand, in tests/models/facility/cooling_test.c. */
#pragma once

#include "models/facility/specs.h"

/* The water is three masses in a ring: the return pipes, the dry coolers, and the chillers with the supply pipes. */
enum { NODE_RETURN, NODE_COOLED, NODE_SUPPLY, NODE_AIR, PLANT_NODES };

typedef struct {
    const CoolingSpec *spec;
    double water_heat_w, air_heat_w; /* at full load */
    double flow_w_k, cooler_w_k;
    double node_j_k[PLANT_NODES];
    double quickness; /* the rate of its fastest thermal mode, in 1/s */
} PlantDesign;

typedef struct {
    const PlantDesign *design;
    bool powered;
    double cooler_share, chiller_w; /* counting only the machines that work */
    double air_load_w;              /* all heat to the air, except from air-cooled GPUs */
    double nodes_c[PLANT_NODES];
    double water_load_w;                  /* heat to the water, besides that from the rack loops */
    double supply_shift_k, water_shift_k; /* by which the set points have been moved from the design's */
} Plant;

/* The set points of the coolant at the racks, and of the facility water. */
static inline double plant_supply_c(const Plant *plant) {
    return plant->design->spec->supply_c + plant->supply_shift_k;
}

static inline double plant_water_c(const Plant *plant) {
    return plant->design->spec->facility_supply_c + plant->water_shift_k;
}

typedef struct {
    double cooled_w, chilled_w, air_w, leaked_w; /* heat taken from the water and from the air */
    double chiller_draw_w;
    double draw_w; /* of the whole plant, chillers included */
} PlantDuty;

PlantDesign plant_design(const CoolingSpec *spec, double water_heat_w, double flow_w_k, double air_heat_w);

/* `air_heat_w` is all that enters the air. */
PlantDuty plant_duty(const Plant *plant, const double *nodes_c, double outside_c, double air_heat_w);
/* Puts the plant in its steady state under these loads, if it can carry them. */
PlantDuty plant_rest(Plant *plant, double outside_c, double water_heat_w, double air_heat_w);
/* The plant's draw with every fan and chiller at its limit. */
double plant_most_draw_w(const PlantDesign *design, double outside_c);
