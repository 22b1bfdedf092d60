/* Power and cooling against published tables and traces. */
#include "tests/support/site.h"
#include "tests/validate/validate.h"

#include <gsl/gsl_statistics.h>
#include <stdio.h>

#define LITRES_A_MINUTE (1e-3 / 60)
#define LENOVO_RACK "catalog.gb300-nvl72.host_power=1212 W" /* its table is for a rack of 135 kW */

static bool validate_flow(const char *folder) {
    cJSON *rows = validate_read(folder, "facility/gb300_nvl72_flow_vs_supply_lenovo.csv");
    const cJSON *row;
    Errors flows = {0}, drops = {0};
    cJSON_ArrayForEach (row, rows) {
        SiteRun run = site_run(BURN_IN, false, LENOVO_RACK "; cooling.supply=%g C", validate_number(row, "supply_C"));
        errors_add(&flows, json_number(run.summary, "halls.main.rack_flow_m3_s") / LITRES_A_MINUTE,
                   validate_number(row, "flow_L_min"));
        errors_add(&drops, json_number(run.summary, "halls.main.rack_drop_pa"), 1e3 * validate_number(row, "dp_kPa"));
        site_run_destroy(&run);
    }
    cJSON_Delete(rows);
    const bool met = errors_report(&flows, "GB300 flow against supply", 0, 0.05);
    return errors_report(&drops, "GB300 pressure drop", 0, 0.05) && met;
}

/* One rack takes the rated duty at the rated flow, and the valve opens wide in vain. The conductances were worked out
 * apart from this code, from the same ratings. */
static bool validate_cdus(void) {
    static const struct {
        const char *name;
        double ua_w_k;
    } units[] = {{"deschutes", 615e3}, {"xdu1350", 320e3}, {"chx2000", 383e3}};
    Errors approaches = {0}, conductances = {0};
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        Trial trial = trial_create(BURN_IN, (WorldOptions){0}, "cooling.cdu=%s", units[i].name);
        const LoopDesign *loop = &trial.world->design->zones.items[0].loop;
        const Cdu *cdu = loop->setup.cdu;
        SiteRun run = site_run(BURN_IN, false,
                               "duration=1 d; cluster.racks=1; catalog.gb300-nvl72={'gpu_power': '%g W', 'host_power': "
                               "'0 W', 'nvswitch_power': '0 W', 'shelf_efficiency': 1, "
                               "'max_supply': '30 C', 'max_return': '%g C'}; cooling={'cdu': '%s', 'supply': '30 C', "
                               "'facility_supply': '30 C', 'cdu_redundancy': 'N'}",
                               cdu->duty_w / 72, 30 + cdu->duty_w / cdu->flow_m3_s / loop->heat_j_m3_k, units[i].name);
        errors_add(&approaches,
                   site_series(&run, "supply_temperature", 0, 86000) - site_series(&run, "water_temperature", 0, 86000),
                   cdu->approach_k);
        errors_add(&conductances, loop->exchanger_ua_w_k, units[i].ua_w_k);
        site_run_destroy(&run);
        trial_destroy(&trial);
    }
    const bool met = errors_report(&approaches, "CDU approach at the rated point", 0, 0.05);
    return errors_report(&conductances, "CDU conductance", 0, 0.05) && met;
}

static void validate_plate(const char *folder) {
    cJSON *rows = validate_read(folder, "facility/coldplate_resistance_ocp_1kW_oam.csv");
    const cJSON *row;
    Errors errors = {0};
    cJSON_ArrayForEach (row, rows) {
        Trial trial = trial_create(BURN_IN, (WorldOptions){0}, "cooling.coolant=%s",
                                   text_equal(json_text(row, "fluid"), "water") ? "water" : "pg25");
        const LoopDesign *loop = &trial.world->design->zones.items[0].loop;
        const double share = validate_number(row, "flow_L_min") * LITRES_A_MINUTE /
                             (loop->rack_flow_m3_s * 1e3 / loop->setup.rack_heat_w);
        errors_add(
            &errors,
            (loop->setup.platform->gpu_power_w / cdu_plate_w_k(loop, share) - loop->setup.envelope->junction_rise_k) /
                1e3,
            validate_number(row, "R_case_to_inlet_K_W"));
        trial_destroy(&trial);
    }
    cJSON_Delete(rows);
    errors_report(&errors, "Cold plate resistance (fitted)", 0, 0);
}

/* The layout of that run is not in the data; this is the usual one for GPT-3 on 512 H100s. Immersed nodes have no fans.
 */
static bool validate_node_power(const char *folder) {
    cJSON *rows = validate_read(folder, "facility/mlperf_v4.0_gpt3_512xH100_node_ac_power_2s.csv");
    const cJSON *row;
    LIST(double) totals_w = {0};
    cJSON_ArrayForEach (row, rows)
        LIST_PUSH(totals_w, validate_number(row, "total_W"));
    const double
        measured_w = gsl_stats_median(totals_w.items, 1, totals_w.count) / 64,
        predicted_w =
            trial_value("{'cluster': {'platform': 'hgx-h100', 'racks': 16}, 'catalog': {'hgx-h100': {'fan_share': 0}}}",
                        "jobs.j={'model': 'gpt3-175b', 'gpus': 512, 'precision': 'fp8', 'software': '2024.04', 'tp': "
                        "4, 'pp': 8, 'vp': 12, 'global_batch': 2048, 'sequence': 2048}",
                        "power.used_j.racks") /
            3600 / 64;
    Errors errors = {0};
    errors_add(&errors, predicted_w, measured_w);
    free(totals_w.items);
    cJSON_Delete(rows);
    return errors_report(&errors, label_format("H100 node, %.0f W against %.0f W", predicted_w, measured_w).text, 0,
                         0.1);
}

static void run_year(const char *label, const char *weather) {
    Trial trial =
        trial_create(BURN_IN, (WorldOptions){0}, "duration=365 d; cooling.supply=45 C; cooling.weather=%s", weather);
    const cJSON *summary = trial_run(&trial);
    const Weather *year = &trial.world->design->weather;
    int hot_hours = 0;
    LIST_EACH (air_c, year->hours_c)
        hot_hours += *air_c > 35;
    printf("  %-20s %5d h above 35 C, hottest %.1f C; PUE %.4f, peak %.0f kW\n", label, hot_hours,
           weather_hottest_c(year), json_number(summary, "power.pue"), json_number(summary, "power.peak_w") / 1e3);
    trial_destroy(&trial);
}

bool validate_facility(const char *folder) {
    printf("\nPower and cooling\n");
    bool met = validate_flow(folder);
    met = validate_cdus() && met;
    validate_plate(folder);
    met = validate_cap_curve(folder) && met;
    met = validate_node_power(folder) && met;
    printf("\nA year of eight GB300 racks at full load and 45 C\n");
    run_year("Phoenix", label_format("%s/facility/weather_USA_AZ_Phoenix-Sky.Harbor.csv", folder).text);
    run_year("  built-in hot", "hot");
    run_year("Leesburg", label_format("%s/facility/weather_USA_VA_Leesburg.Exec.csv", folder).text);
    run_year("  built-in mild", "mild");
    return met;
}
