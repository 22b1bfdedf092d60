#include "models/catalog/equipment.h"

#define SHARE(field) QUANTITY(Envelope, field, UNIT_SHARE, 0, 1)
#define LIMIT(field) QUANTITY(Envelope, field, UNIT_TEMPERATURE, 30, 150)

static const Param envelope_params[] = {
    {.key = "static_share",
     SHARE(static_share),
     .help = "Busy power at clock share s is static + linear x s + the rest x s^exponent, as a share of the limit"},
    {.key = "linear_share", SHARE(linear_share), .help = "The part of that curve which follows the clock alone"},
    {.key = "voltage_exponent",
     QUANTITY(Envelope, voltage_exponent, UNIT_NONE, 1, 50),
     .help = "How steeply the rest rises, as the voltage does"},
    {.key = "least_share",
     QUANTITY(Envelope, least_share, UNIT_SHARE, 0.05, 1),
     .help = "The lowest cap, as a share of the limit"},
    {.key = "communication_share",
     SHARE(communication_share),
     .help = "Draw while only transfers run, as a share of the range from idle to the limit"},
    {.key = "wait_share", SHARE(wait_share), .help = "The same while it waits in a collective"},
    {.key = "checkpoint_share", SHARE(checkpoint_share), .help = "The same during a checkpoint"},
    {.key = "excursion", QUANTITY(Envelope, excursion, UNIT_NONE, 1, 3), .help = "Its brief peaks over its busy power"},
    {.key = "excursion_time", QUANTITY(Envelope, excursion_s, UNIT_TIME, 1e-6, 1), .help = "How long those last"},
    {.key = "host_idle_share",
     SHARE(host_idle_share),
     .help = "Draw of an idle GPU's share of CPUs, NICs and NVLink switches, over that of a working one's"},
    {.key = "throttle", LIMIT(throttle_c), .help = "The junction temperature at which it slows its clock"},
    {.key = "hysteresis",
     QUANTITY(Envelope, hysteresis_k, UNIT_TEMPERATURE_DIFFERENCE, 0.5, 20),
     .help = "The width of the band about that in which a throttled GPU keeps its clock"},
    {.key = "shutdown", LIMIT(shutdown_c), .help = "The junction temperature at which it turns off"},
    {.key = "restart", LIMIT(restart_c), .help = "The one that it must cool to before it turns on again"},
    {.key = "junction_rise",
     QUANTITY(Envelope, junction_rise_k, UNIT_TEMPERATURE_DIFFERENCE, 0, 60),
     .conditional = true,
     .help = "Junction above case at its power limit, under a cold plate"},
    {.key = "air_rise",
     QUANTITY(Envelope, air_rise_k, UNIT_TEMPERATURE_DIFFERENCE, 10, 100),
     .conditional = true,
     .help = "Junction above the inlet air at its power limit, under a heat sink"},
    {.key = "heat_capacity",
     QUANTITY(Envelope, heat_capacity_j_k_kw, UNIT_NONE, 50, 1e4),
     .help = "Of the package and its plate, in J/K for each kW of its limit"},
    {0},
};

static bool check_envelope(Document *document, const cJSON *values, void *spec) {
    const Envelope *envelope = spec;
    if (envelope->static_share + envelope->linear_share > 1 || envelope->least_share < envelope->static_share + 0.01)
        return document_reject(document, values,
                               "this curve does not rise from static_share through least_share to 100%%\nkeep "
                               "static_share + linear_share within 100%%, and least_share above static_share");
    return (envelope->restart_c < envelope->throttle_c && envelope->throttle_c < envelope->shutdown_c) ||
           document_reject(document, values, "the temperatures are out of order\nkeep restart < throttle < shutdown");
}

#define PROPERTY(name, field, lowest, highest, text)                                                           \
    {.key = name "_25", QUANTITY(Coolant, field[0], UNIT_NONE, lowest, highest), .help = text ", at 25 C"}, {  \
        .key = name "_55", QUANTITY(Coolant, field[1], UNIT_NONE, lowest, highest), .help = "The same at 55 C" \
    }

