#include "analysis/plan/planner.h"

#include "analysis/plan/phase_run.h"
#include "analysis/plan/verdict.h"
#include "models/world/assumptions.h"
#include "sim/dates.h"

typedef struct {
    double date_s, racks, gpus, racks_that_fit, tiers, gpu_cap_w;
    Label first_limit, advice, lift_key, lift_value, not_simulated;
    double window_s, tokens_per_s, goodput, scaling_efficiency, mean_w, pue, tokens_per_j;
    double add_racks, add_racks_that_fit, within_target, peak_load;
    Label pool, hall, first_limit_in;
} PhaseResult;

typedef struct {
    double gpus, tokens_per_s, step_time_s, mfu, goodput, interruptions_per_day, scaling_efficiency;
    double within_target, peak_load, ttft_s, itl_s;
} PhaseJobResult;

typedef struct {
    double added, capital, write_off, energy, upkeep, running, per_useful_gpu_hour, per_million_tokens;
} CostResult;

static const char *const limit_words[] = {"leaf_ports",   "spine_ports", "site_power", "hall_power",  "feed_power",
                                          "busway_power", "cdu_heat",    "cdu_flow",   "air_cooling", "heat_rejection",
                                          "positions",    "floor_load",  "storage",    "none",        NULL};

static const Metric phase_metrics[] = {
    {"date_s", MEASURE(PhaseResult, date_s, UNIT_TIME), .help = "From \"plan\": when the phase begins"},
    {"racks", MEASURE(PhaseResult, racks, UNIT_NONE), .help = "Racks of the site with those that it adds"},
    {"gpus", MEASURE(PhaseResult, gpus, UNIT_NONE), .help = "Their GPUs"},
    {"add_racks", MEASURE(PhaseResult, add_racks, UNIT_NONE), .help = "Racks that it adds to the site as first built"},
    {"add_racks_that_fit", MEASURE(PhaseResult, add_racks_that_fit, UNIT_NONE),
     .help = "How many of those it keeps when the plan is cut back until every phase fits; null if no cut would do"},
    {"pool", STATEMENT(PhaseResult, pool), .help = "The pool that they join, if it names one"},
    {"hall", STATEMENT(PhaseResult, hall), .help = "The hall that they stand in, likewise"},
    {"tiers", MEASURE(PhaseResult, tiers, UNIT_NONE), .help = "Layers of switches; the most of any pool"},
    {"first_limit", STATEMENT(PhaseResult, first_limit), .words = limit_words,
     .help = "What runs out first as racks are added. Beside it, \"fits\" says whether the phase is within every limit "
             "at sustained full load"},
    {"first_limit_in", STATEMENT(PhaseResult, first_limit_in), .help = "Its hall or pool; empty for the whole site"},
    {"racks_that_fit", MEASURE(PhaseResult, racks_that_fit, UNIT_NONE),
     .help = "The most racks that the site could have; null if no limit is near"},
    {"lift.advice", STATEMENT(PhaseResult, advice),
     .help = "The smallest change that lifts the first limit: for the phase or, if that fits, for one rack beyond it"},
    {"lift.key", STATEMENT(PhaseResult, lift_key), .help = "Its key"},
    {"lift.value", STATEMENT(PhaseResult, lift_value), .help = "Its value"},
    {"lift.gpu_cap_w", MEASURE(PhaseResult, gpu_cap_w, UNIT_POWER),
     .help = "If power is short, the highest cap with which it would be enough"},
    {"not_simulated", STATEMENT(PhaseResult, not_simulated),
     .help = "Why the phase has no simulated figures, if it cannot stay powered; otherwise empty"},
    {"window_s", MEASURE(PhaseResult, window_s, UNIT_TIME), .help = "Time for which the phase was simulated"},
    {"tokens_per_s", MEASURE(PhaseResult, tokens_per_s, UNIT_NONE), .help = "Of all its jobs, after every loss"},
    {"goodput", MEASURE(PhaseResult, goodput, UNIT_SHARE),
     .help = "Useful work as a share of the installed GPU time, spares included"},
    {"scaling_efficiency", MEASURE(PhaseResult, scaling_efficiency, UNIT_SHARE),
     .help = "That of its jobs, weighted by their GPUs"},
    {"within_target", MEASURE(PhaseResult, within_target, UNIT_SHARE),
     .help = "Requests served within target by the inference job that does worst; null without one"},
    {"peak_load", MEASURE(PhaseResult, peak_load, UNIT_SHARE),
     .help = "Peak demand over capacity, of the busiest inference job"},
    {"mean_w", MEASURE(PhaseResult, mean_w, UNIT_POWER), .help = "Mean power at the meter"},
    {"pue", MEASURE(PhaseResult, pue, UNIT_NONE), .help = "Energy over that of the IT load"},
    {"tokens_per_j", MEASURE(PhaseResult, tokens_per_j, UNIT_NONE), .help = "Tokens for each joule at the meter"},
    {0},
};

