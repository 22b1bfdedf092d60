/* A training job as the scenario describes it: the model, its parallel layout and its batch, on one platform.
 *
 * Ranks are ordered tp, cp, dp, pp. A replica is the tp x cp x pp ranks that hold one copy of the model, and a cell
 * is the tp x cp ranks of one replica in one pipeline stage. Each stage holds vp chunks of the model: chunk c is on
 * stage c mod pp. The experts are split over ep neighbouring ranks of a stage, and not by tp. */
#pragma once

#include "models/catalog/llm.h"
#include "models/catalog/tuning.h"
#include "models/cluster/pool.h"
#include "models/workload/schedule.h"
#include "sim/base/integers.h"

enum { BF16_BYTES = 2, ADAM_BYTES = 12 }; /* Adam keeps a master weight and two moments, in FP32 */

typedef enum { PRECISION_BF16, PRECISION_FP8, PRECISION_MXFP8, PRECISION_NVFP4 } Precision;
typedef enum { SCHEDULE_AUTO, SCHEDULE_1F1B, SCHEDULE_INTERLEAVED, SCHEDULE_ZERO_BUBBLE } ScheduleChoice;

/* What the backward pass works out again, in place of keeping it. The modules are Megatron's. */
typedef enum { REDO_FULL, REDO_CORE_ATTN, REDO_LAYERNORM, REDO_MLA_UP_PROJ, REDO_MLP, REDO_MOE_ACT, REDO_KINDS } Redo;

typedef struct {
    cJSON *model, *layers_per_chunk, *recompute;
    ScheduleChoice schedule;
    uint32_t fsdp;
    bool overlap, mtp;
    double jitter, sequence_spread, expert_imbalance;
    Precision precision;
    const char *software;
    uint32_t tp, cp, pp, vp, ep;
    uint32_t global_batch, batch_per_replica, micro_batch, sequence;
    bool check_memory;
} TrainingSpec;

extern const Param training_params[];
extern const char *const precision_names[];

typedef struct {
    TrainingSpec spec;
    Llm llm;
    const char *model_name;
    const Platform *platform;
    const Generation *generation;
    const Framework *framework;
    const ExpertKernel *expert_kernel; /* NULL without experts */
    double release_years;              /* after the framework's reference release */
    bool fused_experts;
    bool unfused; /* the software of 2022: attention writes out its scores, and nothing overlaps */
    bool redoes[REDO_KINDS];
} Training;

/* Completes `training`, whose spec has been read from `section`. */
bool training_resolve(Document *document, Catalog *catalog, const Pool *pool, cJSON *section, Training *training);

static inline uint32_t training_cell_gpus(const Training *training) {
    return training->spec.tp * training->spec.cp;
}

static inline uint32_t training_replica_gpus(const Training *training) {
    return training_cell_gpus(training) * training->spec.pp;
}

/* The whole replicas that `gpus` can hold. */
static inline uint32_t training_replicas(const Training *training, uint32_t gpus) {
    return gpus / training_replica_gpus(training);
}

/* The ranks among which each dense parameter is split. */
static inline uint32_t training_shards(const Training *training) {
    return larger(1, training->spec.fsdp);
}

/* The ranks of a stage that wait for each other in every layer: whole cells, expert groups and FSDP groups. */
static inline uint32_t training_lockstep_gpus(const Training *training) {
    const uint64_t sharding =
        least_common_multiple(training_cell_gpus(training), (uint64_t)training_shards(training) * training->spec.tp);
    const uint64_t gpus = least_common_multiple(sharding, training->spec.ep);
    return gpus < INT32_MAX ? (uint32_t)gpus : INT32_MAX;
}

static inline uint32_t training_chunks(const Training *training) {
    return training->spec.pp * training->spec.vp;
}

/* Tokens of one micro-batch on one context-parallel rank. */
static inline double training_local_tokens(const Training *training) {
    return (double)training->spec.micro_batch * training->spec.sequence / training->spec.cp;
}

/* Micro-batches are rounded up if the replicas cannot share the global batch evenly. */
PipelineShape training_shape(const Training *training, uint32_t replicas);
double training_step_tokens(const Training *training, uint32_t replicas);
/* Describes the layout, as in "fp8, tp 4, cp 2, pp 8, vp 8, dp 8", with whatever else is not the default. */
Label training_describe(const Training *training, uint32_t replicas);
/* The factor for the wait between ranks that every measured run has. */
double training_rank_spread(const Training *training, uint32_t replicas);
/* The dense peak of one GPU at the job's precision. */
double training_peak_flop_s(const Training *training);
double precision_peak_flop_s(const Platform *platform, Precision precision);
/* The weights in BF16 and the optimiser's state. */
double training_checkpoint_bytes(const Training *training);
/* Forward and backward, with causal attention counted as half the full square, and nothing recomputed. */
double training_flop_per_token(const Training *training);
