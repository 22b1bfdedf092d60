/* Pricing a step, and keeping its price current. */
#include "models/workload/step_state.h"
#include "models/workload/step_walks.h"
#include "models/workload/sync.h"
#include "sim/base/extremes.h"

#include <string.h>

void step_price_constants(Step *step) {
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
    job.most_replicas = larger(job.replicas, job.most_replicas);
    const uint32_t most_gpus = job.most_replicas * training_replica_gpus(job.training);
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
                   .speeds = NEW(double, most_gpus),
                   .clocks = job.fabric->links->pool->clocks.gpus,
                   .dirty_lockstep_groups = worklist_create(most_gpus / lockstep_group_gpus),
                   .dirty_replicas = worklist_create(job.most_replicas),
                   .cells = NEW(Cell, shape.stages),
                   .legs = NEW(Leg, schedule_legs(shape)),
                   .optimizer_s = NEW(double, shape.stages),
                   .slowness = max_rows_create(job.most_replicas, (size_t)VIEWS * shape.stages),
                   .finish_s = max_rows_create(job.most_replicas, (size_t)VIEWS * shape.stages),
                   .syncs = NEW(StageSync, shape.stages)};
    step->exchanges = exchanges_create(job, step->chunks);
    step->walks = step_walks_create(step);
    step_price_constants(step);
    for (uint32_t rank = 0; rank < gpus; rank++)
        step_note_speed(step, rank);
    return step;
}

