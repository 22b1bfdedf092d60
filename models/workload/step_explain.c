/* Explaining a priced step: its split by cause, its timeline, and the parts that hold it back. */
#include "models/workload/step_state.h"

uint32_t step_load_slowest(Step *step, View view) {
    const uint32_t replica = (uint32_t)max_rows_index(
        &step->finish_s, step_column(step, view, step_ending(step, view, NULL).reducing_stage));
    step_load_replica(step, replica, view);
    step_price_legs(step, 0, NULL);
    return replica;
}

/* The time for which `stage` is idle until the `last` stage has finished too. */
static double waiting_s(const StageEnd *ends, uint32_t stage, uint32_t last) {
    return ends[stage].idle_s + fmax(0, ends[last].finish_s - ends[stage].finish_s);
}

StepSplit step_split(Step *step) {
    const Ending ending = step_ending(step, VIEW_ACTUAL, NULL);
    const uint32_t stages = step->shape.stages, last = ending.reducing_stage;
    StageEnd *ends = NEW(StageEnd, 2 * (size_t)stages);
    StageEnd *instant = ends + stages;
    step_load_slowest(step, VIEW_ACTUAL);
    pipeline_walk(step->pipeline, step->legs, ends);
    uint32_t busiest = 0;
    for (uint32_t stage = 1; stage < stages; stage++)
        busiest =
            ends[stage].finish_s - ends[stage].idle_s > ends[busiest].finish_s - ends[busiest].idle_s ? stage : busiest;
    StepSplit split = {.cause_s = {0}};
    step_price_legs(step, busiest, &split);
    /* The bubble is the wait that would remain if transfers arrived at once. The rest is their doing. */
    for (uint32_t leg = 0; leg < schedule_legs(step->shape); leg++)
        step->legs[leg].send_s = 0;
    pipeline_walk(step->pipeline, step->legs, instant);
    const double steady_s = ending.reduced_s + ending.update_s + ending.gather_s;
    split.cause_s[STEP_BUBBLE] = fmin(waiting_s(instant, busiest, last), waiting_s(ends, busiest, last));
    split.cause_s[STEP_PP] += waiting_s(ends, busiest, last) - split.cause_s[STEP_BUBBLE];
    split.cause_s[STEP_DP] =
        fmax(0, ending.reduced_s - fmax(ends[last].finish_s, ends[busiest].finish_s)) + ending.gather_s;
    split.cause_s[STEP_OPTIMIZER] = ending.update_s;
    const double uneven = step->variation.sequences * training_routing_spread(step->job.training, step->job.replicas);
    split.cause_s[STEP_IMBALANCE] += steady_s * (uneven - 1);
    const double factor = training_step_factor(step->job.training);
    split.cause_s[STEP_JITTER] =
        steady_s * fmax(0, step->variation.sequences * (ending.spread / factor) * step->variation.jitter - uneven);
    for (StepCause cause = 0; cause < STEP_CAUSES; cause++)
        split.cause_s[cause] *= factor;
    free(ends);
    return split;
}

typedef struct {
    PipelineShape shape;
    SpanVisitor *visit;
    void *visitor;
} Tracer;

static void trace_task(void *context, Task task, double start_s, double end_s) {
    static const char *const kinds[PASSES] = {"forward", "backward", "weights"};
    const Tracer *tracer = context;
    const char *kind = kinds[schedule_pass(tracer->shape, task.leg)];
    tracer->visit(tracer->visitor, task.stage, kind,
                  label_format("%s %u, chunk %u", kind, task.microbatch, schedule_chunk(tracer->shape, task.leg)).text,
                  start_s, end_s);
}

uint32_t step_trace(Step *step, SpanVisitor *visit, void *visitor) {
    const Ending ending = step_ending(step, VIEW_ACTUAL, NULL);
    const uint32_t replica = step_load_slowest(step, VIEW_ACTUAL);
    const double updated_s = ending.reduced_s + ending.update_s;
    StageEnd *ends = NEW(StageEnd, step->shape.stages);
    pipeline_walk_in_detail(
        step->pipeline, step->legs, ends,
        &(WalkDetail){.weights = NULL,
                      .visit = trace_task,
                      .visitor = &(Tracer){.shape = step->shape, .visit = visit, .visitor = visitor}});
    for (uint32_t stage = 0; stage < step->shape.stages; stage++) {
        visit(visitor, stage, "sync", "wait and reduce gradients", ends[stage].finish_s,
              fmax(ends[stage].finish_s, ending.reduced_s));
        visit(visitor, stage, "optimizer", "optimiser", ending.reduced_s, updated_s);
        visit(visitor, stage, "sync", "gather weights", updated_s, updated_s + ending.gather_s);
        visit(visitor, stage, "jitter", "jitter and uneven sequences, summed", updated_s + ending.gather_s,
              step_total_s(step, ending) / training_step_factor(step->job.training));
    }
    free(ends);
    return replica;
}

