#include "models/workload/schedule.h"

#include "models/workload/schedule_cursor.h"

uint32_t schedule_stage(PipelineShape shape, uint32_t leg) {
    return schedule_chunk(shape, leg) % shape.stages;
}

static uint32_t rounds_of(PipelineShape shape) {
    return larger(1, shape.microbatches / shape.stages);
}

/* The forward passes that a stage runs before it starts to alternate. */
static uint32_t warmup(PipelineShape shape, uint32_t stage) {
    const uint32_t later_stages = shape.stages - 1 - stage;
    const uint32_t longest_round = divide_up(shape.microbatches, rounds_of(shape));
    const uint32_t wanted =
        shape.chunks_per_stage == 1 ? later_stages : 2 * later_stages + (shape.chunks_per_stage - 1) * longest_round;
    return smaller(wanted, shape.chunks_per_stage * shape.microbatches);
}

uint32_t schedule_most_held(PipelineShape shape, uint32_t stage) {
    return smaller(warmup(shape, stage) + 1 + (shape.splits_backward ? stage : 0),
                   shape.chunks_per_stage * shape.microbatches);
}

PipelineShape schedule_shortened(PipelineShape shape) {
    enum { SHORT_ROUNDS = 5 }; /* a stage holds activations from at most four at once */
    const uint32_t long_rounds = shape.microbatches % shape.stages;
    shape.microbatches = smaller(shape.microbatches, long_rounds * (shape.stages + 1) + SHORT_ROUNDS * shape.stages);
    return shape;
}

ScheduleCursor schedule_cursor(PipelineShape shape, uint32_t stage) {
    return (ScheduleCursor){.shape = shape,
                            .stage = stage,
                            .warmup = warmup(shape, stage),
                            .round_size = shape.microbatches / rounds_of(shape),
                            .long_rounds = shape.microbatches % rounds_of(shape)};
}

/* A round takes all its micro-batches through one chunk before the next. The longer rounds come first. */
static Task nth_pass(PipelineShape shape, uint32_t stage, uint32_t nth, bool backward) {
    const uint32_t rounds = rounds_of(shape);
    const uint32_t size = shape.microbatches / rounds;
    const uint32_t depth = shape.chunks_per_stage;
    REQUIRE(size > 0 && depth > 0);
    const uint32_t in_long_rounds = shape.microbatches % rounds * (size + 1);
    const bool is_long = nth < in_long_rounds * depth;
    const uint32_t width = size + is_long;
    const uint32_t skipped = is_long ? 0 : in_long_rounds;
    const uint32_t offset = nth - skipped * depth;
    const uint32_t microbatch = skipped + offset / (width * depth) * width + offset % width;
    const uint32_t turn = offset / width % depth;
    const uint32_t leg = backward ? (depth + turn + 1) * shape.stages - 1 - stage : turn * shape.stages + stage;
    return (Task){.microbatch = microbatch, .leg = (uint16_t)leg, .stage = (uint16_t)stage};
}

static Task alternate(PipelineShape shape, uint32_t stage, uint32_t position) {
    const uint32_t passes = shape.chunks_per_stage * shape.microbatches;
    const uint32_t ahead = warmup(shape, stage);
    if (position < ahead)
        return nth_pass(shape, stage, position, false);
    if (position >= 2 * passes - ahead)
        return nth_pass(shape, stage, position - passes, true);
    const uint32_t pair = (position - ahead) / 2;
    return (position - ahead) % 2 ? nth_pass(shape, stage, pair, true) : nth_pass(shape, stage, ahead + pair, false);
}

/* Where the nth task of weights' gradients stands: right after backward pass n + stage, or at the end. */
static uint32_t weights_position(PipelineShape shape, uint32_t stage, uint32_t nth) {
    const uint32_t passes = shape.chunks_per_stage * shape.microbatches;
    const uint32_t backward = smaller(passes, nth + stage + 1);
    return nth + backward + smaller(passes, warmup(shape, stage) + backward);
}

Task schedule_task(PipelineShape shape, uint32_t stage, uint32_t position) {
    if (!shape.splits_backward)
        return alternate(shape, stage, position);
    uint32_t before = 0; /* tasks of weights' gradients */
    for (uint32_t end = shape.chunks_per_stage * shape.microbatches; before < end;) {
        const uint32_t middle = (before + end) / 2;
        if (weights_position(shape, stage, middle) < position)
            before = middle + 1;
        else
            end = middle;
    }
    if (weights_position(shape, stage, before) != position)
        return alternate(shape, stage, position - before);
    Task task = nth_pass(shape, stage, before, true);
    task.leg = (uint16_t)(schedule_chain(shape) + schedule_chunk(shape, task.leg));
    return task;
}
