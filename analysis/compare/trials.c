#include "analysis/compare/trials.h"

#include "analysis/compare/joint_work.h"
#include "analysis/evaluation/tasks.h"
#include "analysis/uncertainty/reruns.h"
#include "analysis/variants/columns.h"
#include "analysis/variants/variant.h"
#include "models/jobs/choice.h"
#include "models/jobs/workloads.h"

#include <gsl/gsl_statistics.h>

enum { USUAL_SEEDS = 4, RUNS_FOR_A_SEED = 3, SEEDS_AFTER_DRAWS = 8 };

typedef struct {
    FigureTrial *trial;
    size_t design, seed;
} Rerun;

typedef struct {
    TrialRig *rig;
    LIST(Rerun) tasks;
} Batch;

static double answer_in(const TrialRig *rig, const cJSON *summary) {
    return text_equal(rig->path, JOINT_WORK) ? joint_work_in(rig->designs, summary) : json_number(summary, rig->path);
}

/* Adds what keeps the layouts that were chosen for the design's training jobs. A site that grows chooses for each
 * phase, and a service is sized to just hold its target, so those are chosen again. */
static Overrides keep_layouts(Arena *arena, Overrides overrides, const Study *design) {
    const cJSON *jobs = design->request.plans || design->world->phasing ? NULL : design->world->scenario.jobs, *job;
    cJSON_ArrayForEach (job, jobs) {
        cJSON *pinned = workloads_of_section(job)->sells_tokens ? NULL : choice_pin(json_get(job, "layout"));
        if (!pinned)
            continue;
        const char *record = arena_adopt(arena, memory_checked(cJSON_PrintUnformatted(pinned)));
        overrides = overrides_with(
            arena, overrides, override_written("compare", arena_format(arena, "jobs.%s.layout", job->string), record));
        cJSON_Delete(pinned);
    }
    return overrides;
}

/* Searches for layouts only if those that the design chose no longer work. */
static cJSON *rerun(Arena *arena, const Study *design, StudyRequest request, RunProgress progress) {
    Label why_not;
    StudyRequest kept = request;
    kept.overrides = keep_layouts(arena, request.overrides, design);
    cJSON *summary = reruns_summary(kept, progress, &why_not);
    const bool tries_again = !summary && *why_not.text && kept.overrides.count > request.overrides.count;
    return tries_again ? reruns_summary(request, progress, &why_not) : summary;
}

static void run_task(void *context, size_t number, RunProgress progress) {
    const Batch *batch = context;
    const Rerun *task = &batch->tasks.items[number];
    const Study *design = &batch->rig->designs[task->design];
    Arena arena = {0};
    StudyRequest request = design->request;
    request.overrides = reruns_overrides(&arena, design);
    if (task->trial->unknown)
        request.overrides =
            unknown_set(&arena, request.overrides, task->trial->unknown, task->design, task->trial->level);
    request = reruns_request(&arena, request, replicates_seed(design->world->scenario.seed, task->seed));
    request.options.samples = design->request.options.samples;
    cJSON *summary = rerun(&arena, design, request, progress);
    task->trial->values[task->design][task->seed] = summary ? answer_in(batch->rig, summary) : NAN;
    cJSON_Delete(summary);
    arena_clear(&arena);
}

static void add_tasks(Batch *batch, FigureTrial *trial) {
    for (; trial->seeds < trial->wanted; trial->seeds++)
        for (size_t design = 0; design < MOST_DESIGNS; design++) {
            trial->values[design][trial->seeds] = batch->rig->usual.values[design][trial->seeds];
            if (!trial->unknown || unknown_is_in(trial->unknown, design))
                LIST_PUSH(batch->tasks, (Rerun){.trial = trial, .design = design, .seed = trial->seeds});
        }
}

void trials_run(TrialRig *rig, FigureTrials trials) {
    Batch batch = {.rig = rig};
    LIST_EACH (trial, trials)
        add_tasks(&batch, trial);
    if (!batch.tasks.count)
        return;
    const Tasks reruns = {
        .count = batch.tasks.count, .workers = rig->designs->request.workers, .work = run_task, .context = &batch};
    /* How many batches will follow is not known, so progress allows for as many runs again. */
    rig->gave_up = rig->gave_up || !tasks_run(reruns, stages_next(&rig->stages, 1, 1));
    free(batch.tasks.items);
}

static size_t count_seeds(const Study *designs) {
    const size_t runs = designs->samples.runs.count;
    if (!study_has_chance(&designs[0]) && !study_has_chance(&designs[1]))
        return 1;
    const double wanted =
        designs->request.sampler ? SEEDS_AFTER_DRAWS : fmax(USUAL_SEEDS, floor((double)runs / RUNS_FOR_A_SEED));
    return (size_t)fmin(fmin(wanted, MOST_TRIAL_SEEDS), (double)runs);
}

TrialRig trials_prepare(const Study *designs, const char *path, double sign, RunProgress progress) {
    TrialRig rig = {
        .designs = designs, .path = path, .sign = sign, .seeds = count_seeds(designs), .stages = {.whole = progress}};
    rig.usual.wanted = rig.seeds;
    /* Draws are not of the usual figures, and the runs of a plan are not each a plan of its own. */
    if (!designs->request.sampler && !designs->request.plans)
        for (; rig.usual.seeds < rig.seeds; rig.usual.seeds++)
            for (size_t design = 0; design < MOST_DESIGNS; design++)
                rig.usual.values[design][rig.usual.seeds] =
                    samples_value(&designs[design].samples, rig.usual.seeds, path);
    trials_run(&rig, (FigureTrials){.items = &rig.usual, .count = 1});
    return rig;
}

static double lead_of(const TrialRig *rig, const FigureTrial *trial, size_t seed) {
    return rig->sign * (trial->values[1][seed] - trial->values[0][seed]);
}

static TrialMean mean_of(const double *values, size_t count) {
    return (TrialMean){.mean = gsl_stats_mean(values, 1, count), .ci95 = spread_half_interval(values, count)};
}

TrialMean trials_usual_lead(const TrialRig *rig) {
    double leads[MOST_TRIAL_SEEDS] = {0};
    for (size_t seed = 0; seed < rig->seeds; seed++)
        leads[seed] = lead_of(rig, &rig->usual, seed);
    return mean_of(leads, rig->seeds);
}

TrialMean trials_effect(const TrialRig *rig, const FigureTrial *trial) {
    double effects[MOST_TRIAL_SEEDS] = {0};
    for (size_t seed = 0; seed < trial->seeds; seed++)
        effects[seed] = column_beyond_rounding(lead_of(rig, trial, seed) - lead_of(rig, &rig->usual, seed),
                                               rig->usual.values[0][seed]);
    return mean_of(effects, trial->seeds);
}