static const Metric phase_job_metrics[] = {
    {"gpus", MEASURE(PhaseJobResult, gpus, UNIT_NONE),
     .help = "A job's mean size in the phase; null if it cannot run there, and \"left_out\" says why"},
    {"tokens_per_s", MEASURE(PhaseJobResult, tokens_per_s, UNIT_NONE), .help = "Its throughput, after every loss"},
    {"step_time_s", MEASURE(PhaseJobResult, step_time_s, UNIT_TIME), .help = "Its mean step"},
    {"mfu", MEASURE(PhaseJobResult, mfu, UNIT_SHARE), .help = "Its model FLOP utilisation"},
    {"goodput", MEASURE(PhaseJobResult, goodput, UNIT_SHARE), .help = "Its credited share of the time"},
    {"interruptions_per_day", MEASURE(PhaseJobResult, interruptions_per_day, UNIT_NONE),
     .help = "How often a fault stops it"},
    {"scaling_efficiency", MEASURE(PhaseJobResult, scaling_efficiency, UNIT_SHARE),
     .help = "Its throughput for each GPU, over that in the first phase in which it runs"},
    {"within_target", MEASURE(PhaseJobResult, within_target, UNIT_SHARE),
     .help = "Of an inference job, and otherwise null: the requests served within its target"},
    {"peak_load", MEASURE(PhaseJobResult, peak_load, UNIT_SHARE), .help = "Its peak demand over its capacity"},
    {"ttft_s.p99", MEASURE(PhaseJobResult, ttft_s, UNIT_TIME), .help = "Its time to the first token"},
    {"itl_s.p99", MEASURE(PhaseJobResult, itl_s, UNIT_TIME), .help = "Its time between tokens"},
    {0},
};

static const Metric cost_metrics[] = {
    {"added", MEASURE(CostResult, added, UNIT_NONE), .help = "Capital that the phase adds"},
    {"capital", MEASURE(CostResult, capital, UNIT_NONE), .help = "Capital up to and including it"},
    {"write_off_per_year", MEASURE(CostResult, write_off, UNIT_NONE), .help = "That capital over its life"},
    {"energy_per_year", MEASURE(CostResult, energy, UNIT_NONE), .help = "The simulated mean power at its price"},
    {"upkeep_per_year", MEASURE(CostResult, upkeep, UNIT_NONE), .help = "Staff, spares and support"},
    {"running_per_year", MEASURE(CostResult, running, UNIT_NONE), .help = "Energy and upkeep"},
    {"per_useful_gpu_hour", MEASURE(CostResult, per_useful_gpu_hour, UNIT_NONE),
     .help = "Write-off and running cost, over the useful GPU-hours"},
    {"per_million_tokens", MEASURE(CostResult, per_million_tokens, UNIT_NONE), .help = "The same over the tokens"},
    {0},
};

const SummarySection planner_sections[] = {
    {"phases.NAME", phase_metrics},
    {"phases.NAME.halls.NAME", hall_bill_metrics},
    {"phases.NAME.limits.NAME", limit_metrics},
    {"phases.NAME.materials.NAME", item_metrics},
    {"phases.NAME.plant", plant_metrics},
    {"phases.NAME.disturbs", disturbance_metrics},
    {"phases.NAME.jobs.NAME", phase_job_metrics},
    {"phases.NAME.cost", cost_metrics},
    {"plan", verdict_metrics},
    {"cost", cost_metrics},
    {0},
};

struct Planner {
    const World *world;
    size_t count;
    Fitting *fittings;
    PhaseRun *runs;
    Cutting cutting;
};

Planner *planner_create(Document *document, const World *world) {
    const size_t count = world->expansion.phases.count;
    const Bill nothing = bill_empty();
    Planner *planner =
        memory_copy(&(Planner){world, count, NEW(Fitting, count), NEW(PhaseRun, count)}, 1, sizeof(Planner));
    for (size_t phase = 0; phase < count; phase++)
        if (!fitting_find(document, world, phase, phase ? &planner->fittings[phase - 1].bill : &nothing,
                          &planner->fittings[phase])) {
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
        phase_run_destroy(&planner->runs[phase]);
    }
    free(planner->fittings);
    free(planner->runs);
    free(planner->cutting.add_racks);
    free(planner);
}

typedef struct {
    StudyProgress whole;
    double done, share;
} Portion;

static bool report_portion(void *listener, double share_done) {
    const Portion *portion = listener;
    return !portion->whole.report ||
           portion->whole.report(portion->whole.listener, portion->done + portion->share * share_done);
}

