#include "models/workload/step.h"

#include "models/workload/pipeline.h"
#include "sim/max_tree.h"

#include <math.h>
#include <string.h>

enum { JITTER_FREE_GPUS = 8 };

typedef enum { VIEW_ACTUAL, VIEW_FULL_SPEED, VIEWS } View;

/* All that a replica's walk depends on, for one of its stages. */
typedef struct {
    double slowness; /* 1 / speed */
    double exchange_s[EXCHANGE_DP];
} Cell;

/* The last walk. Neighbouring replicas usually have the very same inputs. */
typedef struct {
    Cell *cells;
    StageEnd *ends;
} Memo;

struct Step {
    PlacedJob job;
    const Conditions *speeds;
    bool exact;
    PipelineShape shape;
    Chunk *chunks;
    Pipeline *pipeline;
    Exchanges *exchanges;
    Worklist dirty; /* replicas */
    Cell *cells;
    Leg *legs;
    double *optimizer_s;      /* for each stage */
    MaxTree *slowness;        /* for each stage, over the replicas */
    MaxTree *finish_s[VIEWS]; /* likewise */
    Memo memos[VIEWS];
};

Step *step_create(PlacedJob job, const Conditions *speeds, bool exact) {
    const Training *training = job.training;
    const PipelineShape shape = training_shape(training, job.replicas);
    Step *step = NEW(Step, 1);
    *step = (Step){.job = job,
                   .speeds = speeds,
                   .exact = exact,
                   .shape = shape,
                   .chunks = roofline_chunks(training),
                   .pipeline = pipeline_create(shape),
                   .dirty = worklist_create(job.replicas),
                   .cells = NEW(Cell, shape.stages),
                   .legs = NEW(Leg, schedule_legs(shape)),
                   .optimizer_s = NEW(double, shape.stages),
                   .slowness = NEW(MaxTree, shape.stages)};
    step->exchanges = exchanges_create(job, step->chunks);
    for (View view = 0; view < VIEWS; view++) {
        step->memos[view] = (Memo){NEW(Cell, shape.stages), NEW(StageEnd, shape.stages)};
        step->finish_s[view] = NEW(MaxTree, shape.stages);
    }
    for (uint32_t stage = 0; stage < shape.stages; stage++) {
        step->optimizer_s[stage] = roofline_optimizer_s(training, step->chunks, stage, job.replicas);
        step->slowness[stage] = max_tree_create(job.replicas);
        for (View view = 0; view < VIEWS; view++)
            step->finish_s[view][stage] = max_tree_create(job.replicas);
    }
    for (uint32_t replica = 0; replica < job.replicas; replica++)
        worklist_add(&step->dirty, replica);
    return step;
}

static void destroy_trees(MaxTree *trees, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        max_tree_destroy(&trees[i]);
    free(trees);
}

void step_destroy(Step *step) {
    if (!step)
        return;
    for (View view = 0; view < VIEWS; view++) {
        destroy_trees(step->finish_s[view], step->shape.stages);
        free(step->memos[view].cells);
        free(step->memos[view].ends);
    }
    destroy_trees(step->slowness, step->shape.stages);
    exchanges_destroy(step->exchanges);
    pipeline_destroy(step->pipeline);
    worklist_destroy(&step->dirty);
    free(step->chunks);
    free(step->cells);
    free(step->legs);
    free(step->optimizer_s);
    free(step);
}

void step_note_speed(Step *step, uint32_t rank) {
    const uint32_t lockstep = training_lockstep_gpus(step->job.training), cell = training_cell_gpus(step->job.training);
    for (uint32_t peer = 0; peer < lockstep; peer += cell)
        worklist_add(&step->dirty, (rank / lockstep * lockstep + peer) / cell % step->job.replicas);
}

void step_move_ranks(Step *step, const uint32_t *ranks, size_t count) {
    for (size_t i = 0; i < count; i++) {
        step_note_speed(step, ranks[i]);
        exchanges_note_move(step->exchanges, ranks[i]);
    }
    exchanges_reroute(step->exchanges);
}

static double speed_of(const Step *step, GpuId gpu) {
    return conditions_health(step->speeds, PART_GPU, gpu.index);
}

static GpuId slowest_around(const Step *step, uint32_t cell) {
    const uint32_t size = training_lockstep_gpus(step->job.training);
    const GpuId *gpus = step->job.ranks + cell * training_cell_gpus(step->job.training) / size * size;
    GpuId slowest = gpus[0];
    for (uint32_t i = 1; i < size; i++)
        slowest = speed_of(step, gpus[i]) < speed_of(step, slowest) ? gpus[i] : slowest;
    return slowest;
}

static void load_replica(Step *step, uint32_t replica) {
    for (uint32_t stage = 0; stage < step->shape.stages; stage++) {
        const uint32_t cell = stage * step->job.replicas + replica;
        step->cells[stage].slowness = 1 / speed_of(step, slowest_around(step, cell));
        for (ExchangeKind kind = 0; kind < EXCHANGE_DP; kind++)
            step->cells[stage].exchange_s[kind] = exchanges_cell_s(step->exchanges, kind, cell);
    }
}

