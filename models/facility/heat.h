/* The heat of the site as one system of differential equations: junctions, rack loops, facility water and air.
 *
 * Loops in equal condition are one class, and the GPUs of a class that do the same are one cohort. A class holds the
 * state of its mean loop.
 *
 * Method:  classical Runge-Kutta, with steps bounded by the quickest thermal mass, and none while all is at rest.
 *          Cohorts that share an inlet and a kind of cold plate are one lump, and only its mean is integrated. A
 *          junction's equation is linear, so each cohort's own step follows from its lump's, to rounding.
 *          The twin hands the same equations, for every GPU, to GSL's adaptive Runge-Kutta-Fehlberg solver.
 * Checked: against closed forms, the twin and the balance of energy, in tests/models/facility/. */
#pragma once

#include "models/facility/design.h"

typedef enum { GPU_ON, GPU_OFF, GPU_OVERHEATED } GpuState;

typedef struct {
    uint32_t holder; /* a job, or NO_INDEX */
    uint32_t role;   /* within that job; 0 unless it has roles */
    uint32_t unique; /* the GPU's own number under --exact, so that no two share a cohort; otherwise 0 */
    uint32_t limit;  /* the power level that its rack allows */
    GpuState state;
    double plate; /* the share of its flow that its cold plate gets */
} CohortKey;

typedef struct {
    CohortKey key;
    uint32_t count;      /* over all loops of the class */
    PowerLevel throttle; /* FULL_LEVEL if it is not throttled */
    double junction_c, rate_k_s;
    double gpu_w, slot_w, plate_w_k; /* of one GPU */
} Cohort;

typedef struct {
    const Zone *zone;
    uint32_t loops;
    uint32_t racks, cdus; /* of each loop */
    bool impaired;        /* a fault has cut into its cooling */
    Hydraulics hydraulics;
    double supply_c, return_c, supply_rate_k_s;
    double host_heat_w; /* into the coolant of all its loops, besides the GPUs' */
    LIST(Cohort) cohorts;
    bool loose;         /* it may yet be merged with another class */
    uint64_t signature; /* a hash of its load; 0 until its cohorts have settled */
} LoopClass;

/* For one hall: now, and over the last step. */
typedef struct {
    double draw_w, air_rate_k_s;
    double draw_j, chiller_j, water_j, rejected_j;
} PlantOutput;

/* A cohort that has GPUs, as a part of its lump. */
typedef struct {
    Cohort *cohort;
    double start_c, end_c; /* of the last step */
} LumpMember;

/* Cohorts whose junctions follow the same inlet with the same time constant. Under --exact, each is a lump. */
typedef struct {
    const Zone *zone;
    size_t first, end;  /* of the members */
    size_t inlet, sink; /* the places in the state that cool it, and that take its heat */
    double gpus;
    double gpu_w, plate_w_k, per_j; /* of its mean GPU; `per_j` is one over the heat capacity */
    double hottest_c, rise_k_s;     /* the highest junction and the highest rate among its members */
} Lump;

/* A liquid-cooled class, with the constants of its equations. */
typedef struct {
    LoopClass *class;
    size_t hall;
    double loops;
    double supply_per_j, return_per_j; /* one over the heat capacity: of one loop's supply, and of all their returns */
} CoolantLoop;

/* The classes as flat lists, which is how the steps read them. */
typedef struct {
    LIST(CoolantLoop) coolants;
    LIST(Lump) lumps;
    LIST(LumpMember) members;
    bool is_restrained; /* some GPUs are throttled, or off for heat */
    double quickness;   /* the rate of the fastest mode, in 1/s */
    double *work;       /* the state, and the other vectors of a step */
    size_t size, capacity;
} HeatSystem;

typedef struct {
    LIST(LoopClass *) classes;
    Plant *plants;
    PlantOutput *outputs;
    size_t halls;
    double outside_c;
    bool exact;
    uint32_t calm_steps; /* since a load last changed */
    bool resting;
    HeatSystem system;
} Heat;

/* Builds `system`. Call it before `heat_look` if anything but `heat_step` has changed a class or a temperature. */
void heat_arrange(Heat *heat);
void heat_system_destroy(HeatSystem *system);
/* Works out every rate. Returns the longest step that may follow. */
double heat_look(Heat *heat);
/* Advances by one step. Nothing may have changed since `heat_look`. */
void heat_step(Heat *heat, double seconds);
/* Sets the temperatures to what they were at `share` of the way through the last step. Call it with a share of 1 before
 * taking the next step. */
void heat_show(Heat *heat, double seconds, double share);
/* The heat capacity of one liquid-cooled loop of the class, with its GPUs. */
double heat_loop_j_k(const LoopClass *class);
/* The heat that all thermal masses hold, counted from 0 C. */
double heat_stored_j(const Heat *heat);

static inline double heat_inlet_c(const Heat *heat, const LoopClass *class) {
    return class->zone->liquid ? class->supply_c : heat->plants[class->zone->hall].nodes_c[NODE_AIR];
}

static inline double heat_inlet_rate_k_s(const Heat *heat, const LoopClass *class) {
    return class->zone->liquid ? class->supply_rate_k_s : heat->outputs[class->zone->hall].air_rate_k_s;
}

double heat_plate_w_k(const Zone *zone, double flow_share);