/* The last goes first, because only there is a mistake in a job an error. */
StudyOutcome planner_simulate(Planner *planner, const Study *study, StudyProgress progress, Error *error) {
    Portion portion = {progress};
    double gpus = 0;
    for (size_t phase = 0; phase < planner->count; phase++)
        gpus += planner->fittings[phase].gpus;
    StudyOutcome outcome = STUDY_DONE;
    for (size_t phase = planner->count; outcome == STUDY_DONE && phase-- > 0;) {
        portion.share = planner->fittings[phase].gpus / gpus;
        if (portion.share > 0)
            outcome = phase_run_simulate(study, phase, &planner->fittings[phase],
                                         (StudyProgress){report_portion, &portion}, &planner->runs[phase], error);
        portion.done += portion.share;
    }
    return outcome;
}

static PhaseJobResult job_in(const Planner *planner, size_t phase, size_t run, const char *name) {
    static const char *const keys[] = {"mean_gpus",     "tokens_per_s",  "step_time_s", "mfu",        "goodput",
                                       "interruptions", "within_target", "peak_load",   "ttft_s.p99", "itl_s.p99"};
    const PhaseRun *simulated = &planner->runs[phase];
    double values[COUNT_OF(keys)];
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        values[i] = samples_value(&simulated->samples, run, label_format("jobs.%s.%s", name, keys[i]).text);
    return (PhaseJobResult){
        values[0], values[1], values[2], values[3], values[4], values[5] * 86400 / simulated->window_s,
        NAN,       values[6], values[7], values[8], values[9]};
}

static void write_jobs(const Planner *planner, size_t phase, size_t run, PhaseResult *result, cJSON *section) {
    const cJSON *jobs = planner->world->scenario.jobs;
    double gpus = 0, scaled_gpus = 0;
    for (const cJSON *job = jobs ? jobs->child : NULL; job; job = job->next) {
        PhaseJobResult own = job_in(planner, phase, run, job->string), first = own;
        for (size_t earlier = phase; earlier-- > 0;) {
            const PhaseJobResult then = job_in(planner, earlier, run, job->string);
            first = then.tokens_per_s > 0 ? then : first;
        }
        const bool serves = !isnan(own.within_target); /* then its demand sets its tokens */
        own.scaling_efficiency = serves ? NAN : own.tokens_per_s / own.gpus / (first.tokens_per_s / first.gpus);
        metric_write(phase_job_metrics, &own, json_section(section, job->string));
        if (json_get(planner->runs[phase].left_out, job->string))
            cJSON_AddStringToObject(json_get(section, job->string), "left_out",
                                    json_get(planner->runs[phase].left_out, job->string)->valuestring);
        result->within_target = fmin(result->within_target, own.within_target);
        result->peak_load = fmax(result->peak_load, own.peak_load);
        if (!(own.tokens_per_s > 0))
            continue;
        result->tokens_per_s += own.tokens_per_s;
        gpus += serves ? 0 : own.gpus;
        scaled_gpus += serves ? 0 : own.gpus * own.scaling_efficiency;
    }
    result->scaling_efficiency = gpus > 0 ? scaled_gpus / gpus : NAN;
}

static CostResult cost_of(const Costs *costs, const Bill *bill, const PhaseResult *phase) {
    CostResult cost = {.energy = phase->mean_w * YEAR_S * costs_per_j(costs)};
    for (Item item = 0; item < ITEMS; item++) {
        cost.added += bill->cost[item];
        cost.capital += bill->capital[item];
        cost.write_off += bill->capital[item] * costs_write_off(costs, item);
        cost.upkeep += bill->capital[item] * costs_upkeep(costs, item);
    }
    cost.running = cost.energy + cost.upkeep;
    cost.per_useful_gpu_hour = (cost.write_off + cost.running) / (phase->goodput * phase->gpus * YEAR_S / 3600);
    cost.per_million_tokens = (cost.write_off + cost.running) / (phase->tokens_per_s * YEAR_S / 1e6);
    return cost;
}

static Label text_or_empty(const char *text) {
    return label_format("%s", text ? text : "");
}

