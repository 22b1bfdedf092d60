#include "analysis/evaluation/replicates.h"

#include "analysis/evaluation/tasks.h"
#include "models/workload/serving/sample_store.h"
#include "models/world/summary.h"

#include <stdatomic.h>

#define SEED_BITS 53 /* that a JSON number holds */

struct Replicates {
    const Samples *samples;
    RunBatch batch;
    cJSON *own_scenario;    /* the batch's, if it was copied here */
    SampleStore *own_store; /* of services, for all runs; NULL if the options give one */
    TaskBoard *board;       /* only for a caller that makes run 0 itself */
    atomic_bool any_finished, failed;
    Error error; /* written by the thread that sets `failed` */
};

uint64_t replicates_seed(uint64_t seed, size_t run) {
    return run ? hash_mix(hash_mix(seed, 0), run) >> (64 - SEED_BITS) : seed;
}

static double share_simulated(const World *world) {
    return (double)queue_now(world->queue) / (double)world->duration;
}

bool replicates_report(Replicates *replicates, const World *world, RunProgress progress) {
    return task_board_report_first(replicates->board, share_simulated(world), progress) && !replicates->failed;
}

bool replicates_any_finished(const Replicates *replicates) {
    return replicates->any_finished;
}

static void fail(Replicates *replicates, size_t run, const char *reason) {
    if (!atomic_exchange(&replicates->failed, true))
        error_set(&replicates->error, "run %zu, with seed %s, failed: %s", run,
                  json_digits((double)replicates_seed(replicates->batch.seed, run)).text, reason);
}

/* A run that is being made. */
typedef struct {
    Replicates *replicates;
    RunProgress progress;
    size_t run;
    IncidentLog *incidents; /* NULL unless they are wanted */
} Making;

static void begin_run(void *listener, World *world) {
    Making *making = listener;
    making->incidents = making->replicates->batch.incidents ? incident_log_create(world) : NULL;
}

static bool go_on(void *listener, const World *world) {
    const Making *making = listener;
    const bool goes_on =
        outcome_report_progress(making->progress, share_simulated(world)) && !making->replicates->failed;
    if (making->incidents)
        incident_log_follow(making->incidents);
    if (making->incidents && goes_on && queue_now(world->queue) == world->duration)
        incident_book_add(making->replicates->batch.incidents, making->incidents, making->run);
    return goes_on;
}

/* A remedy for bad input is left out, because the same input was accepted with the first seed. */
static Error describe_failure(const Diagnostic *cause) {
    Error error;
    const bool is_solvers = cause->kind == REJECTION_SOLVER_REFUSED || cause->kind == REJECTION_SOLVER_FAILED;
    if (!is_solvers || !*cause->remedy)
        error_set(&error, "%s", cause->message);
    else
        error_set(&error, "%s\n%s", cause->message, cause->remedy);
    return error;
}

static void record(Replicates *replicates, size_t run, const cJSON *summary) {
    samples_record(replicates->samples, run, summary);
    replicates->any_finished = true;
}

static void build_and_run(Replicates *replicates, size_t run, RunWatcher watcher) {
    const RunBatch *batch = &replicates->batch;
    Override seed = override_number("the run's seed", "seed", (double)replicates_seed(batch->seed, run));
    WorldOptions options = batch->options;
    options.unadvised = true;
    Evaluation evaluation = evaluate(batch->scenario, (Overrides){.items = &seed, .count = 1}, options, watcher);
    if (evaluation.outcome == RUN_DONE)
        record(replicates, run, evaluation.summary);
    else if (evaluation.outcome != RUN_CUT_SHORT)
        fail(replicates, run, describe_failure(document_error(evaluation.document)).text);
    evaluation_destroy(&evaluation);
}

/* The world is destroyed at once, so that the next run can have its memory. */
static void run_built(Replicates *replicates, size_t run, RunWatcher watcher) {
    World *world = replicates->batch.built;
    replicates->batch.built = NULL;
    Error error;
    const RunOutcome outcome = evaluation_run(world, watcher, &error);
    if (outcome == RUN_DONE) {
        cJSON *summary = summary_create(world);
        record(replicates, run, summary);
        cJSON_Delete(summary);
    } else if (outcome != RUN_CUT_SHORT) {
        fail(replicates, run, error.text);
    }
    world_destroy(world);
}

static void make_run(void *context, size_t number, RunProgress progress) {
    Replicates *replicates = context;
    if (replicates->failed)
        return;
    Making making = {.replicates = replicates, .progress = progress, .run = replicates->batch.first + number};
    const RunWatcher watcher = {.go_on = go_on, .begin = begin_run, .listener = &making};
    if (number == 0 && replicates->batch.built)
        run_built(replicates, making.run, watcher);
    else
        build_and_run(replicates, making.run, watcher);
    incident_log_destroy(making.incidents);
}

static Replicates *create(RunBatch batch, const Samples *samples) {
    Replicates *replicates = NEW(Replicates, 1);
    *replicates = (Replicates){.samples = samples, .batch = batch};
    if (!batch.options.samples)
        replicates->batch.options.samples = replicates->own_store = sample_store_create();
    return replicates;
}

static Tasks tasks_of(Replicates *replicates, uint32_t workers) {
    return (Tasks){.count = replicates->batch.end - replicates->batch.first,
                   .workers = workers,
                   .work = make_run,
                   .context = replicates};
}

/* Frees `replicates`. False if a run failed. */
static bool conclude(Replicates *replicates, Error *error) {
    const bool good = !replicates->failed || error_set(error, "%s", replicates->error.text);
    world_destroy(replicates->batch.built);
    cJSON_Delete(replicates->own_scenario);
    sample_store_destroy(replicates->own_store);
    free(replicates);
    return good;
}

Replicates *replicates_start(const World *first, const Samples *samples, IncidentBook *incidents, uint32_t workers) {
    cJSON *scenario = samples->runs.count > 1 ? memory_checked(cJSON_Duplicate(first->scenario.root, true)) : NULL;
    const RunBatch batch = {.scenario = scenario,
                            .seed = first->scenario.seed,
                            .options = first->options,
                            .end = samples->runs.count,
                            .incidents = incidents};
    Replicates *replicates = create(batch, samples);
    replicates->own_scenario = scenario;
    replicates->board = task_board_start(tasks_of(replicates, workers));
    return replicates;
}

bool replicates_finish(Replicates *replicates, bool abandon, RunProgress progress, Error *error) {
    task_board_finish(replicates->board, abandon, progress);
    return conclude(replicates, error);
}

bool replicates_run(RunBatch batch, const Samples *samples, uint32_t workers, RunProgress progress, Error *error) {
    Replicates *replicates = create(batch, samples);
    tasks_run(tasks_of(replicates, workers), progress);
    return conclude(replicates, error);
}
