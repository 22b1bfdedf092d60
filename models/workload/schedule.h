/* The order in which each pipeline stage runs its tasks: 1F1B, interleaved if a stage holds several chunks
 * (Narayanan et al., arXiv:2104.04473).
 *
 * A micro-batch is a chain of 2 x chunks legs: forward through the chunks, then backward. Micro-batches advance in
 * rounds of `stages`; a remainder is spread over the rounds.
 *
 * With `splits_backward` it is ZB-H1 (Qi et al., arXiv:2401.10241): the weights' gradients, which nothing waits for,
 * are tasks of their own, and stage s puts each off by s backward passes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint32_t stages, chunks_per_stage, microbatches;
    bool splits_backward;
} PipelineShape;

typedef enum { PASS_FORWARD, PASS_BACKWARD, PASS_WEIGHTS, PASSES } Pass;

typedef struct {
    uint32_t microbatch;
    uint16_t leg, stage;
} Task;

/* The number of legs that a micro-batch's data passes through. The legs for the weights' gradients are numbered after
 * these. */
static inline uint32_t schedule_chain(PipelineShape shape) {
    return 2 * shape.stages * shape.chunks_per_stage;
}

static inline uint32_t schedule_legs(PipelineShape shape) {
    return (2U + shape.splits_backward) * shape.stages * shape.chunks_per_stage;
}

static inline uint32_t schedule_stage_tasks(PipelineShape shape) {
    return (2U + shape.splits_backward) * shape.chunks_per_stage * shape.microbatches;
}

static inline Pass schedule_pass(PipelineShape shape, uint32_t leg) {
    if (leg >= schedule_chain(shape))
        return PASS_WEIGHTS;
    return leg >= schedule_chain(shape) / 2 ? PASS_BACKWARD : PASS_FORWARD;
}

static inline uint32_t schedule_chunk(PipelineShape shape, uint32_t leg) {
    const uint32_t chain = schedule_chain(shape);
    if (leg >= chain)
        return leg - chain;
    return leg >= chain / 2 ? chain - 1 - leg : leg;
}

uint32_t schedule_stage(PipelineShape shape, uint32_t leg);
/* The most forward passes whose activations the stage holds at once. */
uint32_t schedule_most_held(PipelineShape shape, uint32_t stage);
/* A shape with at most a few rounds of each length, whose stages pass through the same states. */
PipelineShape schedule_shortened(PipelineShape shape);
/* The task that `stage` runs at `position`, from 0 to `schedule_stage_tasks`. */
Task schedule_task(PipelineShape shape, uint32_t stage, uint32_t position);
