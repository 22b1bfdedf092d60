/* Pricing a step, and keeping its price current. */
#include "models/workload/step_state.h"
#include "models/workload/sync.h"

#include <string.h>

static MaxTree *create_trees(uint32_t count, uint32_t size) {
    MaxTree *trees = NEW(MaxTree, count);
    for (uint32_t i = 0; i < count; i++)
        trees[i] = max_tree_create(size);
    return trees;
}

static void destroy_trees(MaxTree *trees, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        max_tree_destroy(&trees[i]);
    free(trees);
}

/* All that follows from the chunks and the constants. */
static void price_constants(Step *step) {
    step->exposed = overlap_of_job(step->job.training, step->job.replicas);
    step->rank_spread = training_rank_spread(step->job.training, step->job.replicas);
    for (uint32_t stage = 0; stage < step->shape.stages; stage++) {
        step->optimizer_s[stage] = roofline_optimizer_s(step->job.training, step->chunks, stage, step->job.replicas);
        step->syncs[stage].transfer_s = NAN;
    }
}

static void price_syncs(Step *step) {
    for (uint32_t stage = 0; stage < step->shape.stages; stage++) {
        const double transfer_s = exchanges_sync_s(step->exchanges, stage);
        const SyncStage sync = {.training = step->job.training,
                                .chunks = step->chunks,
                                .replicas = step->job.replicas,
                                .stage = stage,
                                .exposed_share = step->exposed.dp};
        if (transfer_s != step->syncs[stage].transfer_s)
            step->syncs[stage] = (StageSync){.transfer_s = transfer_s,
                                             .reduce_s = sync_exposed_s(sync, PASS_BACKWARD, transfer_s),
                                             .gather_s = sync_exposed_s(sync, PASS_FORWARD, transfer_s)};
    }
}

Step *step_create(PlacedJob job, const Conditions *speeds, bool exact) {
    const PipelineShape shape = training_shape(job.training, job.replicas);
    const uint32_t gpus = job.replicas * training_replica_gpus(job.training);
    const uint32_t lockstep_group_gpus = training_lockstep_gpus(job.training);
    Step *step = NEW(Step, 1);
    *step = (Step){.job = job,
                   .conditions = speeds,
                   .exact = exact,
                   .shape = shape,
                   .chunks = roofline_chunks(job.training),
                   .pipeline = pipeline_create(shape),
                   .variation = {.sequences = 1, .jitter = 1},
                   .gpus = gpus,
                   .lockstep_group_gpus = lockstep_group_gpus,
                   .speeds = NEW(double, gpus),
                   .clocks = job.fabric->links->pool->clocks.gpus,
                   .lockstep_group_slowness = memory_new(gpus / lockstep_group_gpus, sizeof(double[VIEWS])),
                   .dirty_lockstep_groups = worklist_create(gpus / lockstep_group_gpus),
                   .dirty_replicas = worklist_create(job.replicas),
                   .cells = NEW(Cell, shape.stages),
                   .legs = NEW(Leg, schedule_legs(shape)),
                   .optimizer_s = NEW(double, shape.stages),
                   .syncs = NEW(StageSync, shape.stages)};
    step->exchanges = exchanges_create(job, step->chunks);
    for (View view = 0; view < VIEWS; view++) {
        step->finish_s[view] = create_trees(shape.stages, job.replicas);
        step->slowness[view] = create_trees(shape.stages, job.replicas);
    }
    price_constants(step);
    for (uint32_t rank = 0; rank < gpus; rank++)
        step_note_speed(step, rank);
    return step;
}

void step_destroy(Step *step) {
    if (!step)
        return;
    for (View view = 0; view < VIEWS; view++) {
        destroy_trees(step->finish_s[view], step->shape.stages);
        destroy_trees(step->slowness[view], step->shape.stages);
    }
    for (const Memo *memo = step->memos; memo < step->memos + MEMOS; memo++) {
        free(memo->cells);
        free(memo->ends);
    }

    exchanges_destroy(step->exchanges);
    pipeline_destroy(step->pipeline);
    worklist_destroy(&step->dirty_lockstep_groups);
    worklist_destroy(&step->dirty_replicas);
    free(step->speeds);
    free(step->lockstep_group_slowness);
    free(step->chunks);
    free(step->cells);
    free(step->legs);
    free(step->optimizer_s);
    free(step->syncs);
    free(step);
}

