#include "models/facility/facility_result.h"

#include "models/facility/facility_state.h"

typedef struct {
    Totals totals;
    double capacity_w, mean_w, energy_j, it_energy_j, pue, battery_j, stored_j;
    double gpu_max_c, first_throttle_s, cdus, liquid_share, reusable_share;
    SwingResult swing;
    double violations;
    Label verdict;
} FacilityResult;

typedef struct {
    double racks, it_w, mean_w, peak_w, gpu_max_c, cdus, rack_flow_m3_s, rack_drop_pa;
} HallResult;

#define WATTS(field) MEASURE(FacilityResult, field, UNIT_POWER)
#define JOULES(field) MEASURE(FacilityResult, field, UNIT_ENERGY)
#define SECONDS(field) MEASURE(FacilityResult, field, UNIT_TIME)

/* The help of each used_j entry is also its label in the report. */
const Metric power_metrics[] = {
    {"mean_w", WATTS(mean_w), .help = "Mean power at the utility meter"},
    {"peak_w", WATTS(totals.peak_w), .help = "The highest there, with every GPU of a stepping job computing at once"},
    {"excursion_w", WATTS(totals.excursion_w),
     .help = "The same with the GPUs' brief peaks, less what stored energy covers"},
    {"capacity_w", WATTS(capacity_w), .help = "The site's capacity, as given or chosen"},
    {"energy_j", JOULES(energy_j), .help = "Energy through the utility meter"},
    {"generator_j", JOULES(totals.generator_j), .help = "Energy from the generators"},
    {"battery_j", JOULES(battery_j), .help = "Energy from the batteries that had not been put back by the end"},
    {"it_energy_j", JOULES(it_energy_j), .help = "Energy of the racks and the fabric"},
    {"pue", MEASURE(FacilityResult, pue, UNIT_NONE), .help = "Energy from all three sources, over it_energy_j"},
    {"used_j.racks", JOULES(totals.racks_j), .help = "Racks"},
    {"used_j.fabric", JOULES(totals.fabric_j), .help = "Switches and optics"},
    {"used_j.cdus", JOULES(totals.pumps_j), .help = "CDU pumps"},
    {"used_j.chillers", JOULES(totals.chillers_j), .help = "Chillers"},
    {"used_j.plant", JOULES(totals.plant_j), .help = "Plant fans and pumps"},
    {"used_j.losses", JOULES(totals.losses_j), .help = "Transformer, UPS and busway losses"},
    {"smoothing_j.floor", JOULES(totals.floor_j), .help = "Energy of the racks that only kept the power floor"},
    {"smoothing_j.ramp", JOULES(totals.ramp_j),
     .help = "The same for the limit on ramping down; that on ramping up costs lost_s.power"},
    {"smoothing_j.storage", JOULES(totals.storage_j), .help = "Energy lost in the racks' stores"},
    {"swing.peak_w", WATTS(swing.peak_w),
     .help = "The top of the site's widest waveform within a step, after smoothing"},
    {"swing.trough_w", WATTS(swing.trough_w), .help = "Its bottom"},
    {"swing.range_w", WATTS(swing.range_w), .help = "Their difference"},
    {"swing.raw_range_w", WATTS(swing.raw_range_w), .help = "The same without smoothing"},
    {"swing.ramp_w_s", MEASURE(FacilityResult, swing.ramp_w_s, UNIT_POWER_RATE),
     .help = "Its largest change within power.limits.ramp_window, over that window"},
    {"swing.oscillation_w", WATTS(swing.oscillation_w),
     .help = "The largest amplitude of its spectrum in the utility's band; with several jobs at once, the sum of each "
             "one's"},
    {"swing.oscillation_hz", MEASURE(FacilityResult, swing.oscillation_hz, UNIT_FREQUENCY),
     .help = "The frequency of that"},
    {"swing.violations", MEASURE(FacilityResult, violations, UNIT_NONE), .help = "How many of power.limits it breaks"},
    {"swing.verdict", STATEMENT(FacilityResult, verdict),
     .help = "The same in a sentence; empty if there are no limits"},
    {"swing.largest_step_w", WATTS(totals.largest_step_w),
     .help = "The largest sudden change of the mean, as when a job stops or starts; it is not smoothed"},
    {0},
};

