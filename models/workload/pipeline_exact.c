/* The event-driven twin of the pipeline walk, for --exact. It shares only the schedule with it. */
#include "models/workload/pipeline.h"
#include "sim/base/memory.h"
#include "sim/engine/queue.h"

typedef struct {
    uint32_t position;
    bool busy, sending;
    Task running;
    LIST(Task) outbox;
    size_t sent;
} Stage;

typedef struct {
    PipelineShape shape;
    const Leg *legs;
    StageEnd *ends;
    Queue *queue;
    double tick_s; /* scaled to the step, so that the queue's whole ticks lose nothing that a double keeps */
    Stage *stages;
    uint32_t *arrived_legs; /* for each micro-batch: the leg whose input is there */
} Replica;

static double now_s(const Replica *replica) {
    return (double)queue_now(replica->queue) * replica->tick_s;
}

static void after(Replica *replica, double delay_s, EventHandler *handler, uint32_t stage) {
    const TimeNs time = queue_now(replica->queue) + llround(delay_s / replica->tick_s);
    queue_schedule(replica->queue, (Event){.time = time, .id = stage, .handler = handler, .owner = replica});
}

static void on_computed(void *owner, uint32_t index);
static void on_sent(void *owner, uint32_t index);

static void try_to_start(Replica *replica, uint32_t index) {
    Stage *stage = &replica->stages[index];
    if (stage->busy || stage->position == schedule_stage_tasks(replica->shape))
        return;
    const Task task = schedule_task(replica->shape, index, stage->position);
    if (task.leg < schedule_chain(replica->shape) && replica->arrived_legs[task.microbatch] != task.leg)
        return;
    stage->position++;
    stage->busy = true;
    stage->running = task;
    replica->ends[index].idle_s += now_s(replica) - replica->ends[index].finish_s;
    after(replica, replica->legs[task.leg].run_s, on_computed, index);
}

static void deliver(Replica *replica, Task task) {
    const uint32_t next = ++replica->arrived_legs[task.microbatch];
    if (next < schedule_chain(replica->shape))
        try_to_start(replica, schedule_stage(replica->shape, next));
}

static void try_to_send(Replica *replica, uint32_t index) {
    Stage *stage = &replica->stages[index];
    if (stage->sending || stage->sent == stage->outbox.count)
        return;
    stage->sending = true;
    after(replica, replica->legs[stage->outbox.items[stage->sent].leg].send_s, on_sent, index);
}

static void on_sent(void *owner, uint32_t index) {
    Replica *replica = owner;
    Stage *stage = &replica->stages[index];
    stage->sending = false;
    deliver(replica, stage->outbox.items[stage->sent++]);
    try_to_send(replica, index);
}

static void on_free(void *owner, uint32_t index) {
    Replica *replica = owner;
    replica->stages[index].busy = false;
    replica->ends[index].finish_s = now_s(replica);
    try_to_start(replica, index);
}

static void on_computed(void *owner, uint32_t index) {
    Replica *replica = owner;
    Stage *stage = &replica->stages[index];
    const Leg *leg = &replica->legs[stage->running.leg];
    if (leg->send_s > 0) {
        LIST_PUSH(stage->outbox, stage->running);
        try_to_send(replica, index);
    } else if (stage->running.leg < schedule_chain(replica->shape)) {
        deliver(replica, stage->running);
    }
    after(replica, leg->stall_s, on_free, index);
}

void pipeline_simulate(PipelineShape shape, const Leg *legs, StageEnd *ends) {
    double serial_s = 0;
    for (uint32_t leg = 0; leg < schedule_legs(shape); leg++)
        serial_s += shape.microbatches * (legs[leg].run_s + legs[leg].send_s + legs[leg].stall_s);
    Replica replica = {.shape = shape,
                       .legs = legs,
                       .ends = ends,
                       .queue = queue_create(),
                       .tick_s = serial_s * 0x1p-62,
                       .stages = NEW(Stage, shape.stages),
                       .arrived_legs = NEW(uint32_t, shape.microbatches)};
    for (uint32_t stage = 0; stage < shape.stages; stage++)
        ends[stage] = (StageEnd){0};
    try_to_start(&replica, 0);
    queue_run_until(replica.queue, TIME_NEVER);
    for (uint32_t stage = 0; stage < shape.stages; stage++) {
        REQUIRE(replica.stages[stage].position == schedule_stage_tasks(shape));
        free(replica.stages[stage].outbox.items);
    }
    queue_destroy(replica.queue);
    free(replica.stages);
    free(replica.arrived_legs);
}
