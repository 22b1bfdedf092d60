/* A rack loop and the coolant distribution units on its header: pumps, pipes, cold plates and counterflow exchangers.
 *
 * Method:  the pumps give the flow that the racks ask for, or else what their curve meets the loop's at. CDUs share
 *          the flow as their pumps allow. An exchanger is effectiveness-NTU, with UA fixed by the rated point. A
 *          cold plate is as many of the measured 1 kW plates side by side as the GPU has kilowatts. Properties are
 *          taken at the loop's mean design temperature.
 * Ignores: fouling, heat lost from pipes, and the change of UA with flow.
 * Checked: in tests/models/facility/cooling_test.c, and against published points by `make validate`. */
#pragma once

#include "models/catalog/equipment.h"
#include "models/catalog/platform.h"
#include "models/facility/specs.h"

typedef struct {
    const Cdu *cdu;
    const Coolant *coolant, *pg25, *water; /* ratings are for PG25 against water */
    const Platform *platform;
    const Envelope *envelope;
    const CoolingSpec *spec;
    double rack_heat_w; /* to liquid, at full load */
} LoopSetup;

typedef struct {
    LoopSetup setup;
    double heat_j_m3_k, water_j_m3_k;
    double rack_flow_m3_s, rack_drop_pa; /* the flow that a rack asks for, and its pressure drop at that flow */
    double exchanger_ua_w_k;
} LoopDesign;

/* The state of one running CDU. */
typedef struct {
    double water_share; /* of the facility flow through a wide open valve */
    uint32_t pumps_up;
    bool stuck; /* the valve no longer holds the supply temperature */
} CduState;

/* The CDUs that run on a header. */
typedef struct {
    CduState cdus[MOST_GROUP_CDUS + 1];
    uint32_t count;
    double ready_share; /* the share of the wanted flow that they give; below 1 while they take over from a lost CDU */
} CduGroup;

typedef struct {
    double flow_share;    /* of what the racks ask for */
    double flow_w_k;      /* flow x heat capacity */
    double exchanger_w_k; /* heat passed, over rack return minus facility supply */
    double pump_w;
    bool stuck;
} Hydraulics;

LoopDesign cdu_design(LoopSetup setup);
/* The most racks that one CDU can serve, by its rated duty and flow; at least 1. */
uint32_t cdu_most_racks(const LoopDesign *design);
/* The loop's operating point. In `racks`, each rack counts by how far its valve is open. */
Hydraulics cdu_operate(const LoopDesign *design, double racks, const CduGroup *group);
Hydraulics cdu_operate_healthy(const LoopDesign *design, double racks, uint32_t cdus);
/* The thermal conductance from a GPU's junction to the coolant supply, when its plate gets `flow_share` of its flow. */
double cdu_plate_w_k(const LoopDesign *design, double flow_share);
