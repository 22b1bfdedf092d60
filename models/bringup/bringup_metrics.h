/* The numbers that a bring-up reports. bringup_result.c measures them, and bringup_metrics.c gives them their keys. */
#pragma once

#include "models/bringup/bringup_result.h"
#include "models/bringup/critical_path.h"

enum { TENTHS = 10 };
/* In `bringup_stage_metrics`, this row and those after it are only for gates. */
enum { FIRST_GATE_METRIC = 6 };

typedef struct {
    double arrived, found, escaped, waiting, lost_gpu_s;
} DefectResult;

typedef struct {
    double racks, admitted_racks, trays_out, ready_s, first_s, ramp_s[TENTHS];
    double critical_s[SPENT_KINDS];
    DefectResult defects;
    double failures, false_alarms, spares[SPARE_KINDS];
    double crew_s, paid_crew_s, paid_equipment_s, energy_j, idle_gpu_s, stock_gpu_s;
    double crew_cost, equipment_cost, stock_cost, energy_cost, idle_cost, escapes_cost, cost;
    JobsTime month;
    double month_stragglers_cost, month_stops_cost;
    Retests retests;
    Label busiest;
} BringupResult;

typedef struct {
    double units, finished, first_s, last_s, wait_s, critical_s, yield, failures, false_alarms, probes, found;
} StageResult;

typedef struct {
    double count, most_busy, busy_s, paid_s, utilisation, wait_s, critical_s;
} ResourceResult;
