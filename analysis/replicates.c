#include "analysis/replicates.h"

#include "models/world/summary.h"

#include <pthread.h>
#include <stdatomic.h>

#define SEED_BITS 53 /* that a JSON number holds */

struct Replicates {
    const Samples *samples;
    RunBatch batch;
    char *own_scenario; /* the batch's, if it was printed here */
    LIST(pthread_t) threads;
    atomic_size_t next, finished;
    atomic_bool stopping, failed;
    Error error;     /* written by the thread that sets `failed` */
    bool first_done; /* the caller's own run */
};

uint64_t replicates_seed(uint64_t seed, size_t run) {
    return run ? hash_mix(hash_mix(seed, 0), run) >> (64 - SEED_BITS) : seed;
}

bool replicates_report(Replicates *replicates, const World *world, StudyProgress progress) {
    const double done = (double)replicates->finished + replicates->first_done +
                        (double)queue_now(world->queue) / (double)world->duration;
    if (progress.report &&
        !progress.report(progress.listener, done / (double)(replicates->batch.end - replicates->batch.first)))
        replicates->stopping = true;
    return !replicates->stopping;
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

static void simulate(Replicates *replicates, size_t run, World *world, StudyProgress progress) {
    Error error;
    for (bool more = true; more;) {
        more = world_step(world);
        if (solver_state(world->solver, &error) != SOLVER_WORKING)
            fail(replicates, run, error.text);
        if (progress.report ? !replicates_report(replicates, world, progress) : replicates->stopping)
            return;
    }
    cJSON *summary = summary_create(world);
    samples_record(replicates->samples, run, summary);
    cJSON_Delete(summary);
    replicates->finished++;
}

static void take_runs(Replicates *replicates, StudyProgress progress) {
    for (size_t run; !replicates->stopping && (run = replicates->next++) < replicates->batch.end;) {
        Document *document = document_create();
        cJSON *root = document_parse(document, "the resolved scenario", replicates->batch.scenario);
        if (root)
            json_get(root, "seed")->valuedouble = (double)replicates_seed(replicates->batch.seed, run);
        World *world = root ? world_create(document, root, replicates->batch.options) : NULL;
        if (world)
            simulate(replicates, run, world, progress);
        else
            fail(replicates, run, document_error(document)->message);
        world_destroy(world);
        document_destroy(document);
    }
}

static void *work(void *replicates) {
    take_runs(replicates, (StudyProgress){0});
    return NULL;
}

/* The workers take the runs of the batch from `next` on. */
static Replicates *start(RunBatch batch, size_t next, const Samples *samples, uint32_t workers) {
    Replicates *replicates = NEW(Replicates, 1);
    *replicates = (Replicates){.samples = samples, .batch = batch, .next = next};
    /* A thread that cannot be had leaves its runs to the others. */
    for (pthread_t thread; replicates->threads.count + 1 < workers &&
                           replicates->threads.count + 1 < batch.end - batch.first &&
                           pthread_create(&thread, NULL, work, replicates) == 0;)
        LIST_PUSH(replicates->threads, thread);
    return replicates;
}

static bool finish(Replicates *replicates, StudyProgress progress, Error *error) {
    take_runs(replicates, progress);
    LIST_EACH (thread, replicates->threads)
        pthread_join(*thread, NULL);
    const bool good = !replicates->failed || error_set(error, "%s", replicates->error.text);
    free(replicates->threads.items);
    free(replicates->own_scenario);
    free(replicates);
    return good;
}

Replicates *replicates_start(const World *first, const Samples *samples, uint32_t workers) {
    char *scenario = samples->runs.count > 1 ? json_print(first->scenario.root, false) : NULL;
    const RunBatch batch = {
        .scenario = scenario, .seed = first->scenario.seed, .options = first->options, .end = samples->runs.count};
    Replicates *replicates = start(batch, 1, samples, workers);
    replicates->own_scenario = scenario;
    return replicates;
}

bool replicates_finish(Replicates *replicates, bool abandon, StudyProgress progress, Error *error) {
    replicates->first_done = true;
    if (abandon)
        replicates->stopping = true;
    return finish(replicates, progress, error);
}

bool replicates_run(RunBatch batch, const Samples *samples, uint32_t workers, StudyProgress progress, Error *error) {
    return finish(start(batch, batch.first, samples, workers), progress, error);
}
