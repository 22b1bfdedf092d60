#include "models/facility/facility_result.h"

#include "models/facility/facility_state.h"
#include "models/facility/reliance.h"

typedef struct {
    Totals totals;
    double capacity_w, mean_w, energy_j, it_energy_j, pue, battery_j, stored_j;
    double gpu_max_c, first_throttle_s, cdus, liquid_share, reusable_share;
    SwingResult swing;
    LoadSteps steps;
    double step_ramp_w_s, violations;
    Label step_cause, verdict;
    Grid grid;
    double most_shed, lowest_charge, spare_cdus;
    RideThrough without_water, without_pumps;
    PlaneExposure planes;
} FacilityResult;

typedef struct {
    double racks, it_w, mean_w, peak_w, gpu_max_c, cdus, rack_flow_m3_s, rack_drop_pa;
} HallResult;

#define WATTS(field) MEASURE(FacilityResult, field, UNIT_POWER)
#define JOULES(field) MEASURE(FacilityResult, field, UNIT_ENERGY)
#define SECONDS(field) MEASURE(FacilityResult, field, UNIT_TIME)

/* The help of each used_j entry is also its label in the report. */
const Metric power_metrics[] = {
    {.key = "mean_w", WATTS(mean_w), .help = "Mean power at the utility meter"},
    {.key = "peak_w",
     WATTS(totals.peak_w),
     .help = "The highest there, with every GPU of a stepping job computing at once"},
    {.key = "excursion_w",
     WATTS(totals.excursion_w),
     .help = "The same with the GPUs' brief peaks, less what stored energy covers"},
    {.key = "capacity_w", WATTS(capacity_w), .help = "The site's capacity, as given or chosen"},
    {.key = "energy_j", JOULES(energy_j), .help = "Energy through the utility meter"},
    {.key = "generator_j", JOULES(totals.generator_j), .help = "Energy from the generators"},
    {.key = "battery_j",
     JOULES(battery_j),
     .help = "Energy from the UPSs' batteries and the site's that had not been put back by the end"},
    {.key = "it_energy_j", JOULES(it_energy_j), .help = "Energy of the racks and the fabric"},
    {.key = "pue", MEASURE(FacilityResult, pue, UNIT_NONE), .help = "Energy from all three sources, over it_energy_j"},
    {.key = "used_j.racks", JOULES(totals.racks_j), .help = "Racks"},
    {.key = "used_j.fabric", JOULES(totals.fabric_j), .help = "Switches and optics"},
    {.key = "used_j.cdus", JOULES(totals.pumps_j), .help = "CDU pumps"},
    {.key = "used_j.chillers", JOULES(totals.chillers_j), .help = "Chillers"},
    {.key = "used_j.plant", JOULES(totals.plant_j), .help = "Plant fans and pumps"},
    {.key = "used_j.losses", JOULES(totals.losses_j), .help = "Transformer, UPS, battery and busway losses"},
    {.key = "smoothing_j.floor", JOULES(totals.floor_j), .help = "Energy of the racks that only kept the power floor"},
    {.key = "smoothing_j.ramp",
     JOULES(totals.ramp_j),
     .help = "The same for the limit on ramping down; that on ramping up costs lost_s.power"},
    {.key = "smoothing_j.storage", JOULES(totals.storage_j), .help = "Energy lost in the racks' stores"},
    {.key = "smoothing_j.battery", JOULES(grid.smoothing_j), .help = "Energy that smoothing lost in the site battery"},
    {.key = "swing.peak_w",
     WATTS(swing.peak_w),
     .help = "The top of the site's widest waveform within a step, after smoothing"},
    {.key = "swing.trough_w", WATTS(swing.trough_w), .help = "Its bottom"},
    {.key = "swing.range_w", WATTS(swing.range_w), .help = "Their difference"},
    {.key = "swing.at_s", SECONDS(swing.at_s), .help = "When that swing began; null if there was none"},
    {.key = "swing.lasts_s", SECONDS(swing.lasts_s), .help = "The time for which the swing was within 5% of that"},
    {.key = "swing.raw_range_w", WATTS(swing.raw_range_w), .help = "The widest range without smoothing"},
    {.key = "swing.ramp_w_s",
     MEASURE(FacilityResult, swing.ramp_w_s, UNIT_POWER_RATE),
     .help = "Its largest change within power.limits.ramp_window, over that window"},
    {.key = "swing.oscillation_w",
     WATTS(swing.oscillation_w),
     .help = "The largest amplitude of its spectrum in the utility's band; with several jobs at once, the sum of each "
             "one's"},
    {.key = "swing.oscillation_hz",
     MEASURE(FacilityResult, swing.oscillation_hz, UNIT_FREQUENCY),
     .help = "The frequency of that"},
    {.key = "swing.step_w",
     WATTS(steps.swing.change_w),
     .help = "The largest change of the mean load within power.limits.swing_window, after smoothing"},
    {.key = "swing.step_at_s", SECONDS(steps.swing.at_s), .help = "When that was; null if the load never changed"},
    {.key = "swing.step_cause", STATEMENT(FacilityResult, step_cause), .help = "What caused it, such as a checkpoint"},
    {.key = "swing.step_ramp_w_s",
     MEASURE(FacilityResult, step_ramp_w_s, UNIT_POWER_RATE),
     .help = "The largest such change within power.limits.ramp_window, over that window"},
    {.key = "swing.beyond_s",
     SECONDS(swing.beyond_s),
     .help = "The time for which the waveform broke one of power.limits"},
    {.key = "swing.violations",
     MEASURE(FacilityResult, violations, UNIT_NONE),
     .help = "How many of power.limits the waveform or a change of load breaks"},
    {.key = "swing.verdict",
     STATEMENT(FacilityResult, verdict),
     .help = "The same in a sentence; empty if there are no limits"},
    {.key = "swing.largest_step_w",
     WATTS(steps.largest_jump_w),
     .help = "The largest jump of the mean in one instant, before the racks' stores and the battery spread it out"},
    {.key = "grid.curtailed_s", SECONDS(grid.curtailed_s), .help = "Time under a curtailment"},
    {.key = "grid.excess_j", JOULES(grid.excess_j), .help = "Energy drawn beyond the limit in that time"},
    {.key = "grid.covered_s", SECONDS(grid.covered_s), .help = "The part of it in which the site battery delivered"},
    {.key = "grid.delivered_j", JOULES(grid.delivered_j), .help = "What it delivered"},
    {.key = "grid.lowest_charge",
     MEASURE(FacilityResult, lowest_charge, UNIT_SHARE),
     .help = "Its lowest charge; null without one"},
    {.key = "racks_shed",
     MEASURE(FacilityResult, most_shed, UNIT_NONE),
     .help = "The most racks that were turned off because no cap was low enough"},
    {.key = "planes.independent",
     MEASURE(FacilityResult, planes.independent, UNIT_NONE),
     .help = "1 if the loss of no one feed takes switches from two planes, or cuts a GPU off; otherwise 0"},
    {.key = "planes.worst_feed",
     STATEMENT(FacilityResult, planes.feed),
     .help = "The feed whose loss does most to the fabric; empty if none does anything"},
    {.key = "planes.switches_lost",
     MEASURE(FacilityResult, planes.switches, UNIT_NONE),
     .help = "The switches that go with it"},
    {.key = "planes.planes_hit",
     MEASURE(FacilityResult, planes.planes_hit, UNIT_NONE),
     .help = "The planes of one pool that they are in"},
    {.key = "planes.gpus_cut_off",
     MEASURE(FacilityResult, planes.gpus_cut_off, UNIT_NONE),
     .help = "GPUs that are left without a plane"},
    {.key = "planes.verdict", STATEMENT(FacilityResult, planes.verdict), .help = "The same in a sentence"},
    {0},
};

