#include "analysis/plan/planner.h"

#include "analysis/plan/delivery.h"
#include "analysis/plan/finance.h"
#include "analysis/plan/handover.h"
#include "analysis/plan/orders.h"
#include "analysis/plan/phase_demand.h"
#include "analysis/plan/phase_levels.h"
#include "analysis/plan/plan_assumptions.h"
#include "analysis/plan/plan_queue.h"
#include "analysis/plan/repeats.h"
#include "analysis/plan/revenue.h"
#include "analysis/plan/verdict.h"
#include "models/queue/queue_period.h"
#include "models/queue/queue_result.h"
#include "sim/input/dates.h"

typedef struct {
    double date_s, racks, gpus, racks_that_fit, tiers, gpu_cap_w, add_racks, add_racks_that_fit, retire_racks,
        retire_racks_that_fit, window_s;
    Label first_limit, advice, lift_key, lift_value, not_simulated, pool, hall, first_limit_in;
} PhaseResult;

typedef struct {
    double added, capital, write_off, energy, upkeep, running, per_useful_gpu_hour, per_million_tokens;
} CostResult;

static const char *const limit_words[] = {"leaf_ports",   "spine_ports", "site_power", "hall_power",  "feed_power",
                                          "busway_power", "cdu_heat",    "cdu_flow",   "air_cooling", "heat_rejection",
                                          "positions",    "floor_load",  "storage",    "none",        NULL};

static const Metric phase_metrics[] = {
    {.key = "date_s", MEASURE(PhaseResult, date_s, UNIT_TIME), .help = "From \"plan\": when the phase begins"},
    {.key = "racks", MEASURE(PhaseResult, racks, UNIT_NONE), .help = "Racks of the site with those that it adds"},
    {.key = "gpus", MEASURE(PhaseResult, gpus, UNIT_NONE), .help = "Their GPUs"},
    {.key = "add_racks",
     MEASURE(PhaseResult, add_racks, UNIT_NONE),
     .help = "Racks that it adds to the site as first built"},
    {.key = "add_racks_that_fit",
     MEASURE(PhaseResult, add_racks_that_fit, UNIT_NONE),
     .help = "How many of those it keeps when the plan is cut back until every phase fits; null if no cut would do"},
    {.key = "retire_racks", MEASURE(PhaseResult, retire_racks, UNIT_NONE), .help = "Racks that it retires"},
    {.key = "retire_racks_that_fit",
     MEASURE(PhaseResult, retire_racks_that_fit, UNIT_NONE),
     .help = "How many it retires when the plan is cut back; null if no cut would do"},
    {.key = "pool", STATEMENT(PhaseResult, pool), .help = "The pool that the added racks join, if it names one"},
    {.key = "hall", STATEMENT(PhaseResult, hall), .help = "The hall that the added racks stand in, if it names one"},
    {.key = "tiers", MEASURE(PhaseResult, tiers, UNIT_NONE), .help = "Layers of switches; the most of any pool"},
    {.key = "first_limit",
     STATEMENT(PhaseResult, first_limit),
     .words = limit_words,
     .help = "What runs out first as racks are added. Beside it, \"fits\" says whether the phase is within every limit "
             "at sustained full load"},
    {.key = "first_limit_in",
     STATEMENT(PhaseResult, first_limit_in),
     .help = "Its hall or pool; empty for the whole site"},
    {.key = "racks_that_fit",
     MEASURE(PhaseResult, racks_that_fit, UNIT_NONE),
     .help = "The most racks that the site could have; null if no limit is near"},
    {.key = "lift.advice",
     STATEMENT(PhaseResult, advice),
     .help = "The smallest change that lifts the first limit: for the phase or, if that fits, for one rack beyond it"},
    {.key = "lift.key", STATEMENT(PhaseResult, lift_key), .help = "Its key"},
    {.key = "lift.value", STATEMENT(PhaseResult, lift_value), .help = "Its value"},
    {.key = "lift.gpu_cap_w",
     MEASURE(PhaseResult, gpu_cap_w, UNIT_POWER),
     .help = "If power is short, the highest cap with which it would be enough"},
    {.key = "not_simulated",
     STATEMENT(PhaseResult, not_simulated),
     .help = "Why the phase has no simulated figures, if it cannot stay powered; otherwise empty"},
    {.key = "window_s", MEASURE(PhaseResult, window_s, UNIT_TIME), .help = "Time for which the phase was simulated"},
    {0},
};

