/* `rackcast collective`: the table that nccl-tests would print on a scenario's fabric, with no job running and with the
 * faults that it has at 0 s. */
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

/* Fills the study's summary. Its world must be idle, and not yet begun. After a failure or a refusal, the reason is the
 * document's error if it has one, and otherwise `error`.
 */
RunOutcome collective_study_run(Study *study, const CollectiveRequest *request, Error *error);
