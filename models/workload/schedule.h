/* The order in which each pipeline stage runs its tasks: 1F1B, interleaved if a stage holds several chunks
 * (Narayanan et al., arXiv:2104.04473).
 *
 * A micro-batch is a chain of 2 x chunks legs: forward through the chunks, then backward. Micro-batches advance in
 * rounds of `stages`; a remainder is spread over the rounds. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint32_t stages, chunks_per_stage, microbatches;
} PipelineShape;

typedef struct {
    uint32_t microbatch;
    uint16_t leg, stage;
} Task;

static inline uint32_t schedule_legs(PipelineShape shape) {
    return 2 * shape.stages * shape.chunks_per_stage;
}

static inline uint32_t schedule_stage_tasks(PipelineShape shape) {
    return 2 * shape.chunks_per_stage * shape.microbatches;
}

static inline bool schedule_is_backward(PipelineShape shape, uint32_t leg) {
    return leg >= schedule_legs(shape) / 2;
}

static inline uint32_t schedule_chunk(PipelineShape shape, uint32_t leg) {
    return schedule_is_backward(shape, leg) ? schedule_legs(shape) - 1 - leg : leg;
}

uint32_t schedule_stage(PipelineShape shape, uint32_t leg);
/* The task that `stage` runs at `position`, from 0 to `schedule_stage_tasks`. */
Task schedule_task(PipelineShape shape, uint32_t stage, uint32_t position);