void step_set_speed(Step *step, uint32_t rank, double speed) {
    step->speeds[rank] = speed;
    worklist_add(&step->dirty_lockstep_groups, rank / step->lockstep_group_gpus);
}

/* A GPU that is down stops the job, and its rank keeps the speed that it last ran at. */
void step_note_speed(Step *step, uint32_t rank) {
    const double speed = conditions_health(step->conditions, PART_GPU, step->job.ranks[rank].index);
    step_set_speed(step, rank, speed > 0 ? speed : step->speeds[rank]);
}

void step_move_ranks(Step *step, const uint32_t *ranks, size_t count) {
    for (size_t i = 0; i < count; i++) {
        step_note_speed(step, ranks[i]);
        exchanges_note_move(step->exchanges, ranks[i]);
    }
    exchanges_reroute(step->exchanges);
}

static void dirty_every_replica(Step *step) {
    for (uint32_t replica = 0; replica < step->job.replicas; replica++)
        worklist_add(&step->dirty_replicas, replica);
}

static void take_constants(Step *step) {
    Chunk *chunks = roofline_chunks(step->job.training);
    memcpy(step->chunks, chunks, training_chunks(step->job.training) * sizeof *chunks);
    free(chunks);
    price_constants(step);
    step->walks = 0;
}

void step_retune(Step *step) {
    take_constants(step);
    exchanges_retune(step->exchanges);
    dirty_every_replica(step);
}

void step_set_variation(Step *step, Variation variation) {
    step->variation = variation;
}

static double cell_slowness(const Step *step, uint32_t stage, uint32_t replica, View view) {
    return step->lockstep_group_slowness[(stage * step->job.replicas + replica) *
                                         training_cell_gpus(step->job.training) / step->lockstep_group_gpus][view];
}

void step_load_replica(Step *step, uint32_t replica, View view) {
    for (uint32_t stage = 0; stage < step->shape.stages; stage++) {
        step->cells[stage].slowness = cell_slowness(step, stage, replica, view);
        for (ExchangeKind kind = 0; (int)kind < PIPELINE_EXCHANGES; kind++)
            step->cells[stage].exchange_s[kind] =
                exchanges_cell_s(step->exchanges, kind, stage * step->job.replicas + replica);
    }
}

static Leg price_leg(const Step *step, uint32_t leg, const Cell *cell, StepSplit *split) {
    const ExposedShares *exposed = &step->exposed;
    const Pass pass = schedule_pass(step->shape, leg);
    const Work *work = step_work(step, leg);
    const uint32_t chain = schedule_chain(step->shape);
    const double compute_s = work_compute_s(work) * cell->slowness;
    double cover_s = compute_s;
    const double tp_s = overlap_exposed_s(work->tp_calls * cell->exchange_s[EXCHANGE_TP], exposed->tp, &cover_s);
    const double cp_s = overlap_exposed_s(work->cp_calls * cell->exchange_s[EXCHANGE_CP], exposed->cp, &cover_s);
    const double ep_s = overlap_exposed_s(work->ep_calls * cell->exchange_s[EXCHANGE_EP], exposed->ep, &cover_s);
    const double fsdp_s =
        overlap_exposed_s(work->fsdp_calls * cell->exchange_s[EXCHANGE_FSDP], exposed->fsdp, &cover_s);
    const double send_s = leg + 1 < chain && leg + 1 != chain / 2
                              ? cell->exchange_s[pass == PASS_BACKWARD ? EXCHANGE_BACKWARD : EXCHANGE_FORWARD]
                              : 0;
    const double stall_s = exposed->pp * send_s;
    const double busy_s = compute_s + tp_s + cp_s + ep_s + fsdp_s, host_s = overlap_host_wait_s(work, busy_s);
    if (split) {
        const double launching_s = overlap_host_wait_s(&(Work){.launch_s = work->launch_s}, busy_s);
        const double parts_s[STEP_CAUSES] = {
            [STEP_MATMUL] = work->matmul_s * cell->slowness,
            [STEP_ATTENTION] = work->attention_s * cell->slowness,
            [STEP_ELEMENTWISE] = work->elementwise_s * cell->slowness,
            [STEP_IMBALANCE] = work->imbalance_s * cell->slowness,
            [STEP_TP] = tp_s,
            [STEP_CP] = cp_s,
            [STEP_EP] = ep_s,
            [STEP_FSDP] = fsdp_s,
            [STEP_PP] = stall_s,
            [STEP_HOST] = launching_s,
            [STEP_OFFLOAD] = host_s - launching_s,
        };
        for (StepCause cause = 0; cause < STEP_CAUSES; cause++)
            split->cause_s[cause] += parts_s[cause] * step->shape.microbatches;
    }
    return (Leg){.run_s = compute_s + host_s + tp_s + cp_s + ep_s + fsdp_s,
                 .send_s = send_s,
                 .stall_s = stall_s,
                 .host_s = host_s,
                 .varying_s = work->attention_s * cell->slowness};
}

