/* The table of nccl-tests for a scenario's fabric: idle, and in its state at 0 s. */
#pragma once

#include "analysis/study/study.h"
#include "models/fabric/benchmark.h"

typedef struct {
    CollectiveOp op;
    Algorithm algorithm;
    NvlinkScope scope;
    const char *pool;          /* NULL for the only one */
    uint32_t gpus, per_domain; /* 0 for all that are up */
    double min_bytes, max_bytes, factor;
} CollectiveRequest;

/* The study's world is idle and has not begun. If it fails or refuses, the study's document or else `error` says why.
 */
RunOutcome collective_study_run(Study *study, const CollectiveRequest *request, Error *error);