const Metric cooling_metrics[] = {
    {.key = "gpu_max_c",
     MEASURE(FacilityResult, gpu_max_c, UNIT_TEMPERATURE),
     .help = "The hottest junction of the run"},
    {.key = "supply_max_c",
     MEASURE(FacilityResult, totals.supply_max_c, UNIT_TEMPERATURE),
     .help = "The warmest coolant supply; null without CDUs"},
    {.key = "first_throttle_s",
     SECONDS(first_throttle_s),
     .help = "When heat first slowed a GPU; null if it never did"},
    {.key = "ride_through.water_loss_s",
     SECONDS(without_water.least_s),
     .help = "Time left before a GPU throttles, were the facility water lost at the worst moment of the run"},
    {.key = "ride_through.at_s", SECONDS(without_water.at_s), .help = "That moment"},
    {.key = "ride_through.pump_loss_s",
     SECONDS(without_pumps.least_s),
     .help = "The least time left, were all pumps of a loop to stop"},
    {.key = "cdus", MEASURE(FacilityResult, cdus, UNIT_NONE), .help = "CDUs installed"},
    {.key = "spare_cdus", MEASURE(FacilityResult, spare_cdus, UNIT_NONE), .help = "The spares among them"},
    {.key = "heat_rejected_j",
     JOULES(totals.rejected_j),
     .help = "Heat that left the site, the plant's own and all losses included"},
    {.key = "heat_stored_j", JOULES(stored_j), .help = "What GPUs, coolant, water and air gained over the run"},
    {.key = "liquid_share",
     MEASURE(FacilityResult, liquid_share, UNIT_SHARE),
     .help = "Heat through the CDUs, over power.it_energy_j"},
    {.key = "reusable_heat_j",
     JOULES(totals.reusable_j),
     .help = "That part of it for which the facility water returned at cooling.reuse_from or warmer"},
    {.key = "reusable_share",
     MEASURE(FacilityResult, reusable_share, UNIT_SHARE),
     .help = "The same over power.it_energy_j"},
    {0},
};

