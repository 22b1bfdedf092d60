/* The time of one training step, with every GPU at its own speed and every transfer on its own links.
 *
 * Method:  the pipeline of each replica is walked, each cell at the speed of the slowest GPU that it keeps in step
 *          with. A stage reduces its gradients when all its replicas are done; then every stage updates its shard
 *          and gathers the weights. After a change only the replicas that it touched are priced again.
 * Checked: against --exact and a fresh build, in tests/models/workload/step_test.c. */
#pragma once

#include "models/facility/swing.h"
#include "models/workload/exchanges.h"
#include "sim/engine/random.h"

typedef struct Step Step;

/* The time of a step, and what it would be without each cause of slowness. All are INFINITY if the job is cut off. */
typedef struct {
    double actual_s;
    double unthrottled_s;   /* if no GPU were throttled by heat */
    double uncapped_s;      /* if, as well, none were capped below power.gpu_cap */
    double at_full_speed_s; /* if every GPU were nominal, on the same links */
    double checkpoint_s;    /* of one checkpoint, if the job writes them over the fabric; see `traffic_storage_s` */
} StepTime;

typedef enum {
    STEP_MATMUL,
    STEP_ATTENTION,
    STEP_ELEMENTWISE,
    STEP_OPTIMIZER,
    STEP_TP,
    STEP_CP,
    STEP_EP,
    STEP_FSDP,
    STEP_PP,
    STEP_DP,
    STEP_BUBBLE,
    STEP_HOST,
    STEP_OFFLOAD,
    STEP_IMBALANCE,
    STEP_JITTER,
    STEP_CAUSES,
} StepCause;

/* In every other cause the GPU waits. */
static inline bool step_cause_is_compute(StepCause cause) {
    return cause == STEP_MATMUL || cause == STEP_ATTENTION || cause == STEP_ELEMENTWISE || cause == STEP_OPTIMIZER;
}

static inline bool step_cause_is_transfer(StepCause cause) {
    return cause == STEP_TP || cause == STEP_CP || cause == STEP_EP || cause == STEP_FSDP || cause == STEP_PP ||
           cause == STEP_DP;
}

typedef struct {
    double cause_s[STEP_CAUSES];
} StepSplit;

/* Adds the job's traffic to the fabric, until the step is destroyed. `speeds` is NULL for nominal GPUs. */
Step *step_create(PlacedJob job, const Conditions *speeds, bool exact);
void step_destroy(Step *step);

/* After the health or the clock of a rank's GPU has changed. */
void step_note_speed(Step *step, uint32_t rank);
/* After only the clocks of these ranks' GPUs have changed. */
void step_note_clocks(Step *step, GpuRange ranks);
/* Prices a rank at `speed`, whatever its GPU's health, until the next `step_note_speed` for it. */
void step_set_speed(Step *step, uint32_t rank, double speed);
/* After these ranks have been given other GPUs. */
void step_move_ranks(Step *step, const uint32_t *ranks, size_t count);
/* After the job has changed its size, and `ranks` lists its GPUs anew. Its first `kept_replicas` keep their groups,
 * routes and prices, and only the others are routed and priced. False if the step must be made again instead, because
 * that is more than its `most_replicas` or each replica's batch changes. */
bool step_resize(Step *step, const GpuId *ranks, uint32_t replicas, uint32_t kept_replicas);
/* The fabric's traffic must have settled. */
StepTime step_price(Step *step);
/* Like `step_price`, for a job that goes on without the ranks that are cut off. Their transfers count as they last
 * did. */
StepTime step_price_connected(Step *step);

/* After the catalog's constants have changed. */
void step_retune(Step *step);
/* For calibration: the step of the replica that was slowest at the last pricing, with the training constants as they
 * are now and the links as they were. `step_retune` must come before the next pricing. */
double step_estimate_s(Step *step);

/* What varies from step to step, as ratios to a step in which nothing does. Both are 1 at first. */
typedef struct {
    double sequences, jitter;
} Variation;

/* Samples steps, as many as a fixed amount of work allows. It is done once for a layout; the ratios are then kept. */
Variation step_sample_variation(Step *step, RandomStream stream);
void step_set_variation(Step *step, Variation variation);

/* The functions below describe the last pricing. The split follows the busiest stage of the slowest replica. */
StepSplit step_split(Step *step);

/* Forward passes alone over the batches of so many steps, in one pipeline. It leaves `checkpoint_s` 0. */
StepTime step_price_forward(Step *step, uint32_t steps);

/* How long the job's mean GPU computes in a step, at the highest clock; and when each stage of its slowest replica
 * computes. */
double step_compute_s(const Step *step);
Profile step_profile(Step *step);

enum { MOST_LAGGARDS = 5 };

/* A slow GPU, or a tray whose GPUs are all as slow. Gains are shares of the present throughput. */
typedef struct {
    PartKind kind;
    uint32_t index;
    double speed;
    double gain_alone;        /* if it were nominal */
    double gain_with_earlier; /* if the laggards listed before it were nominal too */
} Laggard;

typedef struct {
    Laggard items[MOST_LAGGARDS]; /* each is the one that holds the job back most once those before it are nominal */
    size_t count;
    double slow_gpus, gain_all;
} Laggards;

Laggards step_find_laggards(Step *step);

typedef void SpanVisitor(void *visitor, uint32_t stage, const char *kind, const char *name, double start_s,
                         double end_s);
/* Visits what each stage of the slowest replica does in a step, with the jitter at its end. Returns that replica. */
uint32_t step_trace(Step *step, SpanVisitor *visit, void *visitor);
bool step_is_cut_off(const Step *step);