void step_price_legs(Step *step, uint32_t stage, StepSplit *split) {
    for (uint32_t leg = 0; leg < schedule_legs(step->shape); leg++) {
        const uint32_t own = schedule_stage(step->shape, leg);
        step->legs[leg] = price_leg(step, leg, &step->cells[own], own == stage ? split : NULL);
    }
}

static const StageEnd *walk(Step *step) {
    const size_t size = step->shape.stages * sizeof(Cell);
    for (size_t age = 1; age <= MEMOS && age <= step->walks && !step->exact; age++) {
        const Memo *known = &step->memos[(step->walks - age) % MEMOS];
        /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): equal bits are wanted */
        if (memcmp(known->cells, step->cells, size) == 0)
            return known->ends;
    }
    Memo *memo = &step->memos[step->walks++ % MEMOS];
    if (!memo->cells)
        *memo = (Memo){.cells = NEW(Cell, step->shape.stages), .ends = NEW(StageEnd, step->shape.stages)};
    step_price_legs(step, 0, NULL);
    if (step->exact)
        pipeline_simulate(step->shape, step->legs, memo->ends);
    else
        pipeline_walk(step->pipeline, step->legs, memo->ends);
    memcpy(memo->cells, step->cells, size);
    return memo->ends;
}

static void price_replica(Step *step, uint32_t replica) {
    const StageEnd *ends = NULL;
    step_load_replica(step, replica, VIEW_ACTUAL);
    for (View view = 0; view < VIEWS; view++) {
        for (uint32_t stage = 0; stage < step->shape.stages; stage++) {
            const double slowness = cell_slowness(step, stage, replica, view);
            ends = slowness == step->cells[stage].slowness ? ends : NULL;
            step->cells[stage].slowness = slowness;
            max_tree_set(&step->slowness[view][stage], replica, slowness);
        }
        ends = ends ? ends : walk(step);
        for (uint32_t stage = 0; stage < step->shape.stages; stage++)
            max_tree_set(&step->finish_s[view][stage], replica, ends[stage].finish_s);
    }
}

static void refresh_lockstep_group(Step *step, uint32_t lockstep_group) {
    const uint32_t first = lockstep_group * step->lockstep_group_gpus;
    const uint32_t cell_gpus = training_cell_gpus(step->job.training);
    double slowest[VIEWS] = {1, 1, 1, 1};
    for (uint32_t rank = first; rank < first + step->lockstep_group_gpus; rank++) {
        const GpuClock *clock = &step->clocks[step->job.ranks[rank].index];
        const double health = step->speeds[rank], nominal = clock->configured;
        const double speeds[VIEWS] = {step->conditions ? health * clock->actual : nominal,
                                      step->conditions ? health * clock->capped : nominal, health * nominal, nominal};
        for (View view = 0; view < VIEWS; view++)
            slowest[view] = speeds[view] < slowest[view] ? speeds[view] : slowest[view];
    }
    bool changed = false;
    for (View view = 0; view < VIEWS; view++) {
        changed = changed || step->lockstep_group_slowness[lockstep_group][view] != 1 / slowest[view];
        step->lockstep_group_slowness[lockstep_group][view] = 1 / slowest[view];
    }
    for (uint32_t rank = first; changed && rank < first + step->lockstep_group_gpus; rank += cell_gpus)
        worklist_add(&step->dirty_replicas, rank / cell_gpus % step->job.replicas);
}