const Metric hall_metrics[] = {
    {.key = "racks",
     MEASURE(HallResult, racks, UNIT_NONE),
     .help = "The hall's racks. rack_ranges lists the first and the count of each run"},
    {.key = "cdus", MEASURE(HallResult, cdus, UNIT_NONE), .help = "Its CDUs"},
    {.key = "rated_it_w",
     MEASURE(HallResult, it_w, UNIT_POWER),
     .help = "Its racks and fabric with every GPU at its limit"},
    {.key = "mean_w", MEASURE(HallResult, mean_w, UNIT_POWER), .help = "Its part of power.mean_w"},
    {.key = "peak_w", MEASURE(HallResult, peak_w, UNIT_POWER), .help = "Its own peak at the meter"},
    {.key = "gpu_max_c", MEASURE(HallResult, gpu_max_c, UNIT_TEMPERATURE), .help = "Its hottest junction"},
    {.key = "rack_flow_m3_s",
     MEASURE(HallResult, rack_flow_m3_s, UNIT_FLOW),
     .help = "The largest flow that one of its racks asks for"},
    {.key = "rack_drop_pa",
     MEASURE(HallResult, rack_drop_pa, UNIT_PRESSURE),
     .help = "The largest pressure drop through a rack at its flow"},
    {0},
};

/* One of the utility's limits, against the worst waveform and the worst change of load. */
typedef struct {
    const char *name;
    double limit, in_step, in_change;
    Unit unit;
    const LoadChange *change;
} LimitTest;

static Label describe_breach(const LimitTest *test) {
    const bool by_change = test->change && test->in_change > test->in_step;
    return label_format(
        "%s %s against %s, %s", test->name, units_format(fmax(test->in_step, test->in_change), test->unit).text,
        units_format(test->limit, test->unit).text,
        by_change
            ? label_format("in %s at %s", test->change->cause, units_format(test->change->at_s, UNIT_TIME).text).text
            : "within a step");
}

