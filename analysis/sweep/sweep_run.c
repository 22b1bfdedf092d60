#include "analysis/sweep/sweep_run.h"

#include "analysis/sweep/fingerprint.h"
#include "analysis/sweep/sweep_summary.h"

#include "models/workload/serving/sample_store.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    Sweep *sweep;
    const SweepSource *source;
    RunProgress progress;
    LIST(size_t) pending;
    uint32_t workers_each; /* for the runs of one variant */
    double expected;       /* variants to run */
    atomic_size_t next;
    atomic_bool stopping;
    SampleStore *samples; /* of services, for all variants */
    pthread_mutex_t lock; /* guards the sweep's rows, `progress`, and all below */
    ShardFile file;
    double done; /* variants, and shares of those under way */
    RunOutcome outcome;
    Error error;
} Batch;

typedef struct {
    Batch *batch;
    double counted; /* the share of this variant that is in the batch's `done` */
} Attempt;

/* The caller holds the lock. The first reason stands. */
static void stop(Batch *batch, RunOutcome outcome, const Error *error) {
    if (atomic_exchange(&batch->stopping, true))
        return;
    batch->outcome = outcome;
    batch->error = *error;
}

/* The caller holds the lock. */
static void count_progress(Attempt *attempt, double share_done) {
    Batch *batch = attempt->batch;
    batch->done += share_done - attempt->counted;
    attempt->counted = share_done;
    if (!outcome_report_progress(batch->progress, fmin(1, batch->done / batch->expected)))
        stop(batch, RUN_CUT_SHORT,
             &(Error){.text = "interrupted\nrepeat the command to go on from the variants that finished"});
}

/* It is called at every step of every world, so no thread waits to be heard. */
static bool hear(void *listener, double share_done) {
    Attempt *attempt = listener;
    if (pthread_mutex_trylock(&attempt->batch->lock) == 0) {
        count_progress(attempt, share_done);
        pthread_mutex_unlock(&attempt->batch->lock);
    }
    return !attempt->batch->stopping;
}

/* Every variant reads the scenario's files anew, and someone may be editing them. */
static bool source_is_unchanged(const SweepSource *source, Error *error) {
    Document *document = document_create();
    uint64_t print;
    const bool same = fingerprint_scenario(document, &source->request, &print) && print == source->fingerprint;
    document_destroy(document);
    return same ||
           error_set(error, "%s, or a file that it names, changed during the sweep\nput it back, or start again",
                     source->request.path);
}

static void run_variant(Batch *batch, size_t variant) {
    Arena arena = {0};
    Attempt attempt = {.batch = batch};
    Error error;
    StudyRequest request = sweep_request(batch->sweep, &arena, batch->source->request, variant);
    request.options.samples = batch->samples;
    request.workers = batch->workers_each;
    cJSON *record = variant_run(request, (RunProgress){.report = hear, .listener = &attempt});
    arena_clear(&arena);
    if (!record)
        return;
    const bool unchanged = source_is_unchanged(batch->source, &error);
    pthread_mutex_lock(&batch->lock);
    if (unchanged && (!batch->file.file || shard_append(&batch->file, variant, record, &error)))
        sweep_keep(batch->sweep, variant, record);
    else
        stop(batch, RUN_FAILED, &error);
    count_progress(&attempt, 1);
    pthread_mutex_unlock(&batch->lock);
    cJSON_Delete(record);
}

static void *work(void *context) {
    Batch *batch = context;
    while (!batch->stopping) {
        const size_t next = batch->next++;
        if (next >= batch->pending.count)
            break;
        run_variant(batch, batch->pending.items[next]);
    }
    return NULL;
}

static void run_grid(Batch *batch, Shard shard) {
    for (size_t variant = 0; variant < batch->sweep->rows.count; variant++)
        if (shard_holds(shard, variant) && !sweep_settled(batch->sweep, variant))
            LIST_PUSH(batch->pending, variant);
    const size_t count = batch->pending.count, workers = batch->source->request.workers;
    batch->expected = (double)count;
    batch->workers_each = count && workers > count ? (uint32_t)(workers / count) : 1;
    LIST(pthread_t) threads = {0};
    for (size_t working = 1; working < workers && working < count; working++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, work, batch) != 0)
            break; /* its variants are left to the others */
        LIST_PUSH(threads, thread);
    }
    work(batch);
    LIST_EACH (thread, threads)
        pthread_join(*thread, NULL);
    free(threads.items);
}

static Verdict judge(void *context, size_t variant) {
    Batch *batch = context;
    if (!sweep_settled(batch->sweep, variant))
        run_variant(batch, variant);
    if (batch->stopping)
        return VERDICT_STOP;
    const cJSON *row = batch->sweep->rows.items[variant];
    Error error;
    if (variant_status(row) == VARIANT_INVALID)
        batch->expected++;
    if (variant_status(row) == VARIANT_DONE) {
        if (batch->source->request.plans)
            error_set(&error, "none of the scenario's checks is about its plan\nleave --plan out, or check the phases");
        else
            error_set(&error, "none of the scenario's checks is about its run\nadd --plan to check its phases");
        stop(batch, RUN_REFUSED, &error);
    }
    if (variant_status(row) == VARIANT_ERROR) {
        error_set(&error, "with %s: %s\n%s", sweep_value(batch->sweep, variant, 0), json_text(row, "error"),
                  json_text(row, "remedy"));
        stop(batch, RUN_FAILED, &error);
    }
    return sweep_verdict(row);
}

static void run_search(Batch *batch) {
    const size_t count = batch->sweep->rows.count;
    batch->expected = ceil(log2((double)count + 1));
    batch->workers_each = batch->source->request.workers;
    threshold_find(count, batch->sweep->kind == SWEEP_LEAST, judge, batch);
}

static RunOutcome resume(Batch *batch, const char *folder, Shard shard) {
    Error *error = &batch->error;
    const RunOutcome claimed = sweep_claim(batch->sweep, folder, error);
    if (claimed != RUN_DONE)
        return claimed;
    if (shard.count == 1 && !shards_gather(folder, batch->sweep, &(uint32_t){0}, error))
        return RUN_REFUSED;
    return shard_open(&batch->file, folder, shard, batch->sweep, error);
}

RunOutcome sweep_run(Sweep *sweep, const SweepSource *source, const char *folder, Shard shard, RunProgress progress,
                     size_t *resumed, Error *error) {
    Batch batch = {.sweep = sweep, .source = source, .progress = progress, .lock = PTHREAD_MUTEX_INITIALIZER};
    batch.samples = sample_store_create();
    if (folder)
        batch.outcome = resume(&batch, folder, shard);
    *resumed = 0;
    for (size_t variant = 0; variant < sweep->rows.count; variant++)
        *resumed += sweep_settled(sweep, variant);
    if (batch.outcome == RUN_DONE && sweep_searches(sweep))
        run_search(&batch);
    else if (batch.outcome == RUN_DONE)
        run_grid(&batch, shard);
    free(batch.pending.items);
    sample_store_destroy(batch.samples);
    if (!shard_close(&batch.file, error) && batch.outcome == RUN_DONE)
        return RUN_FAILED;
    *error = batch.error;
    return batch.outcome;
}
