/* The layout of the heat's state, and its rates of change. Only the files that implement heat.h include this. */
#pragma once

#include "models/facility/heat.h"

/* The state has each hall's nodes and these sums, then each coolant's two nodes, and then each lump's mean junction. */
enum { SUM_DRAW = PLANT_NODES, SUM_CHILLER, SUM_WATER, SUM_REJECTED, HALL_SIZE };
enum { LOOP_SUPPLY, LOOP_RETURN, LOOP_SIZE };

typedef enum { STATE, START, FIRST_RATE, RATE, TRIAL, WEIGHTED, VECTORS } HeatVector;

static inline double *heat_vector(const Heat *heat, HeatVector which) {
    return heat->system.work + which * heat->system.size;
}

/* Places in the state. */
static inline size_t heat_first_coolant(const Heat *heat) {
    return heat->halls * HALL_SIZE;
}

static inline size_t heat_first_lump(const Heat *heat) {
    return heat->system.size - heat->system.lumps.count;
}

/* Works out the rate of change of each entry of `state`. */
void heat_derive(const Heat *heat, const double *restrict state, double *restrict rates);
/* The rate at which `heat_stored_j` grows, from those rates and the cohorts' own. */
double heat_storing_w(const Heat *heat, const double *rates);
