/* The inside of `Step`, shared by the files that implement step.h. */
#pragma once

#include "models/workload/overlap.h"
#include "models/workload/pipeline_batch.h"
#include "models/workload/step.h"
#include "sim/base/max_rows.h"

/* Each leaves out one more cause of slowness, as in `StepTime`. */
typedef enum { VIEW_ACTUAL, VIEW_UNTHROTTLED, VIEW_UNCAPPED, VIEW_FULL_SPEED, VIEWS } View;

/* All that a replica's walk depends on, for one of its stages. */
typedef struct {
    double slowness; /* 1 / speed */
    double exchange_s[PIPELINE_EXCHANGES];
} Cell;

typedef struct StepWalks StepWalks;

/* What the data-parallel sync adds to a stage, at the end of a step and at the start of the next. */
typedef struct {
    double transfer_s; /* on the links, when these were worked out */
    double reduce_s, gather_s;
} StageSync;

struct Step {
    PlacedJob job;
    const Conditions *conditions;
    bool exact;
    PipelineShape shape;
    ExposedShares exposed;
    double rank_spread;
    StageSync *syncs; /* for each stage */
    Chunk *chunks;
    Pipeline *pipeline;
    Exchanges *exchanges;
    Variation variation;
    /* A lockstep group is a run of ranks that wait for each other in every layer, and so run at the speed of their
     * slowest. */
    uint32_t gpus, lockstep_group_gpus;
    double *speeds;         /* the health of each rank's GPU */
    const GpuClock *clocks; /* of the pool */
    Worklist dirty_lockstep_groups, dirty_replicas;
    Cell *cells; /* of the replica that is loaded */
    Leg *legs;
    double *optimizer_s;        /* for each stage */
    MaxRows slowness, finish_s; /* a row for each replica; see `step_column` */
    StepWalks *walks;
};

/* The stage that is last to reduce its gradients, and the times of what ends the step. */
typedef struct {
    uint32_t reducing_stage;
    double reduced_s, update_s, gather_s;
    double spread; /* the factor for the wait between ranks that every measured run has */
} Ending;

/* Works out all that follows from the chunks, the constants and the number of replicas. */
void step_price_constants(Step *step);
/* Walks the replicas that have changed. */
void step_refresh(Step *step);
void step_load_replica(Step *step, uint32_t replica, View view);
/* Loads the last replica to finish, prices its legs, and returns it. */
uint32_t step_load_slowest(Step *step, View view);
/* Fills `legs` for the loaded replica. The time of the legs on `stage` is added to `split`, if there is one. */
void step_price_legs(Step *step, uint32_t stage, StepSplit *split);
/* Turns the `legs` of a replica with the cells `before` into those of one with `cells`, pricing only what differs. If
 * `before` is NULL, all are priced. */
void step_reprice_legs(const Step *step, const Cell *before, const Cell *cells, ReplicaLegs *legs);
/* `finish_s` has the time at which each stage's last replica finishes, or is NULL to take it from `view`. */
Ending step_ending(const Step *step, View view, const double *finish_s);
double step_total_s(const Step *step, Ending ending);

/* The column of `slowness` and `finish_s` that has a stage in a view. */
static inline size_t step_column(const Step *step, View view, uint32_t stage) {
    return (size_t)view * step->shape.stages + stage;
}

static inline const Work *step_work(const Step *step, uint32_t leg) {
    return &step->chunks[schedule_chunk(step->shape, leg)].work[schedule_pass(step->shape, leg)];
}
