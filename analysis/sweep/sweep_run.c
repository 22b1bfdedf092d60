#include "analysis/sweep/sweep_run.h"

#include "analysis/sweep/batch.h"
#include "analysis/sweep/sweep_summary.h"

typedef struct {
    Sweep *sweep;
    Batch batch;
    ShardFile file;
} SweepRun;

static StudyRequest request_of(void *owner, Arena *arena, size_t variant) {
    const SweepRun *run = owner;
    return sweep_request(run->sweep, arena, run->batch.source->request, variant);
}

static bool keep(void *owner, size_t variant, cJSON *record, Error *error) {
    const SweepRun *run = owner;
    cJSON_AddNumberToObject(record, "variant", (double)variant);
    if (run->file.file && !shard_append(&run->file, record, error))
        return false;
    sweep_keep(run->sweep, variant, record);
    return true;
}

static void run_grid(SweepRun *run, Shard shard) {
    LIST(size_t) pending = {0};
    for (size_t variant = 0; variant < run->sweep->rows.count; variant++)
        if (shard_holds(shard, variant) && !sweep_settled(run->sweep, variant))
            LIST_PUSH(pending, variant);
    run->batch.expected = (double)pending.count;
    batch_run(&run->batch, pending.items, pending.count);
    free(pending.items);
}

static SearchVerdict judge(void *context, size_t variant) {
    SweepRun *run = context;
    Batch *batch = &run->batch;
    if (!sweep_settled(run->sweep, variant))
        batch_run(batch, &variant, 1);
    if (batch->stopping)
        return VERDICT_STOP;
    const cJSON *row = run->sweep->rows.items[variant];
    Error error;
    if (variant_status(row) == VARIANT_INVALID)
        batch->expected++;
    if (variant_status(row) == VARIANT_DONE) {
        if (batch->source->request.plans)
            error_set(&error, "none of the scenario's checks is about its plan\nleave --plan out, or check the phases");
        else
            error_set(&error, "none of the scenario's checks is about its run\nadd --plan to check its phases");
        batch_stop(batch, RUN_REFUSED, &error);
    }
    if (variant_status(row) == VARIANT_ERROR) {
        error_set(&error, "with %s: %s\n%s", sweep_value(run->sweep, variant, 0), json_text(row, "error"),
                  json_text(row, "remedy"));
        batch_stop(batch, RUN_FAILED, &error);
    }
    return sweep_verdict(row);
}

static void run_search(SweepRun *run) {
    const size_t count = run->sweep->rows.count;
    run->batch.expected = ceil(log2((double)count + 1));
    threshold_find(count, run->sweep->kind == SWEEP_LEAST, judge, run);
}

static RunOutcome resume(SweepRun *run, const char *folder, Shard shard) {
    Error *error = &run->batch.error;
    const RunOutcome claimed = sweep_claim(run->sweep, folder, error);
    if (claimed != RUN_DONE)
        return claimed;
    if (shard.count == 1 && !shards_gather(folder, shards_of_sweep(run->sweep), &(uint32_t){0}, error))
        return RUN_REFUSED;
    return shard_open(&run->file, folder, shard, shards_of_sweep(run->sweep), error);
}

RunOutcome sweep_run(Sweep *sweep, const SweepSource *source, const char *folder, Shard shard, RunProgress progress,
                     size_t *resumed, Error *error) {
    SweepRun run = {
        .sweep = sweep,
        .batch = {.source = source, .progress = progress, .owner = &run, .request = request_of, .keep = keep}};
    Batch *batch = &run.batch;
    batch_begin(batch);
    if (folder)
        batch->outcome = resume(&run, folder, shard);
    *resumed = 0;
    for (size_t variant = 0; variant < sweep->rows.count; variant++)
        *resumed += sweep_settled(sweep, variant);
    if (batch->outcome == RUN_DONE && sweep_searches(sweep))
        run_search(&run);
    else if (batch->outcome == RUN_DONE)
        run_grid(&run, shard);
    batch_end(batch);
    if (!shard_close(&run.file, error) && batch->outcome == RUN_DONE)
        return RUN_FAILED;
    *error = batch->error;
    return batch->outcome;
}