const Metric cooling_metrics[] = {
    {"gpu_max_c", MEASURE(FacilityResult, gpu_max_c, UNIT_TEMPERATURE), .help = "The hottest junction of the run"},
    {"supply_max_c", MEASURE(FacilityResult, totals.supply_max_c, UNIT_TEMPERATURE),
     .help = "The warmest coolant supply; null without CDUs"},
    {"first_throttle_s", SECONDS(first_throttle_s), .help = "When heat first slowed a GPU; null if it never did"},
    {"ride_through.water_loss_s", SECONDS(totals.water_loss_s),
     .help = "Time left before a GPU throttles, were the facility water lost at the start"},
    {"ride_through.pump_loss_s", SECONDS(totals.pump_loss_s), .help = "The same, were the CDU pumps to stop"},
    {"cdus", MEASURE(FacilityResult, cdus, UNIT_NONE), .help = "CDUs installed"},
    {"heat_rejected_j", JOULES(totals.rejected_j),
     .help = "Heat that left the site, the plant's own and all losses included"},
    {"heat_stored_j", JOULES(stored_j), .help = "What GPUs, coolant, water and air gained over the run"},
    {"liquid_share", MEASURE(FacilityResult, liquid_share, UNIT_SHARE),
     .help = "Heat through the CDUs, over power.it_energy_j"},
    {"reusable_heat_j", JOULES(totals.reusable_j),
     .help = "That part of it for which the facility water returned at cooling.reuse_from or warmer"},
    {"reusable_share", MEASURE(FacilityResult, reusable_share, UNIT_SHARE), .help = "The same over power.it_energy_j"},
    {0},
};

const Metric hall_metrics[] = {
    {"racks", MEASURE(HallResult, racks, UNIT_NONE),
     .help = "The hall's racks. rack_ranges lists the first and the count of each run"},
    {"cdus", MEASURE(HallResult, cdus, UNIT_NONE), .help = "Its CDUs"},
    {"rated_it_w", MEASURE(HallResult, it_w, UNIT_POWER), .help = "Its racks and fabric with every GPU at its limit"},
    {"mean_w", MEASURE(HallResult, mean_w, UNIT_POWER), .help = "Its part of power.mean_w"},
    {"peak_w", MEASURE(HallResult, peak_w, UNIT_POWER), .help = "Its own peak at the meter"},
    {"gpu_max_c", MEASURE(HallResult, gpu_max_c, UNIT_TEMPERATURE), .help = "Its hottest junction"},
    {"rack_flow_m3_s", MEASURE(HallResult, rack_flow_m3_s, UNIT_FLOW),
     .help = "The largest flow that one of its racks asks for"},
    {"rack_drop_pa", MEASURE(HallResult, rack_drop_pa, UNIT_PRESSURE),
     .help = "The largest pressure drop through a rack at its flow"},
    {0},
};

static void judge(FacilityResult *result, const UtilityLimits *limits) {
    const struct {
        const char *name;
        double value, limit;
        Unit unit;
    } tests[] = {{"swing", result->swing.range_w, limits->swing_w, UNIT_POWER},
                 {"ramp", result->swing.ramp_w_s, limits->ramp_w_s, UNIT_POWER_RATE},
                 {"oscillation", result->swing.oscillation_w, limits->oscillation_w, UNIT_POWER}};
    Label broken = {{0}};
    for (size_t i = 0; i < COUNT_OF(tests); i++)
        if (tests[i].limit > 0 && tests[i].value > tests[i].limit) {
            result->violations++;
            label_list(&broken,
                       label_format("%s %s against %s", tests[i].name, units_format(tests[i].value, tests[i].unit).text,
                                    units_format(tests[i].limit, tests[i].unit).text)
                           .text);
        }
    if (limits->swing_w + limits->ramp_w_s + limits->oscillation_w > 0)
        result->verdict =
            broken.text[0]
                ? label_format("Beyond the utility's limits: %s.", broken.text)
                : label_format("Within the utility's limits while jobs step. Their stops and starts are not judged.");
}

