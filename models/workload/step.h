/* The time of one training step, with every GPU at its own speed and every transfer on its own links.
 *
 * Method:  the pipeline of each replica is walked, each cell at the speed of the slowest GPU that it keeps in step
 * with. A stage reduces its gradients when all its replicas are done; then every stage updates its shard and gathers
 * the weights. After a change only the replicas that it touched are walked again. Checked: against --exact and a fresh
 * build, in tests/models/workload/step_test.c. */
#pragma once

#include "models/workload/exchanges.h"

typedef struct Step Step;

/* INFINITY if the job is cut off. */
typedef struct {
    double actual_s;
    double at_full_speed_s; /* on the same links, were every GPU nominal */
    double checkpoint_s;    /* if the job stores them over the fabric */
} StepTime;

typedef enum {
    STEP_MATMUL,
    STEP_ATTENTION,
    STEP_ELEMENTWISE,
    STEP_OPTIMIZER,
    STEP_TP, /* from here on, the GPU waits */
    STEP_CP,
    STEP_EP,
    STEP_PP,
    STEP_DP,
    STEP_BUBBLE,
    STEP_HOST,
    STEP_JITTER,
    STEP_CAUSES,
} StepCause;

typedef struct {
    double cause_s[STEP_CAUSES];
} StepSplit;

/* Adds the job's traffic to the fabric, until the step is destroyed. `speeds` is NULL for nominal GPUs. */
Step *step_create(PlacedJob job, const Conditions *speeds, bool exact);
void step_destroy(Step *step);

/* After the speed of a rank's GPU has changed. */
void step_note_speed(Step *step, uint32_t rank);
/* After these ranks have been given other GPUs. */
void step_move_ranks(Step *step, const uint32_t *ranks, size_t count);
/* The fabric's traffic must have settled. */
StepTime step_price(Step *step);

/* These describe the last pricing. The split follows the busiest stage of the slowest replica. */
StepSplit step_split(Step *step);
GpuId step_slowest_gpu(const Step *step);