static const Metric cost_metrics[] = {
    {.key = "added", MEASURE(CostResult, added, UNIT_NONE), .help = "Capital that the phase adds"},
    {.key = "capital", MEASURE(CostResult, capital, UNIT_NONE), .help = "Capital up to and including it"},
    {.key = "write_off_per_year", MEASURE(CostResult, write_off, UNIT_NONE), .help = "That capital over its life"},
    {.key = "energy_per_year",
     MEASURE(CostResult, energy, UNIT_NONE),
     .help = "The mean power through a year's weather, at its price"},
    {.key = "upkeep_per_year", MEASURE(CostResult, upkeep, UNIT_NONE), .help = "Staff, replacement parts and support"},
    {.key = "running_per_year", MEASURE(CostResult, running, UNIT_NONE), .help = "Energy and upkeep"},
    {.key = "per_useful_gpu_hour",
     MEASURE(CostResult, per_useful_gpu_hour, UNIT_NONE),
     .help = "Write-off and running cost, over the useful GPU-hours"},
    {.key = "per_million_tokens",
     MEASURE(CostResult, per_million_tokens, UNIT_NONE),
     .help = "The tokens' part of the same, by the GPU time that their jobs hold, over the tokens; null if they are of "
             "several kinds"},
    {0},
};

const SummarySection planner_sections[] = {
    {.path = "phases.NAME", .metrics = phase_metrics},
    {.path = "phases.NAME", .metrics = readiness_metrics},
    {.path = "phases.NAME", .metrics = delivery_metrics},
    {.path = "phases.NAME.trained.NAME", .metrics = token_metrics},
    {.path = "phases.NAME.served.NAME", .metrics = token_metrics},
    {.path = "phases.NAME.halls.NAME", .metrics = hall_bill_metrics},
    {.path = "phases.NAME.limits.NAME", .metrics = limit_metrics},
    {.path = "phases.NAME.materials.NAME", .metrics = item_metrics},
    {.path = "phases.NAME.plant", .metrics = plant_metrics},
    {.path = "phases.NAME.disturbs", .metrics = disturbance_metrics},
    {.path = "phases.NAME.jobs.NAME", .metrics = job_delivery_metrics},
    {.path = "phases.NAME.queue", .metrics = queue_period_metrics},
    {.path = "phases.NAME.queue", .metrics = queue_group_metrics},
    {.path = "phases.NAME.cost", .metrics = cost_metrics},
    {.path = "phases.NAME.revenue", .metrics = revenue_metrics},
    {.path = "phases.NAME.finance", .metrics = phase_finance_metrics},
    {.path = "phases.NAME.sla.NAME", .metrics = sla_terms_metrics},
    {.path = "phases.NAME.sla.NAME", .metrics = sla_metrics},
    {.path = "plan", .metrics = verdict_metrics},
    {.path = "plan", .metrics = repeats_metrics},
    {.path = "cost", .metrics = cost_metrics},
    {.path = "finance", .metrics = finance_metrics},
    {0},
};

struct Planner {
    PlanInput input;
    size_t count; /* of phases */
    SiteClimate climate;
    Fitting *fittings;
    PhaseRun *phase_runs;
    PlanQueue queue;
    Cutting cutting;
    Repeats repeats;
    Admissions admissions;
};

Planner *planner_create(Document *document, World *world) {
    const size_t count = world->expansion.phases.count;
    const Bill nothing = bill_empty();
    Planner *planner = NEW(Planner, 1);
    *planner = (Planner){.input = {.document = document, .world = world, .options = world->options},
                         .count = count,
                         .fittings = NEW(Fitting, count),
                         .phase_runs = NEW(PhaseRun, count),
                         .repeats = repeats_create(world)};
    planner->input.options.idle = false;
    if (world->own_samples) /* so that a phase which is built several times searches for its layouts once */
        planner->input.options.samples = world->own_samples;
    phase_demand_extend(document, world);
    bool good = revenue_check_names(document, world) && climate_choose(document, world, &planner->climate);
    for (size_t phase = 0; good && phase < count; phase++)
        good = fitting_find(document, world, phase, phase ? &planner->fittings[phase - 1].bill : &nothing,
                            &planner->fittings[phase]);
    if (!good || !plan_queue_create(&planner->input, planner->fittings[count - 1].gpus, &planner->queue)) {
        planner_destroy(planner);
        return NULL;
    }
    planner->cutting = cutting_find(document, world, planner->fittings);
    return planner;
}

