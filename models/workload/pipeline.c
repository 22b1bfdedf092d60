#include "models/workload/pipeline.h"

#include "models/workload/schedule_cursor.h"
#include "sim/base/memory.h"

#include <string.h>

struct Pipeline {
    PipelineShape shape;
    size_t count;
    Task *tasks;
    double *ready_s;     /* for each micro-batch: when its next leg's input arrives */
    double *link_free_s; /* for each stage */
};

/* A stage's place in its schedule. */
typedef struct {
    ScheduleCursor cursor;
    Task task; /* the first that is not sorted yet */
    bool has_task;
} Front;

static void advance(Front *front) {
    front->has_task = schedule_next(&front->cursor, &front->task);
}

/* In each wave, every stage whose input is there takes one task. Neighbours in the order then seldom wait for each
 * other, so the processor can work on several at once. */
static void sort_tasks(Pipeline *pipeline) {
    const PipelineShape shape = pipeline->shape;
    const uint32_t chain = schedule_chain(shape);
    uint32_t *next_legs = NEW(uint32_t, shape.microbatches);
    Front *fronts = NEW(Front, shape.stages);
    for (uint32_t stage = 0; stage < shape.stages; stage++) {
        fronts[stage].cursor = schedule_cursor(shape, stage);
        advance(&fronts[stage]);
    }
    for (size_t wave = SIZE_MAX; wave != pipeline->count;) {
        wave = pipeline->count;
        for (Front *front = fronts; front < fronts + shape.stages; front++)
            if (front->has_task && (front->task.leg >= chain || front->task.leg == next_legs[front->task.microbatch])) {
                pipeline->tasks[pipeline->count++] = front->task;
                advance(front);
            }
        for (const Task *task = pipeline->tasks + wave; task < pipeline->tasks + pipeline->count; task++)
            next_legs[task->microbatch] += task->leg < chain;
    }
    free(fronts);
    free(next_legs);
}

Pipeline *pipeline_create(PipelineShape shape) {
    const size_t count = (size_t)shape.stages * schedule_stage_tasks(shape);
    Pipeline *pipeline = NEW(Pipeline, 1);
    *pipeline = (Pipeline){.shape = shape,
                           .count = 0,
                           .tasks = NEW(Task, count),
                           .ready_s = NEW(double, shape.microbatches),
                           .link_free_s = NEW(double, shape.stages)};
    sort_tasks(pipeline);
    REQUIRE(pipeline->count == count); /* or the schedule deadlocks */
    return pipeline;
}

void pipeline_destroy(Pipeline *pipeline) {
    if (!pipeline)
        return;
    free(pipeline->tasks);
    free(pipeline->ready_s);
    free(pipeline->link_free_s);
    free(pipeline);
}

PipelineShape pipeline_shape(const Pipeline *pipeline) {
    return pipeline->shape;
}

TaskOrder pipeline_order(const Pipeline *pipeline) {
    return (TaskOrder){.tasks = pipeline->tasks, .count = pipeline->count};
}

static inline __attribute__((always_inline)) void walk(Pipeline *pipeline, const Leg *legs, StageEnd *ends,
                                                       const WalkDetail *detail) {
    const uint32_t chain = schedule_chain(pipeline->shape);
    double *ready_s = memset(pipeline->ready_s, 0, pipeline->shape.microbatches * sizeof(double));
    double *link_free_s = memset(pipeline->link_free_s, 0, pipeline->shape.stages * sizeof(double));
    memset(ends, 0, pipeline->shape.stages * sizeof *ends);
    for (const Task *task = pipeline->tasks; task < pipeline->tasks + pipeline->count; task++) {
        const Leg *leg = &legs[task->leg];
        StageEnd *stage = &ends[task->stage];
        const double run_s = detail && detail->weights
                                 ? leg->run_s + leg->varying_s * (detail->weights[task->microbatch] - 1)
                                 : leg->run_s;
        const double start_s =
            task->leg < chain ? pipeline_later(stage->finish_s, ready_s[task->microbatch]) : stage->finish_s;
        const double end_s = start_s + run_s;
        if (detail && detail->visit)
            detail->visit(detail->visitor, *task, start_s, end_s);
        stage->idle_s += start_s - stage->finish_s;
        stage->finish_s = end_s + leg->stall_s;
        if (leg->send_s > 0)
            ready_s[task->microbatch] = link_free_s[task->stage] =
                pipeline_later(end_s, link_free_s[task->stage]) + leg->send_s;
        else if (task->leg < chain)
            ready_s[task->microbatch] = end_s;
    }
}

void pipeline_walk(Pipeline *pipeline, const Leg *legs, StageEnd *ends) {
    walk(pipeline, legs, ends, NULL);
}

void pipeline_walk_in_detail(Pipeline *pipeline, const Leg *legs, StageEnd *ends, const WalkDetail *detail) {
    walk(pipeline, legs, ends, detail);
}
