#include "analysis/plan/repeats.h"

#include "analysis/evaluation/stages.h"
#include "analysis/plan/delivery.h"
#include "models/jobs/workloads.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics.h>

enum { FEWEST_RUNS = 3, MOST_RUNS = 8 }; /* two runs may agree by luck */

/* Building a world and placing its jobs take about as long as simulating it for this time. */
#define SETUP_AS_S (30 * 86400.0)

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

/* The margin that `planned` runs would have, if they varied as those so far do. Figures that are NaN or always 0 do not
 * count. */
static double margin_after(const Figures *figures, size_t planned) {
    const size_t runs = figures->runs;
    if (runs < 2)
        return NAN;
    const size_t each = figures->values.count / runs;
    const double student = gsl_cdf_tdist_Pinv(0.975, (double)planned - 1);
    double widest = 0;
    for (size_t figure = 0; figure < each; figure++) {
        const double *first = figures->values.items + figure;
        widest = fmax(widest, student * gsl_stats_sd(first, each, runs) / sqrt((double)planned) /
                                  gsl_stats_mean(first, each, runs));
    }
    return widest;
}

static bool is_settled(const Repeats *repeats, const Figures *figures) {
    return figures->runs == repeats->runs ||
           (repeats->settles && figures->runs >= FEWEST_RUNS && margin_after(figures, figures->runs) <= WANTED_MARGIN);
}

/* The best guess at all the runs that will be made, of which `begun` are certain. It takes two to tell how they vary.
 */
static size_t likely_runs(const Repeats *repeats, const Figures *figures, size_t begun) {
    const size_t least = figures->runs < 2 ? (FEWEST_RUNS + MOST_RUNS) / 2 : FEWEST_RUNS;
    size_t runs = begun > least ? begun : least;
    while (runs < repeats->runs && margin_after(figures, runs) > WANTED_MARGIN)
        runs++;
    return repeats->settles ? runs : repeats->runs;
}

/* While it may yet stop early, it makes only as many runs at a time as keep the workers busy. */
static size_t end_of_batch(const Repeats *repeats, size_t first, uint32_t workers) {
    const size_t end = first + (workers > 1 ? workers : 1);
    return !repeats->settles || end > repeats->runs ? repeats->runs : end;
}

/* A run's cost goes by its faults and its jobs, and so by its GPU time. */
static double gpu_time_s(const PhaseRun *run) {
    return run->simulated_gpus * (run->window_s + SETUP_AS_S);
}

/* The timeline has each phase's GPUs from that phase's date to the next. */
static double timeline_gpu_time_s(const Expansion *expansion, const PhaseRun *phase_runs, const PhaseRun *timeline) {
    double sum_s = 0, end_s = timeline->window_s;
    for (size_t phase = expansion->phases.count; phase-- > 0;) {
        const double from_s = fmin(end_s, expansion->phases.items[phase].at_s);
        sum_s += phase_runs[phase].simulated_gpus * (end_s - from_s);
        end_s = from_s;
    }
    return sum_s;
}

/* Makes the runs up to `end` of every phase, and then of the timeline. The last phase goes first, because it may be
 * holding a world. */
static bool simulate_batch(const PlanInput *input, PhaseRun *phase_runs, PhaseRun *timeline, size_t end,
                           RunProgress progress, Error *error) {
    const Expansion *expansion = &input->world->expansion;
    const double timeline_s = timeline->scenario ? timeline_gpu_time_s(expansion, phase_runs, timeline) : 0;
    Stages stages = {.whole = progress};
    for (size_t phase = expansion->phases.count; phase-- > 0;) {
        PhaseRun *run = &phase_runs[phase];
        double after_s = timeline_s;
        for (const PhaseRun *earlier = phase_runs; earlier < run; earlier++)
            after_s += gpu_time_s(earlier);
        if (!phase_run_simulate(input, run, end, stages_next(&stages, gpu_time_s(run), after_s), error))
            return false;
    }
    return phase_run_simulate(input, timeline, end, stages_next(&stages, timeline_s, 0), error);
}

bool repeats_simulate(Repeats *repeats, const PlanInput *input, PhaseRun *phase_runs, PhaseRun *timeline,
                      RunProgress progress, Error *error) {
    Stages batches = {.whole = progress};
    Figures figures = {0};
    bool good = true;
    while (good && !is_settled(repeats, &figures)) {
        const size_t first = figures.runs, end = end_of_batch(repeats, first, input->workers);
        good = simulate_batch(
            input, phase_runs, timeline, end,
            stages_next(&batches, (double)(end - first), (double)(likely_runs(repeats, &figures, end) - end)), error);
        while (good && figures.runs < end && !is_settled(repeats, &figures))
            add_run(&figures, input->world, phase_runs);
    }
    if (good) {
        repeats->runs = figures.runs;
        repeats->margin = margin_after(&figures, figures.runs);
    }
    free(figures.values.items);
    return good;
}
