/* Changing the number of a step's replicas, without touching those that stay. */
#include "models/workload/step_state.h"

#include <string.h>

/* How the stages of an array change: each had `before` items and will have `after`, and keeps its first `kept`. */
typedef struct {
    size_t stages, before, after, kept;
} Stretch;

static void stretch_speeds(double *speeds, Stretch stretch) {
    for (size_t turn = 0; turn < stretch.stages; turn++) {
        const size_t stage = stretch.after > stretch.before ? stretch.stages - 1 - turn : turn;
        memmove(speeds + stage * stretch.after, speeds + stage * stretch.before, stretch.kept * sizeof *speeds);
    }
}

static void stretch_worklist(Worklist *list, Stretch stretch) {
    const size_t count = list->pending.count;
    worklist_clear(list); /* which leaves its items to be read */
    for (size_t at = 0; at < count; at++) {
        const size_t stage = list->pending.items[at] / stretch.before,
                     within = list->pending.items[at] % stretch.before;
        if (within < stretch.kept)
            worklist_add(list, (uint32_t)(stage * stretch.after + within));
    }
}

static void clear_rows(MaxRows *table, uint32_t first, uint32_t end) {
    for (uint32_t row = first; row < end; row++)
        memset(max_rows_edit(table, row), 0, table->stride * sizeof(double));
    max_rows_settle(table);
}

bool step_resize(Step *step, const GpuId *ranks, uint32_t replicas, uint32_t kept_replicas) {
    const Training *training = step->job.training;
    if (replicas > step->job.most_replicas ||
        training_shape(training, replicas).microbatches != step->shape.microbatches)
        return false;
    const size_t cell = training_cell_gpus(training), together = step->lockstep_group_gpus;
    const Stretch gpus = {.stages = step->shape.stages,
                          .before = step->job.replicas * cell,
                          .after = replicas * cell,
                          .kept = kept_replicas * cell};
    const Stretch groups = {.stages = gpus.stages,
                            .before = gpus.before / together,
                            .after = gpus.after / together,
                            .kept = gpus.kept / together};
    stretch_worklist(&step->dirty_lockstep_groups, groups);
    stretch_worklist(&step->dirty_replicas,
                     (Stretch){.stages = 1, .before = step->job.replicas, .after = replicas, .kept = kept_replicas});
    stretch_speeds(step->speeds, gpus);
    clear_rows(&step->finish_s, kept_replicas, step->job.replicas);
    clear_rows(&step->slowness, kept_replicas, step->job.replicas);
    step->job.ranks = ranks;
    step->job.replicas = replicas;
    step->gpus = (uint32_t)(gpus.stages * gpus.after);
    exchanges_resize(step->exchanges, ranks, replicas, kept_replicas);
    step_price_constants(step);
    for (size_t stage = 0; stage < gpus.stages; stage++)
        for (size_t within = gpus.kept; within < gpus.after; within++)
            step_note_speed(step, (uint32_t)(stage * gpus.after + within));
    return true;
}
