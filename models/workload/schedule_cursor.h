/* Goes through one stage's tasks in order, by counting. `schedule_task` gives the same tasks, but divides many times
 * for each.
 *
 * Checked: against `schedule_task`, in tests/models/workload/pipeline_test.c. */
#pragma once

#include "models/workload/schedule.h"
#include "sim/base/integers.h"

/* How far a stage is with its passes of one kind. A round takes its micro-batches through a chunk in each turn. */
typedef struct {
    uint32_t done;
    uint32_t round, turn;
    uint32_t first, offset; /* the round's first micro-batch, and how far after it the next one is */
} PassCursor;

typedef struct {
    PipelineShape shape;
    uint32_t stage;
    uint32_t warmup;                  /* the forward passes before it starts to alternate */
    uint32_t round_size, long_rounds; /* the first rounds are long, and have one more micro-batch */
    PassCursor passes[PASSES];
} ScheduleCursor;

ScheduleCursor schedule_cursor(PipelineShape shape, uint32_t stage);

static inline Task schedule_cursor_take(ScheduleCursor *cursor, Pass pass) {
    const PipelineShape shape = cursor->shape;
    PassCursor *at = &cursor->passes[pass];
    const uint32_t turn = pass == PASS_FORWARD ? at->turn : shape.chunks_per_stage - 1 - at->turn;
    const uint32_t chunk = turn * shape.stages + cursor->stage, chain = schedule_chain(shape);
    const uint32_t legs[PASSES] = {
        [PASS_FORWARD] = chunk, [PASS_BACKWARD] = chain - 1 - chunk, [PASS_WEIGHTS] = chain + chunk};
    const Task task = {
        .microbatch = at->first + at->offset, .leg = (uint16_t)legs[pass], .stage = (uint16_t)cursor->stage};
    const uint32_t width = cursor->round_size + (at->round < cursor->long_rounds);
    at->done++;
    if (++at->offset < width)
        return task;
    at->offset = 0;
    if (++at->turn == shape.chunks_per_stage)
        *at = (PassCursor){.done = at->done, .round = at->round + 1, .first = at->first + width};
    return task;
}

/* Sets `task` to the stage's next one. False if it has had them all. */
static inline bool schedule_next(ScheduleCursor *cursor, Task *task) {
    const uint32_t all = cursor->shape.chunks_per_stage * cursor->shape.microbatches;
    const uint32_t backward = cursor->passes[PASS_BACKWARD].done, weights = cursor->passes[PASS_WEIGHTS].done;
    if (cursor->shape.splits_backward && weights < all && backward >= smaller(all, weights + cursor->stage + 1))
        *task = schedule_cursor_take(cursor, PASS_WEIGHTS);
    else if (cursor->passes[PASS_FORWARD].done < smaller(all, cursor->warmup + backward + 1))
        *task = schedule_cursor_take(cursor, PASS_FORWARD);
    else if (backward < all)
        *task = schedule_cursor_take(cursor, PASS_BACKWARD);
    else
        return false;
    return true;
}
