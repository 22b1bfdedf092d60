#include "models/workload/pipeline_batch.h"

#include "sim/base/memory.h"

#include <string.h>

#define INLINED inline __attribute__((always_inline))

/* A walk has one lane, HALF_LANES or LANES: the fewest that its replicas fit in. */
enum { LANES = 16, HALF_LANES = LANES / 2, CACHE_LINE = 64 };

typedef struct {
    double send_s[LANES], stall_s[LANES];
} SendLanes;

typedef struct {
    double finish_s[LANES], link_free_s[LANES];
} StageLanes;

struct PipelineBatch {
    PipelineShape shape;
    TaskOrder order;
    StageLanes *stages;
    SendLanes (*sends)[DIRECTIONS]; /* for each stage */
    const SendLanes **leg_sends;    /* for each leg; NULL if it has none */
    double (*run_s)[LANES];         /* for each leg */
    double (*ready_s)[LANES];       /* for each micro-batch: when its next leg's input arrives */
    double *results[LANES];
    uint32_t count; /* of the lanes in use */
};

/* Zeroed, and aligned so that no vector straddles two cache lines. */
static void *new_lanes(size_t count, size_t size) {
    return memset(memory_checked(aligned_alloc(CACHE_LINE, count * size)), 0, count * size);
}

PipelineBatch *pipeline_batch_create(const Pipeline *pipeline) {
    const PipelineShape shape = pipeline_shape(pipeline);
    PipelineBatch *batch = NEW(PipelineBatch, 1);
    *batch = (PipelineBatch){.shape = shape,
                             .order = pipeline_order(pipeline),
                             .sends = new_lanes(shape.stages, sizeof(SendLanes[DIRECTIONS])),
                             .leg_sends = NEW(const SendLanes *, schedule_legs(shape)),
                             .stages = new_lanes(shape.stages, sizeof(StageLanes)),
                             .run_s = new_lanes(schedule_legs(shape), sizeof(double[LANES])),
                             .ready_s = new_lanes(shape.microbatches, sizeof(double[LANES]))};
    for (uint32_t leg = 0; leg < schedule_legs(shape); leg++)
        if (pipeline_sends(shape, leg))
            batch->leg_sends[leg] = &batch->sends[schedule_stage(shape, leg)][schedule_pass(shape, leg)];
    return batch;
}

void pipeline_batch_destroy(PipelineBatch *batch) {
    free(batch->sends);
    free((void *)batch->leg_sends);
    free(batch->stages);
    free(batch->run_s);
    free(batch->ready_s);
    free(batch);
}

/* The three kinds of task. Each loop has a constant length and no branch, so that the compiler can vectorise it. */
static INLINED void run_and_send(const double *restrict run_s, const SendLanes *restrict send,
                                 StageLanes *restrict stage, double *restrict ready_s, uint32_t lanes) {
#pragma GCC unroll 4
    for (uint32_t lane = 0; lane < lanes; lane++) {
        const double end_s = pipeline_later(stage->finish_s[lane], ready_s[lane]) + run_s[lane];
        stage->finish_s[lane] = end_s + send->stall_s[lane];
        ready_s[lane] = stage->link_free_s[lane] = pipeline_later(end_s, stage->link_free_s[lane]) + send->send_s[lane];
    }
}

static INLINED void run_and_keep(const double *restrict run_s, StageLanes *restrict stage, double *restrict ready_s,
                                 uint32_t lanes) {
    for (uint32_t lane = 0; lane < lanes; lane++)
        ready_s[lane] = stage->finish_s[lane] = pipeline_later(stage->finish_s[lane], ready_s[lane]) + run_s[lane];
}

static INLINED void run_unchained(const double *restrict run_s, StageLanes *restrict stage, uint32_t lanes) {
    for (uint32_t lane = 0; lane < lanes; lane++)
        stage->finish_s[lane] += run_s[lane];
}

static INLINED void walk_lanes(const PipelineBatch *batch, uint32_t lanes) {
    const uint32_t chain = schedule_chain(batch->shape);
    for (const Task *task = batch->order.tasks; task < batch->order.tasks + batch->order.count; task++) {
        const SendLanes *send = batch->leg_sends[task->leg];
        StageLanes *stage = &batch->stages[task->stage];
        if (send && send->send_s[0] > 0)
            run_and_send(batch->run_s[task->leg], send, stage, batch->ready_s[task->microbatch], lanes);
        else if (task->leg < chain)
            run_and_keep(batch->run_s[task->leg], stage, batch->ready_s[task->microbatch], lanes);
        else
            run_unchained(batch->run_s[task->leg], stage, lanes);
    }
}

static INLINED void walk(const PipelineBatch *batch) {
    if (batch->count == 1)
        walk_lanes(batch, 1);
    else if (batch->count <= HALF_LANES)
        walk_lanes(batch, HALF_LANES);
    else
        walk_lanes(batch, LANES);
}

/* The same walk, and the same bits, with vectors twice as wide where the processor has them. */
#ifdef __x86_64__
static __attribute__((target("avx"))) void walk_with_avx(const PipelineBatch *batch) {
    walk(batch);
}
#endif

static void walk_fastest(const PipelineBatch *batch) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx")) {
        walk_with_avx(batch);
        return;
    }
#endif
    walk(batch);
}

void pipeline_batch_finish(PipelineBatch *batch) {
    if (!batch->count)
        return;
    memset(batch->ready_s, 0, batch->shape.microbatches * sizeof *batch->ready_s);
    for (StageLanes *stage = batch->stages; stage < batch->stages + batch->shape.stages; stage++)
        for (uint32_t lane = 0; lane < LANES; lane++)
            stage->finish_s[lane] = stage->link_free_s[lane] = 0;
    walk_fastest(batch);
    for (uint32_t lane = 0; lane < batch->count; lane++)
        for (uint32_t stage = 0; stage < batch->shape.stages; stage++)
            batch->results[lane][stage] = batch->stages[stage].finish_s[lane];
    batch->count = 0;
}

/* A send of no time does not queue for the link, and the walk decides that for all lanes by the first. */
static bool sends_like_first(const PipelineBatch *batch, const ReplicaLegs *legs) {
    for (uint32_t stage = 0; stage < batch->shape.stages; stage++)
        for (uint32_t pass = 0; pass < DIRECTIONS; pass++)
            if ((legs->send_s[stage][pass] > 0) != (batch->sends[stage][pass].send_s[0] > 0))
                return false;
    return true;
}

void pipeline_batch_add(PipelineBatch *batch, const ReplicaLegs *legs, double *finish_s) {
    if (batch->count == LANES || !sends_like_first(batch, legs))
        pipeline_batch_finish(batch);
    const uint32_t lane = batch->count++, leg_count = schedule_legs(batch->shape);
    batch->results[lane] = finish_s;
    for (uint32_t leg = 0; leg < leg_count; leg++)
        batch->run_s[leg][lane] = legs->run_s[leg];
    for (uint32_t stage = 0; stage < batch->shape.stages; stage++)
        for (uint32_t pass = 0; pass < DIRECTIONS; pass++) {
            SendLanes *send = &batch->sends[stage][pass];
            send->send_s[lane] = legs->send_s[stage][pass];
            send->stall_s[lane] = legs->stall_share * legs->send_s[stage][pass];
        }
}