/* Compute hides part of a transfer, but never more than its own length. */
static double exposed_s(double transfer_s, double exposed_share, double *cover_s) {
    const double hidden_s = fmin((1 - exposed_share) * transfer_s, *cover_s);
    *cover_s -= hidden_s;
    return transfer_s - hidden_s;
}

/* Prices one leg for the loaded replica, and adds its time to `split`. */
static Leg price_leg(const Step *step, uint32_t leg, StepSplit *split) {
    const Framework *framework = step->job.training->framework;
    const uint32_t chunk = schedule_chunk(step->shape, leg), legs = schedule_legs(step->shape);
    const bool backward = schedule_is_backward(step->shape, leg), sends = leg + 1 != legs / 2 && leg + 1 != legs;
    const Cell *cell = &step->cells[schedule_stage(step->shape, leg)];
    const Work *work = &step->chunks[chunk].work[backward];
    const double compute_s = work_compute_s(work) * cell->slowness;
    double cover_s = compute_s;
    const double tp_s = exposed_s(work->tp_calls * cell->exchange_s[EXCHANGE_TP], framework->tp_exposed, &cover_s);
    const double cp_s = exposed_s(work->cp_calls * cell->exchange_s[EXCHANGE_CP], framework->cp_exposed, &cover_s);
    /* Only an interleaved schedule has another micro-batch's compute at hand to hide the experts' transfers. */
    const double ep_s = exposed_s(work->ep_calls * cell->exchange_s[EXCHANGE_EP],
                                  step->shape.chunks_per_stage > 1 ? framework->ep_exposed : 1, &cover_s);
    const double send_s = sends ? cell->exchange_s[backward ? EXCHANGE_BACKWARD : EXCHANGE_FORWARD] : 0;
    split->cause_s[STEP_MATMUL] += work->matmul_s * cell->slowness;
    split->cause_s[STEP_ATTENTION] += work->attention_s * cell->slowness;
    split->cause_s[STEP_ELEMENTWISE] += work->elementwise_s * cell->slowness;
    split->cause_s[STEP_TP] += tp_s;
    split->cause_s[STEP_CP] += cp_s;
    split->cause_s[STEP_EP] += ep_s;
    split->cause_s[STEP_HOST] += work->host_s;
    split->cause_s[STEP_PP] += framework->pp_exposed * send_s;
    return (Leg){compute_s + work->host_s + tp_s + cp_s + ep_s, send_s, framework->pp_exposed * send_s};
}

static const StageEnd *walk(Step *step, View view) {
    const size_t size = step->shape.stages * sizeof(Cell);
    for (View other = 0; other < VIEWS && !step->exact; other++)
        if (memcmp(step->memos[other].cells, step->cells, size) ==
            0) /* NOLINT(bugprone-suspicious-memory-comparison): equal bits are wanted */
            return step->memos[other].ends;
    Memo *memo = &step->memos[view];
    StepSplit ignored = {{0}};
    for (uint32_t leg = 0; leg < schedule_legs(step->shape); leg++)
        step->legs[leg] = price_leg(step, leg, &ignored);
    if (step->exact)
        pipeline_simulate(step->shape, step->legs, memo->ends);
    else
        pipeline_walk(step->pipeline, step->legs, memo->ends);
    memcpy(memo->cells, step->cells, size);
    return memo->ends;
}

static void price_replica(Step *step, uint32_t replica) {
    const uint32_t stages = step->shape.stages;
    bool nominal = true;
    load_replica(step, replica);
    const StageEnd *ends = walk(step, VIEW_ACTUAL);
    for (uint32_t stage = 0; stage < stages; stage++) {
        max_tree_set(&step->finish_s[VIEW_ACTUAL][stage], replica, ends[stage].finish_s);
        max_tree_set(&step->slowness[stage], replica, step->cells[stage].slowness);
        nominal = nominal && step->cells[stage].slowness == 1;
        step->cells[stage].slowness = 1;
    }
    ends = nominal ? ends : walk(step, VIEW_FULL_SPEED);
    for (uint32_t stage = 0; stage < stages; stage++)
        max_tree_set(&step->finish_s[VIEW_FULL_SPEED][stage], replica, ends[stage].finish_s);
}

/* The stages that end each half of the step last, and when. */
typedef struct {
    uint32_t reducing_stage, gathering_stage;
    double reduced_s, update_s, jitter_s;
} Ending;

static double optimizer_s(const Step *step, View view, uint32_t stage) {
    return step->optimizer_s[stage] * (view == VIEW_ACTUAL ? max_tree_value(&step->slowness[stage]) : 1);
}