void planner_destroy(Planner *planner) {
    if (!planner)
        return;
    for (size_t phase = 0; phase < planner->count; phase++) {
        bill_destroy(&planner->fittings[phase].bill);
        phase_run_destroy(&planner->phase_runs[phase]);
    }
    plan_queue_destroy(&planner->queue);
    climate_destroy(&planner->climate);
    free(planner->fittings);
    free(planner->phase_runs);
    free(planner->cutting.phases);
    free(planner->admissions.items);
    free(planner);
}

size_t planner_runs(const Planner *planner) {
    return planner->repeats.runs;
}

void planner_run_once(Planner *planner) {
    planner->repeats.runs = 1;
    planner->repeats.settles = false;
}

RunOutcome planner_simulate(Planner *planner, uint32_t workers, RunProgress progress, Error *error) {
    planner->input.workers = workers;
    const Handover handover = {.input = &planner->input,
                               .climate = &planner->climate,
                               .most_runs = planner->repeats.runs,
                               .progress = progress,
                               .error = error};
    RunOutcome outcome = handover_prepare_phases(&handover, planner->fittings, planner->phase_runs);
    if (outcome == RUN_DONE)
        outcome = admissions_simulate(&planner->input, progress, &planner->admissions, error);
    if (outcome != RUN_DONE)
        return outcome;
    if (!plan_queue_prepare(&planner->queue, &planner->input, planner->phase_runs, planner->repeats.runs))
        return RUN_REFUSED;
    return repeats_simulate(&planner->repeats, &planner->input, planner->phase_runs, &planner->queue.timeline, progress,
                            error)
               ? RUN_DONE
               : RUN_FAILED;
}

/* Racks that have been retired stay in the capital, and cost nothing more. */
static CostResult cost_of(const Costs *costs, const Fitting *fitting, const Delivery *delivery) {
    const Bill *bill = &fitting->bill;
    CostResult cost = {.capital = bill_capital(bill), .energy = delivery->mean_w * YEAR_S * costs_per_j(costs)};
    for (Item item = 0; item < ITEMS; item++) {
        const double in_service = item == ITEM_RACKS ? bill->worth[item] : bill->capital[item];
        cost.added += bill->cost[item];
        cost.write_off += in_service * costs_write_off(costs, item);
        cost.upkeep += in_service * costs_upkeep(costs, item);
    }
    cost.running = cost.energy + cost.upkeep;
    cost.per_useful_gpu_hour = (cost.write_off + cost.running) / (delivery->goodput * fitting->gpus * YEAR_S / 3600);
    cost.per_million_tokens = delivery_cost_per_million(delivery, cost.write_off + cost.running);
    return cost;
}

static Label text_or_empty(const char *text) {
    return label_format("%s", text ? text : "");
}