static void write_hall(const Facility *facility, size_t index, cJSON *section) {
    const HallState *hall = &facility->halls[index];
    HallResult result = {hall->design->racks, hall->design->it_w, hall->energy_j / clock_seconds(facility->now),
                         hall->peak_w, hall->gpu_max_c};
    cJSON *ranges = memory_checked(cJSON_CreateArray());
    LIST_EACH (zone, facility->design->zones) {
        if (zone->hall != index)
            continue;
        cJSON_AddItemToArray(ranges, cJSON_CreateDoubleArray((const double[]){zone_site_rack(zone), zone->racks}, 2));
        result.cdus += zone->liquid ? zone->loops : 0;
        result.rack_flow_m3_s = fmax(result.rack_flow_m3_s, zone->loop.rack_flow_m3_s);
        result.rack_drop_pa = fmax(result.rack_drop_pa, zone->loop.rack_drop_pa);
    }
    metric_write(hall_metrics, &result, section);
    cJSON_AddItemToObject(section, "rack_ranges", ranges);
}

/* In the order of time. */
static void write_findings(const Facility *facility, cJSON *list) {
    bool written[FINDINGS] = {false};
    for (size_t round = 0; round < FINDINGS; round++) {
        const Finding *next = NULL;
        for (const Finding *finding = facility->findings; finding < facility->findings + FINDINGS; finding++)
            if (finding->found && !written[finding - facility->findings] && (!next || finding->time_s < next->time_s))
                next = finding;
        if (!next)
            return;
        written[next - facility->findings] = true;
        cJSON *item = json_append_object(list);
        cJSON_AddStringToObject(item, "event", finding_events[next - facility->findings]);
        cJSON_AddNumberToObject(item, "first_s", next->time_s);
        cJSON_AddNumberToObject(item, "worst_s", next->worst_s);
        cJSON_AddStringToObject(item, "subject", next->subject.text);
        cJSON_AddStringToObject(item, "detail", next->detail.text);
    }
}

bool facility_result_has_findings(const Facility *facility) {
    for (size_t kind = 0; kind < FINDINGS; kind++)
        if (facility->findings[kind].found)
            return true;
    return false;
}

bool facility_result_lost_racks(const Facility *facility) {
    return facility->findings[FINDING_UNPOWERED].found || facility->findings[FINDING_SHUTDOWN].found ||
           facility->findings[FINDING_AIR].found;
}

void facility_result_write(const Facility *facility, cJSON *summary) {
    const Totals *totals = &facility->totals;
    const Finding *throttle = &facility->findings[FINDING_THROTTLE];
    FacilityResult result = {*totals,
                             facility->design->power.hall.capacity_w,
                             .it_energy_j = totals->racks_j + totals->fabric_j,
                             .battery_j = meter_batteries(facility).missing_j + totals->retired_battery_j,
                             .stored_j = heat_stored_j(&facility->heat) - totals->first_stored_j,
                             .gpu_max_c = NAN,
                             .first_throttle_s = throttle->found ? throttle->time_s : NAN,
                             .cdus = facility->design->cdus,
                             .swing = site_swing_measure(facility)};
    for (const HallState *hall = facility->halls; hall < facility->halls + facility->heat.halls; hall++) {
        result.energy_j += hall->energy_j;
        result.gpu_max_c = fmax(result.gpu_max_c, hall->gpu_max_c);
    }
    result.mean_w = result.energy_j / clock_seconds(facility->now);
    result.pue = (result.energy_j + totals->generator_j + result.battery_j) / result.it_energy_j;
    result.liquid_share = totals->water_j / result.it_energy_j;
    result.reusable_share = totals->reusable_j / result.it_energy_j;
    judge(&result, &facility->design->power.limits);
    metric_write(power_metrics, &result, json_section(summary, "power"));
    metric_write(cooling_metrics, &result, json_section(summary, "cooling"));
    for (size_t hall = 0; hall < facility->heat.halls; hall++)
        write_hall(facility, hall, json_section(json_section(summary, "halls"), facility->halls[hall].design->name));
    write_findings(facility, cJSON_AddArrayToObject(summary, "findings"));
}
