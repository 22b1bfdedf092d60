/* When each stage of one replica finishes its schedule.
 *
 * A task starts when its stage is free and its input has arrived. Its output then queues for the stage's outgoing
 * link, and the stage stalls for a share of that transfer.
 *
 * Method:  the tasks are sorted once into an order that respects every dependency, and then walked.
 * Checked: against the textbook bubble and the event-driven twin, in tests/models/workload/pipeline_test.c. */
#pragma once

#include "models/workload/schedule.h"

#include <stddef.h>

typedef struct {
    double run_s;
    double send_s; /* 0 if the output stays on the stage */
    double stall_s;
    double host_s;    /* the part of `run_s` in which the GPU waits for its host */
    double varying_s; /* the part of run_s that depends on the micro-batch's documents */
} Leg;

typedef struct {
    double finish_s;
    double idle_s; /* the time before `finish_s` that it spent waiting for input */
} StageEnd;

/* Every task, in the order of the walk. */
typedef struct {
    const Task *tasks;
    size_t count;
} TaskOrder;

/* Unlike fmax, this compiles to one instruction. */
static inline double pipeline_later(double a_s, double b_s) {
    return a_s > b_s ? a_s : b_s;
}

/* Whether the leg's output goes to the next chunk. The last chunk keeps its own for the backward pass. */
static inline bool pipeline_sends(PipelineShape shape, uint32_t leg) {
    return leg + 1 < schedule_chain(shape) && leg + 1 != schedule_chain(shape) / 2;
}

typedef struct Pipeline Pipeline;

Pipeline *pipeline_create(PipelineShape shape);
void pipeline_destroy(Pipeline *pipeline);
PipelineShape pipeline_shape(const Pipeline *pipeline);
TaskOrder pipeline_order(const Pipeline *pipeline);
/* `legs` has `schedule_legs` entries, and `ends` one for each stage. */
void pipeline_walk(Pipeline *pipeline, const Leg *legs, StageEnd *ends);

typedef struct {
    const double *weights; /* for each micro-batch, the factor on `varying_s`; or NULL */
    void (*visit)(void *visitor, Task task, double start_s, double end_s); /* or NULL */
    void *visitor;
} WalkDetail;

/* Like `pipeline_walk`, but slower, because it can weight micro-batches and visit each task. */
void pipeline_walk_in_detail(Pipeline *pipeline, const Leg *legs, StageEnd *ends, const WalkDetail *detail);

/* The slow, plain twin: an event for each task and each transfer. */
void pipeline_simulate(PipelineShape shape, const Leg *legs, StageEnd *ends);
