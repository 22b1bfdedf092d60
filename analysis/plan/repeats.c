#include "analysis/plan/repeats.h"

#include "analysis/evaluation/stages.h"
#include "analysis/plan/delivery.h"
#include "models/jobs/workloads.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics.h>

enum { FEWEST_RUNS = 3, MOST_RUNS = 8 }; /* two runs may agree by luck */

const Metric repeats_metrics[] = {
    {.key = "margin",
     MEASURE(Repeats, margin, UNIT_SHARE),
     .help = "The widest 95% interval of any phase's goodput, mean_w, within_target or tokens a second, as a share of "
             "the mean; "
             "null for one run"},
    {0},
};

/* Requests arrive by chance, and a job that is pre-empted may take a random time to restart. */
static bool job_has_chance(const World *world, const cJSON *job) {
    return workloads_of_section(job)->has_random_load ||
           (json_number(job, "priority") > 0 && cJSON_IsObject(json_get(world->scenario.operations, "restart")));
}

/* In any phase. */
bool repeats_routes_by_hash(const World *world) {
    LIST_EACH (growth, world->expansion.phases)
        if (text_equal(json_text(growth->fabric, "routing"), "ecmp"))
            return true;
    LIST_EACH (pool, world->cluster->pools)
        if (world->fabrics[pool->index]->wiring.spec.routing == ROUTING_ECMP)
            return true;
    return text_equal(json_text(world->expansion.first, "fabric.routing"), "ecmp");
}

bool repeats_has_chance(const World *world) {
    const cJSON *jobs = world->scenario.jobs;
    if (random_faults_expected(world->random) > 0 || (world->demand.section && source_is_random(world->demand.source)))
        return true;
    for (const cJSON *job = jobs ? jobs->child : NULL; job; job = job->next)
        if (job_has_chance(world, job))
            return true;
    return ((jobs && jobs->child) || world->demand.section) &&
           (world->scenario.stragglers || world->operations->policy == POLICY_EVICT || repeats_routes_by_hash(world));
}

Repeats repeats_create(const World *world) {
    const bool settles = !json_get(world->scenario.root, "runs") && repeats_has_chance(world);
    return (Repeats){.runs = settles ? MOST_RUNS : world->scenario.runs, .settles = settles, .margin = NAN};
}

/* The figures whose means are to be known, run after run. Every run has the same number of them. */
typedef struct {
    LIST(double) values;
    size_t runs;
} Figures;

static void add_run(Figures *figures, const World *world, const PhaseRun *phase_runs) {
    Deliveries deliveries = deliveries_measure(world, phase_runs, figures->runs++);
    LIST_EACH (delivery, deliveries) {
        LIST_PUSH(figures->values, delivery->goodput);
        LIST_PUSH(figures->values, delivery->mean_w);
        LIST_PUSH(figures->values, delivery->within_target);
        LIST_EACH (kind, delivery->kinds)
            LIST_PUSH(figures->values, kind->tokens_per_s);
    }
    deliveries_destroy(&deliveries);
}

/* Figures that are NaN or always 0 do not count. */
static double widest_margin(const Figures *figures) {
    const size_t runs = figures->runs;
    if (runs < 2)
        return NAN;
    const size_t each = figures->values.count / runs;
    const double student = gsl_cdf_tdist_Pinv(0.975, (double)runs - 1);
    double widest = 0;
    for (size_t figure = 0; figure < each; figure++) {
        const double *first = figures->values.items + figure;
        widest = fmax(widest, student * gsl_stats_sd(first, each, runs) / sqrt((double)runs) /
                                  gsl_stats_mean(first, each, runs));
    }
    return widest;
}

static bool is_settled(const Repeats *repeats, const Figures *figures) {
    return figures->runs == repeats->runs ||
           (repeats->settles && figures->runs >= FEWEST_RUNS && widest_margin(figures) <= WANTED_MARGIN);
}

/* While it may yet stop early, it makes only as many runs at a time as keep the workers busy. */
static size_t end_of_batch(const Repeats *repeats, size_t first, uint32_t workers) {
    const size_t end = first + (workers > 1 ? workers : 1);
    return !repeats->settles || end > repeats->runs ? repeats->runs : end;
}

/* Makes the runs up to `end` of every phase, and then of the timeline. Progress counts each world by its GPUs. */
static bool simulate_batch(const PlanInput *input, const PhaseRun *phase_runs, const PhaseRun *timeline, size_t end,
                           RunProgress progress, Error *error) {
    const size_t phases = input->world->expansion.phases.count;
    Stages stages = {.whole = progress};
    double gpus_after = timeline->scenario ? input->world->cluster->gpus : 0;
    for (size_t phase = 0; phase < phases; phase++)
        gpus_after += phase_runs[phase].simulated_gpus;
    for (const PhaseRun *run = phase_runs; run < phase_runs + phases; run++) {
        gpus_after -= run->simulated_gpus;
        if (!phase_run_simulate(input, run, end, stages_next(&stages, run->simulated_gpus, gpus_after), error))
            return false;
    }
    return phase_run_simulate(input, timeline, end, stages_next(&stages, gpus_after, 0), error);
}

bool repeats_simulate(Repeats *repeats, const PlanInput *input, const PhaseRun *phase_runs, const PhaseRun *timeline,
                      RunProgress progress, Error *error) {
    Stages batches = {.whole = progress};
    Figures figures = {0};
    bool good = true;
    while (good && !is_settled(repeats, &figures)) {
        const size_t first = figures.runs, end = end_of_batch(repeats, first, input->workers);
        good = simulate_batch(input, phase_runs, timeline, end,
                              stages_next(&batches, (double)(end - first), (double)(repeats->runs - end)), error);
        while (good && figures.runs < end && !is_settled(repeats, &figures))
            add_run(&figures, input->world, phase_runs);
    }
    if (good) {
        repeats->runs = figures.runs;
        repeats->margin = widest_margin(&figures);
    }
    free(figures.values.items);
    return good;
}
