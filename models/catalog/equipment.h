/* What the facility is made of, and how a GPU behaves under its power and temperature limits. */
#pragma once

#include "models/catalog/catalog.h"

/* A GPU's power and temperature behaviour. A share of power is a share of the GPU's limit, except that the shares for
 * activities are of the range between idle and the limit. */
typedef struct {
    double static_share, linear_share, voltage_exponent, least_share;
    double communication_share, wait_share, checkpoint_share;
    double excursion, excursion_s;
    double host_idle_share;
    double throttle_c, shutdown_c, restart_c, hysteresis_k;
    double junction_rise_k, air_rise_k; /* with the GPU at its power limit */
    double heat_capacity_j_k_kw;
} Envelope;

/* Each property is given at 25 C and at 55 C. The plate's resistance, from case to inlet, is that of a 1 kW module:
 * plate_k_w + plate_flow_k_w / (flow in L/min). */
typedef struct {
    double density_kg_m3[2], specific_heat_j_kg_k[2], viscosity_mpa_s[2];
    double plate_k_w, plate_flow_k_w;
} Coolant;

typedef struct {
    double duty_w, approach_k, flow_m3_s, head_pa, pump_power_w; /* its rated point */
    double shutoff_ratio, volume_m3;
} Cdu;

typedef struct {
    double mean_c, seasonal_k, daily_k, spread_k, warmest_day, warmest_hour;
} Climate;

extern const CatalogKind envelope_kind, coolant_kind, cdu_kind, climate_kind;
