/* Walks the pipelines of several replicas at once.
 *
 * Method:  replicas run the same tasks in the same order, and differ only in how long each takes. So each replica is
 *          given a lane, and one pass over the tasks serves all lanes with vector instructions.
 * Checked: to the bit against `pipeline_walk`, in tests/models/workload/pipeline_test.c. */
#pragma once

#include "models/workload/pipeline.h"

enum { DIRECTIONS = PASS_BACKWARD + 1 };

typedef struct PipelineBatch PipelineBatch;

/* The pipeline must outlive the batch. */
PipelineBatch *pipeline_batch_create(const Pipeline *pipeline);
void pipeline_batch_destroy(PipelineBatch *batch);

/* One replica's legs, in brief. Each leg that `pipeline_sends` takes its stage's time for its pass. */
typedef struct {
    double *run_s;                /* for each leg */
    double (*send_s)[DIRECTIONS]; /* for each stage, and for PASS_FORWARD and PASS_BACKWARD */
    double stall_share;           /* of each send */
} ReplicaLegs;

/* Copies the legs. When `pipeline_batch_finish` returns, `finish_s` has the time at which each stage ends. */
void pipeline_batch_add(PipelineBatch *batch, const ReplicaLegs *legs, double *finish_s);
/* Walks the replicas that still wait, and leaves the batch empty. */
void pipeline_batch_finish(PipelineBatch *batch);