/* The ranks on the same tray as `rank` stand next to it, unless spares have been mixed in. */
static GpuRange ranks_of_laggard(const Step *step, uint32_t rank, Laggard *laggard) {
    const Pool *pool = step->job.fabric->links->pool;
    const GpuId gpu = step->job.ranks[rank];
    const uint32_t size = pool->platform->gpus_per_tray;
    const uint32_t rail = pool_rail_of(pool, gpu);
    const uint32_t first = rank - rail;
    bool whole_tray = rank >= rail && first + size <= step->gpus;
    for (uint32_t i = 0; whole_tray && i < size; i++)
        whole_tray =
            step->job.ranks[first + i].index == gpu.index - rail + i && step->speeds[first + i] == step->speeds[rank];
    *laggard = (Laggard){.kind = whole_tray ? PART_TRAY : PART_GPU,
                         .index = whole_tray ? pool_tray_of(pool, gpu) : gpu.index,
                         .speed = step->speeds[rank]};
    return whole_tray ? (GpuRange){.first = first, .count = size} : (GpuRange){.first = rank, .count = 1};
}

static double time_with(Step *step, GpuRange ranks, double speed) {
    for (uint32_t rank = ranks.first; rank < ranks.first + ranks.count; rank++)
        step_set_speed(step, rank, speed);
    step_refresh(step);
    return step_total_s(step, step_ending(step, VIEW_UNCAPPED, NULL));
}

static uint32_t slowest_of(const Step *step, GpuRange ranks) {
    uint32_t slowest = ranks.first;
    for (uint32_t rank = ranks.first + 1; rank < ranks.first + ranks.count; rank++)
        slowest = step->speeds[rank] < step->speeds[slowest] ? rank : slowest;
    return slowest;
}

/* Of the slow GPUs that the last replica to finish waits for, the one with the longest work; else the slowest of all.
 */
static uint32_t find_culprit(Step *step) {
    const Training *training = step->job.training;
    const uint32_t replica = step_load_slowest(step, VIEW_UNCAPPED);
    uint32_t culprit = slowest_of(step, (GpuRange){.first = 0, .count = step->gpus});
    double longest_s = 0;
    for (uint32_t stage = 0; stage < step->shape.stages; stage++) {
        const uint32_t lockstep_group =
            (stage * step->job.replicas + replica) * training_cell_gpus(training) / step->lockstep_group_gpus;
        const uint32_t rank = slowest_of(
            step, (GpuRange){.first = lockstep_group * step->lockstep_group_gpus, .count = step->lockstep_group_gpus});
        double busy_s = 0;
        for (uint32_t leg = 0; leg < schedule_legs(step->shape); leg++)
            busy_s += schedule_stage(step->shape, leg) == stage ? step->legs[leg].run_s : 0;
        if (step->speeds[rank] < 1 && busy_s > longest_s) {
            longest_s = busy_s;
            culprit = rank;
        }
    }
    return culprit;
}

Laggards step_find_laggards(Step *step) {
    const double actual_s = step_total_s(step, step_ending(step, VIEW_UNCAPPED, NULL));
    Laggards found = {.gain_all = actual_s / step_total_s(step, step_ending(step, VIEW_FULL_SPEED, NULL)) - 1};
    GpuRange ranks[MOST_LAGGARDS];
    for (uint32_t rank = 0; rank < step->gpus; rank++)
        found.slow_gpus += step->speeds[rank] < 1;
    for (; found.count < MOST_LAGGARDS; found.count++) {
        const uint32_t slowest = find_culprit(step);
        if (step->speeds[slowest] == 1)
            break;
        ranks[found.count] = ranks_of_laggard(step, slowest, &found.items[found.count]);
        found.items[found.count].gain_with_earlier = actual_s / time_with(step, ranks[found.count], 1) - 1;
    }
    for (size_t i = 0; i < found.count; i++)
        time_with(step, ranks[i], found.items[i].speed);
    for (size_t i = 0; i < found.count; i++) {
        found.items[i].gain_alone = actual_s / time_with(step, ranks[i], 1) - 1;
        time_with(step, ranks[i], found.items[i].speed);
    }
    return found;
}