static const Param coolant_params[] = {
    PROPERTY("density", density_kg_m3, 700, 2000, "In kg/m3"),
    PROPERTY("specific_heat", specific_heat_j_kg_k, 1000, 5000, "In J/(kg K)"),
    PROPERTY("viscosity", viscosity_mpa_s, 0.1, 100, "In mPa s"),
    {.key = "plate_resistance",
     QUANTITY(Coolant, plate_k_w, UNIT_NONE, 0.002, 0.2),
     .help = "Case to inlet of a 1 kW cold plate at unlimited flow, in K/W"},
    {.key = "plate_flow_resistance",
     QUANTITY(Coolant, plate_flow_k_w, UNIT_NONE, 0, 0.2),
     .help = "What 1 L/min adds to that; it falls in proportion as the flow rises"},
    {0},
};

static const Param cdu_params[] = {
    {.key = "duty", QUANTITY(Cdu, duty_w, UNIT_POWER, 1e3, 1e8), .help = "Heat at its rated point"},
    {.key = "approach",
     QUANTITY(Cdu, approach_k, UNIT_TEMPERATURE_DIFFERENCE, 0.5, 20),
     .help = "Rack supply minus facility supply there, with equal flows"},
    {.key = "flow", QUANTITY(Cdu, flow_m3_s, UNIT_FLOW, 1e-4, 2), .help = "Flow there"},
    {.key = "head", QUANTITY(Cdu, head_pa, UNIT_PRESSURE, 1e4, 2e6), .help = "Pressure that its pumps give there"},
    {.key = "pump_power", QUANTITY(Cdu, pump_power_w, UNIT_POWER, 0, 1e7), .help = "Their draw there"},
    {.key = "shutoff_ratio",
     QUANTITY(Cdu, shutoff_ratio, UNIT_NONE, 1.05, 3),
     .fallback = "1.3",
     .assumed = true,
     .help = "Their pressure at no flow, over the rated head"},
    {.key = "volume",
     QUANTITY(Cdu, volume_m3, UNIT_VOLUME, 0, 100),
     .fallback = "300 L",
     .assumed = true,
     .help = "Coolant in the unit and its supply pipes"},
    {0},
};

#define SWING(field) QUANTITY(Climate, field, UNIT_TEMPERATURE_DIFFERENCE, 0, 30)

static const Param climate_params[] = {
    {.key = "mean", QUANTITY(Climate, mean_c, UNIT_TEMPERATURE, -30, 40), .help = "Mean dry bulb of the year"},
    {.key = "seasonal", SWING(seasonal_k), .help = "The warmest season above that"},
    {.key = "daily", SWING(daily_k), .help = "The warmest hour above its day's mean"},
    {.key = "spread",
     SWING(spread_k),
     .fallback = "0 K",
     .help = "Standard deviation of warm and cold spells in summer"},
    {.key = "warmest_day",
     QUANTITY(Climate, warmest_day, UNIT_NONE, 0, 365),
     .fallback = "200",
     .help = "Days from 1 January to the peak of summer"},
    {.key = "warmest_hour",
     QUANTITY(Climate, warmest_hour, UNIT_NONE, 0, 24),
     .fallback = "15",
     .help = "The warmest hour of a day"},
    {0},
};

const CatalogKind envelope_kind = {.name = "envelope",
                                   .help = "How a GPU behaves under its power and temperature limits",
                                   .figures = envelope_params,
                                   .spec_size = sizeof(Envelope),
                                   .check = check_envelope};
const CatalogKind coolant_kind = {.name = "coolant",
                                  .help = "A coolant, and a cold plate's resistance with it",
                                  .figures = coolant_params,
                                  .spec_size = sizeof(Coolant),
                                  .check = NULL};
const CatalogKind cdu_kind = {.name = "cdu",
                              .help = "A coolant distribution unit",
                              .figures = cdu_params,
                              .spec_size = sizeof(Cdu),
                              .check = NULL};
const CatalogKind climate_kind = {.name = "climate",
                                  .help = "The figures that a year of weather is made from",
                                  .figures = climate_params,
                                  .spec_size = sizeof(Climate),
                                  .check = NULL};