void step_destroy(Step *step) {
    if (!step)
        return;
    max_rows_destroy(&step->finish_s);
    max_rows_destroy(&step->slowness);
    step_walks_destroy(step->walks);
    exchanges_destroy(step->exchanges);
    pipeline_destroy(step->pipeline);
    worklist_destroy(&step->dirty_lockstep_groups);
    worklist_destroy(&step->dirty_replicas);
    free(step->speeds);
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

void step_note_clocks(Step *step, GpuRange ranks) {
    const uint32_t last = (ranks.first + ranks.count - 1) / step->lockstep_group_gpus;
    for (uint32_t lockstep_group = ranks.first / step->lockstep_group_gpus; lockstep_group <= last; lockstep_group++)
        worklist_add(&step->dirty_lockstep_groups, lockstep_group);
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
    step_price_constants(step);
    step_walks_forget(step->walks);
}

void step_retune(Step *step) {
    take_constants(step);
    exchanges_retune(step->exchanges, &step->dirty_replicas);
    dirty_every_replica(step);
}

void step_set_variation(Step *step, Variation variation) {
    step->variation = variation;
}

static double cell_slowness(const Step *step, uint32_t stage, uint32_t replica, View view) {
    return max_rows_row(&step->slowness, replica)[step_column(step, view, stage)];
}

void step_load_replica(Step *step, uint32_t replica, View view) {
    for (uint32_t stage = 0; stage < step->shape.stages; stage++) {
        Cell *cell = &step->cells[stage];
        cell->slowness = cell_slowness(step, stage, replica, view);
        memcpy(cell->exchange_s, exchanges_cell_s(step->exchanges, stage, replica), sizeof cell->exchange_s);
    }
}

/* Whether the replica has the same speeds in this view as in the one before it. */
static bool repeats_last_view(const Step *step, uint32_t replica, View view) {
    if (view == VIEW_ACTUAL)
        return false;
    for (uint32_t stage = 0; stage < step->shape.stages; stage++)
        if (cell_slowness(step, stage, replica, view) != cell_slowness(step, stage, replica, view - 1))
            return false;
    return true;
}

static uint32_t ask_for_walk(Step *step, uint32_t replica, View view) {
    step_load_replica(step, replica, view);
    return step_walks_ask(step->walks, step->cells);
}

static void walk_dirty_replicas(Step *step) {
    const uint32_t *replicas = step->dirty_replicas.pending.items;
    const size_t count = step->dirty_replicas.pending.count, stages = step->shape.stages;
    uint32_t(*walks)[VIEWS] = memory_new(count, sizeof *walks);
    step_walks_trim(step->walks);
    for (size_t i = 0; i < count; i++)
        for (View view = 0; view < VIEWS; view++)
            walks[i][view] =
                repeats_last_view(step, replicas[i], view) ? walks[i][view - 1] : ask_for_walk(step, replicas[i], view);
    const double *table_s = step_walks_make(step->walks);
    for (size_t i = 0; i < count; i++) {
        double *finish_s = max_rows_edit(&step->finish_s, replicas[i]);
        for (View view = 0; view < VIEWS; view++)
            memcpy(finish_s + step_column(step, view, 0), table_s + walks[i][view] * stages, stages * sizeof *table_s);
    }
    free(walks);
}

/* The slow, plain twin of `walk_dirty_replicas`. */
static void simulate_dirty_replicas(Step *step) {
    StageEnd *ends = NEW(StageEnd, step->shape.stages);
    LIST_EACH (replica, step->dirty_replicas.pending)
        for (View view = 0; view < VIEWS; view++) {
            if (!repeats_last_view(step, *replica, view)) {
                step_load_replica(step, *replica, view);
                step_price_legs(step, 0, NULL);
                pipeline_simulate(step->shape, step->legs, ends);
            }
            for (uint32_t stage = 0; stage < step->shape.stages; stage++)
                max_rows_edit(&step->finish_s, *replica)[step_column(step, view, stage)] = ends[stage].finish_s;
        }
    free(ends);
}

/* One over the lowest speed of the group's ranks, in each view. */
static void find_slowness(const Step *step, uint32_t first_rank, double slowness[VIEWS]) {
    double actual = 1, unthrottled = 1, uncapped = 1, nominal = 1;
    for (uint32_t rank = first_rank; rank < first_rank + step->lockstep_group_gpus; rank++) {
        const GpuClock *clock = &step->clocks[step->job.ranks[rank].index];
        const double health = step->speeds[rank];
        actual = least_of(actual, health * clock->actual);
        unthrottled = least_of(unthrottled, health * clock->capped);
        uncapped = least_of(uncapped, health * clock->configured);
        nominal = least_of(nominal, clock->configured);
    }
    slowness[VIEW_ACTUAL] = 1 / (step->conditions ? actual : nominal);
    slowness[VIEW_UNTHROTTLED] = 1 / (step->conditions ? unthrottled : nominal);
    slowness[VIEW_UNCAPPED] = 1 / uncapped;
    slowness[VIEW_FULL_SPEED] = 1 / nominal;
}

static void set_slowness(Step *step, uint32_t cell, const double slowness[VIEWS]) {
    const uint32_t stage = cell / step->job.replicas, replica = cell % step->job.replicas;
    bool differs = false;
    for (View view = 0; view < VIEWS; view++)
        differs |= cell_slowness(step, stage, replica, view) != slowness[view];
    if (!differs)
        return;
    double *row = max_rows_edit(&step->slowness, replica);
    for (View view = 0; view < VIEWS; view++)
        row[step_column(step, view, stage)] = slowness[view];
    worklist_add(&step->dirty_replicas, replica);
}

static void refresh_lockstep_groups(Step *step) {
    const uint32_t cells = step->lockstep_group_gpus / training_cell_gpus(step->job.training);
    LIST_EACH (lockstep_group, step->dirty_lockstep_groups.pending) {
        double slowness[VIEWS];
        find_slowness(step, *lockstep_group * step->lockstep_group_gpus, slowness);
        for (uint32_t cell = 0; cell < cells; cell++)
            set_slowness(step, *lockstep_group * cells + cell, slowness);
    }
    worklist_clear(&step->dirty_lockstep_groups);
    max_rows_settle(&step->slowness);
}

void step_refresh(Step *step) {
    refresh_lockstep_groups(step);
    if (step->exact)
        simulate_dirty_replicas(step);
    else if (step->dirty_replicas.pending.count)
        walk_dirty_replicas(step);
    worklist_clear(&step->dirty_replicas);
    max_rows_settle(&step->finish_s);
    price_syncs(step);
}

/* Clipping needs the norm of every stage's gradients, so no stage updates before all have reduced. */
Ending step_ending(const Step *step, View view, const double *finish_s) {
    const Training *training = step->job.training;
    const double *last_s = finish_s ? finish_s : max_rows_largest(&step->finish_s) + step_column(step, view, 0);
    const double *slowness = max_rows_largest(&step->slowness) + step_column(step, view, 0);
    Ending ending = {.spread = step->rank_spread};
    for (uint32_t stage = 0; stage < step->shape.stages; stage++) {
        const StageSync *sync = &step->syncs[stage];
        const double update_s = step->optimizer_s[stage] * slowness[stage] + training->framework->step_overhead_s;
        if (last_s[stage] + sync->reduce_s > ending.reduced_s) {
            ending.reducing_stage = stage;
            ending.reduced_s = last_s[stage] + sync->reduce_s;
        }
        if (update_s + sync->gather_s > ending.update_s + ending.gather_s) {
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
    const uint32_t replica = (uint32_t)max_rows_index(&step->finish_s, step_column(step, VIEW_ACTUAL, 0));
    take_constants(step);
    price_syncs(step);
    const size_t walk = ask_for_walk(step, replica, VIEW_ACTUAL);
    return step_total_s(step, step_ending(step, VIEW_ACTUAL, step_walks_make(step->walks) + walk * step->shape.stages));
}