static PhaseResult phase_result(const Planner *planner, size_t phase) {
    const Fitting *fitting = &planner->fittings[phase];
    const PhaseRun *run = &planner->phase_runs[phase];
    const Growth *growth = &planner->input.world->expansion.phases.items[phase];
    const CutPhase *cut = planner->cutting.phases;
    const bool lifts = fitting->first_limit != LIMITS && fitting->lifted.value;
    return (PhaseResult){.date_s = growth->at_s,
                         .racks = fitting->racks,
                         .gpus = fitting->gpus,
                         .racks_that_fit = fitting->racks_that_fit,
                         .tiers = fitting->bill.tiers,
                         .gpu_cap_w = fitting->limits.gpu_cap_w,
                         .add_racks = growth->add_racks,
                         .add_racks_that_fit = cut ? (double)cut[phase].add_racks : NAN,
                         .retire_racks = growth->retire_racks,
                         .retire_racks_that_fit = cut ? (double)cut[phase].retire_racks : NAN,
                         .window_s = *run->not_simulated.text ? 0 : run->window_s,
                         .first_limit = label_format(
                             "%s", fitting->first_limit == LIMITS ? "none" : limit_infos[fitting->first_limit].key),
                         .advice = fitting_advice(fitting),
                         .lift_key = text_or_empty(lifts ? fitting->lifted.key : NULL),
                         .lift_value = text_or_empty(lifts ? fitting->lifted.value : NULL),
                         .not_simulated = run->not_simulated,
                         .pool = text_or_empty(growth->pool_name),
                         .hall = text_or_empty(growth->hall_name),
                         .first_limit_in = text_or_empty(fitting->lifted.where)};
}

static CostResult write_phase(const Planner *planner, size_t phase, const Delivery *delivery, cJSON *section) {
    const World *world = planner->input.world;
    const Fitting *fitting = &planner->fittings[phase];
    const PhaseResult result = phase_result(planner, phase);
    const CostResult cost = cost_of(&world->costs, fitting, delivery);
    if (world->scenario.start)
        cJSON_AddStringToObject(section, "date", dates_format(world->scenario.start_time + (time_t)result.date_s).text);
    cJSON_AddBoolToObject(section, "fits", limits_worst(&fitting->limits) == LIMITS);
    orders_write(world, orders_readiness(world, planner->fittings, phase), section);
    metric_write(phase_metrics, &result, section);
    delivery_write(delivery, cost.write_off + cost.running, section);
    metric_write(cost_metrics, &cost, json_section(section, "cost"));
    limits_write(&fitting->limits, section);
    bill_write(&fitting->bill, world, result.date_s, section);
    return cost;
}

cJSON *planner_assumptions(const Planner *planner) {
    const size_t last = planner->count - 1;
    cJSON *simulated = phase_run_assumptions(&planner->input, last, &planner->climate, &planner->fittings[last]);
    cJSON *list = plan_assumptions_list(planner->input.world, &planner->climate, planner->fittings, simulated);
    cJSON_Delete(simulated);
    return list;
}

cJSON *planner_summary(const Planner *planner, size_t run) {
    const World *world = planner->input.world;
    cJSON *summary = summary_begin(world);
    Deliveries deliveries = deliveries_measure(world, planner->phase_runs, run);
    CostResult last = {0};
    cJSON_AddNumberToObject(summary, "runs", 1);
    for (size_t phase = 0; phase < planner->count; phase++) {
        cJSON *section = json_section(json_section(summary, "phases"), world->expansion.phases.items[phase].name);
        last = write_phase(planner, phase, &deliveries.items[phase], section);
        plan_queue_write(&planner->queue, world, phase, &planner->phase_runs[phase], run, section);
    }
    deliveries_destroy(&deliveries);
    for (size_t phase = 0; phase < planner->count; phase++) {
        cJSON *section = json_get(json_get(summary, "phases"), world->expansion.phases.items[phase].name);
        phase_levels_write(world, &planner->phase_runs[phase], run, section);
        revenue_write(&planner->input, &planner->phase_runs[phase], run, section);
    }
    phase_levels_write(world, &planner->phase_runs[planner->count - 1], run, summary);
    verdict_write(world, planner->fittings, &planner->cutting, &planner->climate, json_section(summary, "plan"));
    metric_write(repeats_metrics, &planner->repeats, json_section(summary, "plan"));
    metric_write(cost_metrics, &last, json_section(summary, "cost"));
    finance_write(world, planner->fittings, &planner->admissions, summary);
    cJSON_AddItemToObject(summary, "assumptions",
                          plan_assumptions_list(world, &planner->climate, planner->fittings,
                                                planner->phase_runs[planner->count - 1].assumptions));
    return summary;
}

void planner_restate(const Planner *planner, cJSON *summary) {
    phase_levels_pool(planner->input.world, planner->phase_runs, planner->repeats.runs, summary);
    finance_write(planner->input.world, planner->fittings, &planner->admissions, summary);
}