static CostResult write_phase(const Planner *planner, size_t phase, size_t run, cJSON *section) {
    const World *world = planner->world;
    const Fitting *fitting = &planner->fittings[phase];
    const Samples *samples = &planner->runs[phase].samples;
    const Growth *growth = &world->expansion.phases.items[phase];
    const double date_s = growth->at_s;
    const bool lifts = fitting->first_limit != LIMITS && fitting->lifted.value,
               simulated = !*planner->runs[phase].not_simulated.text;
    PhaseResult result = {
        date_s,
        fitting->racks,
        fitting->gpus,
        fitting->racks_that_fit,
        fitting->bill.tiers,
        fitting->limits.gpu_cap_w,
        label_format("%s", fitting->first_limit == LIMITS ? "none" : limit_infos[fitting->first_limit].key),
        fitting_advice(fitting),
        text_or_empty(lifts ? fitting->lifted.key : NULL),
        text_or_empty(lifts ? fitting->lifted.value : NULL),
        planner->runs[phase].not_simulated,
        simulated ? planner->runs[phase].window_s : 0,
        simulated ? 0 : NAN,
        .goodput = samples_value(samples, run, "cluster.goodput"),
        .mean_w = samples_value(samples, run, "power.mean_w"),
        .pue = samples_value(samples, run, "power.pue"),
        .add_racks = growth->add_racks,
        .add_racks_that_fit = planner->cutting.add_racks ? (double)planner->cutting.add_racks[phase] : NAN,
        .within_target = NAN,
        .peak_load = NAN,
        .pool = text_or_empty(growth->pool_name),
        .hall = text_or_empty(growth->hall_name),
        .first_limit_in = text_or_empty(fitting->lifted.where)};
    cJSON *jobs = memory_checked(cJSON_CreateObject());
    write_jobs(planner, phase, run, &result, jobs);
    result.tokens_per_j = result.tokens_per_s / result.mean_w;
    if (world->scenario.start)
        cJSON_AddStringToObject(section, "date", dates_format(world->scenario.start_time + (time_t)date_s).text);
    cJSON_AddBoolToObject(section, "fits", limits_worst(&fitting->limits) == LIMITS);
    metric_write(phase_metrics, &result, section);
    cJSON_AddItemToObject(section, "jobs", jobs);
    const CostResult cost = cost_of(&world->costs, &fitting->bill, &result);
    metric_write(cost_metrics, &cost, json_section(section, "cost"));
    limits_write(&fitting->limits, section);
    bill_write(&fitting->bill, world, date_s, section);
    return cost;
}

static void add_figure(cJSON *list, const CatalogEntry *platform, const char *key) {
    const Figure *figure = catalog_figure(platform, key);
    const Label path = label_format("catalog.%s", platform->name);
    for (const cJSON *item = list->child; item; item = item->next)
        if (text_equal(json_text(item, "key"), label_format("%s.%s", path.text, key).text))
            return;
    if (figure && figure->status == STATUS_ASSUMED)
        assumptions_add_one(list, path.text, key, json_display(figure->value).text, figure->source);
}

static cJSON *list_assumptions(const World *world, const cJSON *simulated) {
    cJSON *list = memory_checked(cJSON_CreateArray());
    LIST_EACH (pool, world->cluster->pools) {
        if (isnan(world->costs.quotes[ITEM_RACKS].price))
            add_figure(list, pool->platform_entry, "price");
        add_figure(list, pool->platform_entry, "rack_weight");
        if (world->fabrics[pool->index]->wiring.spec.storage.gpu_bytes == 0)
            assumptions_add_one(list,
                                json_get(pool->section, "fabric")
                                    ? label_format("cluster.pools.%s.fabric.storage", pool->name).text
                                    : "fabric.storage",
                                "per_gpu", USUAL_STORAGE, "The space that is needed for each GPU");
    }
    for (Item item = 0; item < ITEMS; item++)
        assumptions_add_defaults(list, label_format("costs.%s", costs_params[item].key).text,
                                 world->costs.sections[item], costs_params[item].children);
    assumptions_add_defaults(list, "costs", world->scenario.costs, costs_params);
    for (const cJSON *item = simulated ? simulated->child : NULL; item; item = item->next)
        cJSON_AddItemToArray(list, cJSON_Duplicate(item, true));
    return list;
}

cJSON *planner_assumptions(const Planner *planner, const Study *study) {
    cJSON *simulated = phase_run_assumptions(study, planner->count - 1),
          *list = list_assumptions(planner->world, simulated);
    cJSON_Delete(simulated);
    return list;
}

cJSON *planner_summary(const Planner *planner, size_t run) {
    cJSON *summary = summary_begin(planner->world);
    CostResult last = {0};
    cJSON_AddNumberToObject(summary, "runs", 1);
    for (size_t phase = 0; phase < planner->count; phase++)
        last = write_phase(
            planner, phase, run,
            json_section(json_section(summary, "phases"), planner->world->expansion.phases.items[phase].name));
    verdict_write(planner->world, planner->fittings, &planner->cutting, json_section(summary, "plan"));
    metric_write(cost_metrics, &last, json_section(summary, "cost"));
    cJSON_AddItemToObject(summary, "assumptions",
                          list_assumptions(planner->world, planner->runs[planner->count - 1].assumptions));
    return summary;
}