static void judge(FacilityResult *result, const UtilityLimits *limits) {
    const LimitTest tests[] = {{.name = "swing",
                                .limit = limits->swing_w,
                                .in_step = result->swing.range_w,
                                .in_change = result->steps.swing.change_w,
                                .unit = UNIT_POWER,
                                .change = &result->steps.swing},
                               {.name = "ramp",
                                .limit = limits->ramp_w_s,
                                .in_step = result->swing.ramp_w_s,
                                .in_change = result->step_ramp_w_s,
                                .unit = UNIT_POWER_RATE,
                                .change = &result->steps.ramp},
                               {.name = "oscillation",
                                .limit = limits->oscillation_w,
                                .in_step = result->swing.oscillation_w,
                                .unit = UNIT_POWER}};
    Label broken = {.text = {0}};
    for (const LimitTest *test = tests; test < tests + COUNT_OF(tests); test++)
        if (test->limit > 0 && fmax(test->in_step, test->in_change) > test->limit) {
            result->violations++;
            broken = label_format("%s%s%s", broken.text, broken.text[0] ? "; " : "", describe_breach(test).text);
        }
    if (result->swing.beyond_s > 0)
        broken = label_format("%s. The swing within a step is beyond them for %s", broken.text,
                              units_format(result->swing.beyond_s, UNIT_TIME).text);
    if (limits->swing_w + limits->ramp_w_s + limits->oscillation_w > 0)
        result->verdict = broken.text[0]
                              ? label_format("Beyond the utility's limits: %s.", broken.text)
                              : label_format("Within the utility's limits, with every start, stop and checkpoint.");
}

static void write_hall(const Facility *facility, size_t index, cJSON *section) {
    const HallState *hall = &facility->halls[index];
    HallResult result = {.racks = hall->design->racks,
                         .it_w = hall->design->it_w,
                         .mean_w = hall->energy_j / clock_seconds(facility->now),
                         .peak_w = hall->peak_w,
                         .gpu_max_c = hall->gpu_max_c};
    cJSON *ranges = memory_checked(cJSON_CreateArray());
    LIST_EACH (zone, facility->design->zones) {
        if (zone->hall != index)
            continue;
        cJSON_AddItemToArray(ranges, cJSON_CreateDoubleArray((const double[]){zone_site_rack(zone), zone->racks}, 2));
        result.cdus += zone->cdus;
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

bool facility_result_shed_racks(const Facility *facility) {
    return facility->findings[FINDING_SHED].found;
}

bool facility_result_lost_racks(const Facility *facility) {
    return facility->totals.work_drained_racks || facility->findings[FINDING_UNPOWERED].found ||
           facility->findings[FINDING_SHUTDOWN].found || facility->findings[FINDING_AIR].found ||
           facility->findings[FINDING_SHED].found;
}

void facility_result_write(const Facility *facility, cJSON *summary) {
    const Totals *totals = &facility->totals;
    const Finding *throttle = &facility->findings[FINDING_THROTTLE];
    const double store_j = facility->design->power.battery.energy_j;
    FacilityResult result = {
        .totals = *totals,
        .capacity_w = facility->design->power.hall.capacity_w,
        .it_energy_j = totals->racks_j + totals->fabric_j,
        .battery_j = meter_batteries(facility).missing_j + totals->retired_battery_j + store_j - facility->grid.store_j,
        .stored_j = heat_stored_j(&facility->heat) - totals->first_stored_j,
        .gpu_max_c = NAN,
        .first_throttle_s = throttle->found ? throttle->time_s : NAN,
        .swing = site_swing_measure(facility),
        .steps = facility->steps,
        .step_ramp_w_s = facility->steps.ramp.change_w / facility->design->power.limits.ramp_window_s,
        .grid = facility->grid,
        .most_shed = facility->grid.most_shed,
        .lowest_charge = store_j > 0 ? 1 - facility->grid.most_used : NAN,
        .without_water = facility->without_water,
        .without_pumps = facility->without_pumps,
        .planes = switch_power_exposure(facility->design)};
    if (result.steps.swing.cause)
        result.step_cause = label_format("%s", result.steps.swing.cause);
    else
        result.steps.swing.at_s = NAN;
    LIST_EACH (zone, facility->design->zones) {
        result.cdus += zone->cdus;
        result.spare_cdus += zone->spare_cdus;
    }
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
    reliance_write(facility->design, cJSON_AddArrayToObject(summary, "single_points_of_failure"));
}
