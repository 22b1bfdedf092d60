#include "analysis/evaluation/replicates.h"

#include "analysis/evaluation/stages.h"
#include "analysis/evaluation/tasks.h"
#include "models/workload/serving/sample_store.h"

#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

#define SEED_BITS 53 /* that a JSON number holds */

struct Replicates {
    const Samples *samples;
    RunBatch batch;
    cJSON *own_scenario;    /* the batch's, if it was copied here */
    SampleStore *own_store; /* of services, for all runs; NULL if the options give one */
    LIST(pthread_t) threads;
    atomic_size_t next, finished, working;
    atomic_bool stopping, failed;
    Error error; /* written by the thread that sets `failed` */
    Headway headway;
    long long first_counted; /* of the caller's own run */
};

uint64_t replicates_seed(uint64_t seed, size_t run) {
    return run ? hash_mix(hash_mix(seed, 0), run) >> (64 - SEED_BITS) : seed;
}

static bool report(Replicates *replicates, RunProgress progress) {
    const double runs = (double)(replicates->batch.end - replicates->batch.first);
    if (progress.report && !outcome_report_progress(progress, headway_parts(&replicates->headway) / runs))
        replicates->stopping = true;
    return !replicates->stopping;
}

static double share_simulated(const World *world) {
    return (double)queue_now(world->queue) / (double)world->duration;
}

bool replicates_report(Replicates *replicates, const World *world, RunProgress progress) {
    headway_count(&replicates->headway, &replicates->first_counted, share_simulated(world));
    return report(replicates, progress);
}

bool replicates_any_finished(const Replicates *replicates) {
    return replicates->finished > 0;
}

static void fail(Replicates *replicates, size_t run, const char *reason) {
    replicates->stopping = true;
    if (!atomic_exchange(&replicates->failed, true))
        error_set(&replicates->error, "run %zu, with seed %s, failed: %s", run,
                  json_digits((double)replicates_seed(replicates->batch.seed, run)).text, reason);
}

/* One thread's view of the batch. Only the caller's thread has a `progress` to report to. */
typedef struct {
    Replicates *replicates;
    RunProgress progress;
    size_t run;
    long long counted;      /* of that run */
    IncidentLog *incidents; /* of that run, if they are wanted */
} Worker;

static void begin_run(void *listener, World *world) {
    Worker *worker = listener;
    worker->incidents = worker->replicates->batch.incidents ? incident_log_create(world) : NULL;
}

static bool go_on(void *listener, const World *world) {
    Worker *worker = listener;
    headway_count(&worker->replicates->headway, &worker->counted, share_simulated(world));
    const bool goes_on = report(worker->replicates, worker->progress);
    if (worker->incidents)
        incident_log_follow(worker->incidents);
    if (worker->incidents && goes_on && queue_now(world->queue) == world->duration)
        incident_book_add(worker->replicates->batch.incidents, worker->incidents, worker->run);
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

static void make_run(Worker *worker, size_t run) {
    Replicates *replicates = worker->replicates;
    const RunBatch *batch = &replicates->batch;
    Override seed = override_number("the run's seed", "seed", (double)replicates_seed(batch->seed, run));
    WorldOptions options = batch->options;
    options.unadvised = true;
    worker->run = run;
    worker->counted = 0;
    Evaluation evaluation = evaluate(batch->scenario, (Overrides){.items = &seed, .count = 1}, options,
                                     (RunWatcher){.go_on = go_on, .begin = begin_run, .listener = worker});
    if (evaluation.outcome == RUN_DONE) {
        samples_record(replicates->samples, run, evaluation.summary);
        replicates->finished++;
    } else if (evaluation.outcome != RUN_CUT_SHORT) {
        fail(replicates, run, describe_failure(document_error(evaluation.document)).text);
    }
    evaluation_destroy(&evaluation);
    incident_log_destroy(worker->incidents);
    worker->incidents = NULL;
}

static void take_runs(Replicates *replicates, RunProgress progress) {
    Worker worker = {.replicates = replicates, .progress = progress};
    while (!replicates->stopping) {
        const size_t run = replicates->next++;
        if (run >= replicates->batch.end)
            return;
        make_run(&worker, run);
    }
}

static void *work(void *replicates) {
    take_runs(replicates, (RunProgress){0});
    ((Replicates *)replicates)->working--;
    return NULL;
}

/* The workers take the runs of the batch from `next` on. */
static Replicates *start(RunBatch batch, size_t next, const Samples *samples, uint32_t workers) {
    Replicates *replicates = NEW(Replicates, 1);
    *replicates = (Replicates){.samples = samples, .batch = batch, .next = next};
    if (!batch.options.samples)
        replicates->batch.options.samples = replicates->own_store = sample_store_create();
    const size_t runs = batch.end - batch.first;
    for (size_t working = 1; working < workers && working < runs; working++) {
        pthread_t thread;
        replicates->working++;
        if (pthread_create(&thread, NULL, work, replicates) != 0) {
            replicates->working--;
            break; /* its runs are left to the others */
        }
        LIST_PUSH(replicates->threads, thread);
    }
    return replicates;
}

static bool finish(Replicates *replicates, RunProgress progress, Error *error) {
    take_runs(replicates, progress);
    while (progress.report && replicates->working && report(replicates, progress))
        nanosleep(&(struct timespec){.tv_nsec = LISTEN_EVERY_NS}, NULL);
    LIST_EACH (thread, replicates->threads)
        pthread_join(*thread, NULL);
    const bool good = !replicates->failed || error_set(error, "%s", replicates->error.text);
    free(replicates->threads.items);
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
    Replicates *replicates = start(batch, 1, samples, workers);
    replicates->own_scenario = scenario;
    return replicates;
}

bool replicates_finish(Replicates *replicates, bool abandon, RunProgress progress, Error *error) {
    if (abandon)
        replicates->stopping = true;
    return finish(replicates, progress, error);
}

bool replicates_run(RunBatch batch, const Samples *samples, uint32_t workers, RunProgress progress, Error *error) {
    return finish(start(batch, batch.first, samples, workers), progress, error);
}