/* Clipping needs the norm of every stage's gradients, so no stage updates before all have reduced. */
static Ending find_ending(const Step *step, View view) {
    const Training *training = step->job.training;
    Ending ending = {0};
    for (uint32_t stage = 0; stage < step->shape.stages; stage++) {
        const double sync_s = exchanges_sync_s(step->exchanges, stage);
        const double reduced_s = max_tree_value(&step->finish_s[view][stage]) + sync_s,
                     update_s = optimizer_s(step, view, stage) + sync_s;
        ending.reducing_stage = reduced_s > ending.reduced_s ? stage : ending.reducing_stage;
        ending.gathering_stage = update_s > ending.update_s ? stage : ending.gathering_stage;
        ending.reduced_s = fmax(ending.reduced_s, reduced_s);
        ending.update_s = fmax(ending.update_s, update_s);
    }
    const double doublings =
        fmax(0, log2((double)training_replica_gpus(training) * step->job.replicas / JITTER_FREE_GPUS));
    ending.jitter_s = (ending.reduced_s + ending.update_s) * training->framework->jitter_per_doubling * doublings;
    return ending;
}

static double total_s(Ending ending) {
    return ending.reduced_s + ending.update_s + ending.jitter_s;
}

StepTime step_price(Step *step) {
    exchanges_update(step->exchanges, &step->dirty);
    if (exchanges_cut_off(step->exchanges))
        return (StepTime){INFINITY, INFINITY, INFINITY};
    for (uint32_t replica = 0; step->exact && replica < step->job.replicas; replica++)
        worklist_add(&step->dirty, replica);
    LIST_EACH (replica, step->dirty.pending)
        price_replica(step, *replica);
    worklist_clear(&step->dirty);
    return (StepTime){total_s(find_ending(step, VIEW_ACTUAL)), total_s(find_ending(step, VIEW_FULL_SPEED)),
                      exchanges_checkpoint_s(step->exchanges)};
}

static uint32_t slowest_replica(const Step *step, Ending ending) {
    return (uint32_t)max_tree_index(&step->finish_s[VIEW_ACTUAL][ending.reducing_stage]);
}

/* The time for which `stage` is idle until the loaded replica's `last` stage has finished too. */
static double waiting_s(const StageEnd *ends, uint32_t stage, uint32_t last) {
    return ends[stage].idle_s + fmax(0, ends[last].finish_s - ends[stage].finish_s);
}

/* The bubble is the wait that would remain if transfers arrived at once. The rest is their doing. */
static void split_waiting(Step *step, const StageEnd *ends, uint32_t stage, uint32_t last, StepSplit *split) {
    StageEnd *instant = NEW(StageEnd, step->shape.stages);
    for (uint32_t leg = 0; leg < schedule_legs(step->shape); leg++)
        step->legs[leg].send_s = 0;
    pipeline_walk(step->pipeline, step->legs, instant);
    split->cause_s[STEP_BUBBLE] = fmin(waiting_s(instant, stage, last), waiting_s(ends, stage, last));
    split->cause_s[STEP_PP] += waiting_s(ends, stage, last) - split->cause_s[STEP_BUBBLE];
    free(instant);
}

StepSplit step_split(Step *step) {
    const Ending ending = find_ending(step, VIEW_ACTUAL);
    load_replica(step, slowest_replica(step, ending));
    const StageEnd *ends = walk(step, VIEW_ACTUAL);
    uint32_t busiest = 0;
    for (uint32_t stage = 1; stage < step->shape.stages; stage++)
        if (ends[stage].finish_s - ends[stage].idle_s > ends[busiest].finish_s - ends[busiest].idle_s)
            busiest = stage;
    StepSplit split = {{0}}, ignored = {{0}};
    for (uint32_t leg = 0; leg < schedule_legs(step->shape); leg++)
        step->legs[leg] = price_leg(step, leg, schedule_stage(step->shape, leg) == busiest ? &split : &ignored);
    for (StepCause cause = 0; cause < STEP_CAUSES; cause++)
        split.cause_s[cause] *= step->shape.microbatches;
    split_waiting(step, ends, busiest, ending.reducing_stage, &split);
    const double drained_s = fmax(ends[ending.reducing_stage].finish_s, ends[busiest].finish_s);
    split.cause_s[STEP_DP] = (ending.reduced_s - drained_s) + exchanges_sync_s(step->exchanges, ending.gathering_stage);
    split.cause_s[STEP_OPTIMIZER] = optimizer_s(step, VIEW_ACTUAL, ending.gathering_stage);
    split.cause_s[STEP_JITTER] = ending.jitter_s;
    return split;
}

GpuId step_slowest_gpu(const Step *step) {
    uint32_t worst = 0;
    for (uint32_t stage = 1; stage < step->shape.stages; stage++)
        worst = max_tree_value(&step->slowness[stage]) > max_tree_value(&step->slowness[worst]) ? stage : worst;
    return slowest_around(step, worst * step->job.replicas + (uint32_t)max_tree_index(&step->slowness[worst]));
}