void step_refresh(Step *step) {
    LIST_EACH (lockstep_group, step->dirty_lockstep_groups.pending)
        refresh_lockstep_group(step, *lockstep_group);
    worklist_clear(&step->dirty_lockstep_groups);
    LIST_EACH (replica, step->dirty_replicas.pending)
        price_replica(step, *replica);
    worklist_clear(&step->dirty_replicas);
    price_syncs(step);
}

/* Clipping needs the norm of every stage's gradients, so no stage updates before all have reduced. */
Ending step_ending(const Step *step, View view, const double *finish_s) {
    const Training *training = step->job.training;
    Ending ending = {.spread = step->rank_spread};
    for (uint32_t stage = 0; stage < step->shape.stages; stage++) {
        const StageSync *sync = &step->syncs[stage];
        const double finished_s = finish_s ? finish_s[stage] : max_tree_value(&step->finish_s[view][stage]);
        const double update_s = step->optimizer_s[stage] * max_tree_value(&step->slowness[view][stage]) +
                                training->framework->step_overhead_s;
        if (finished_s + sync->reduce_s > ending.reduced_s) {
            ending.reducing_stage = stage;
            ending.reduced_s = finished_s + sync->reduce_s;
        }
        if (update_s + sync->gather_s > ending.update_s + ending.gather_s) {
            ending.gathering_stage = stage;
            ending.update_s = update_s;
            ending.gather_s = sync->gather_s;
        }
    }
    /* The buildings' exchange is a mean over many steps, and no wait between ranks stretches it. */
    ending.gather_s +=
        exchanges_buildings_s(step->exchanges) / (ending.spread * step->variation.sequences * step->variation.jitter);
    return ending;
}

double step_total_s(const Step *step, Ending ending) {
    return (ending.reduced_s + ending.update_s + ending.gather_s) * ending.spread * step->variation.sequences *
           step->variation.jitter;
}

bool step_is_cut_off(const Step *step) {
    return exchanges_cut_off(step->exchanges);
}

StepTime step_price(Step *step) {
    exchanges_update(step->exchanges, &step->dirty_replicas);
    return step_is_cut_off(step) ? (StepTime){.actual_s = INFINITY,
                                              .unthrottled_s = INFINITY,
                                              .uncapped_s = INFINITY,
                                              .at_full_speed_s = INFINITY,
                                              .checkpoint_s = INFINITY}
                                 : step_price_connected(step);
}

StepTime step_price_connected(Step *step) {
    exchanges_update(step->exchanges, &step->dirty_replicas);
    if (step->exact)
        dirty_every_replica(step);
    step_refresh(step);
    double views_s[VIEWS];
    for (View view = 0; view < VIEWS; view++)
        views_s[view] = step_total_s(step, step_ending(step, view, NULL));
    return (StepTime){.actual_s = views_s[VIEW_ACTUAL],
                      .unthrottled_s = views_s[VIEW_UNTHROTTLED],
                      .uncapped_s = views_s[VIEW_UNCAPPED],
                      .at_full_speed_s = views_s[VIEW_FULL_SPEED],
                      .checkpoint_s = exchanges_checkpoint_s(step->exchanges)};
}

double step_estimate_s(Step *step) {
    const uint32_t replica = (uint32_t)max_tree_index(&step->finish_s[VIEW_ACTUAL][0]);
    take_constants(step);
    price_syncs(step);
    step_load_replica(step, replica, VIEW_ACTUAL);
    const StageEnd *ends = walk(step);
    double *finish_s = NEW(double, step->shape.stages);
    for (uint32_t stage = 0; stage < step->shape.stages; stage++)
        finish_s[stage] = ends[stage].finish_s;
    const double step_s = step_total_s(step, step_ending(step, VIEW_ACTUAL, finish_s));
    free(finish_s);
    return step_s;
}
