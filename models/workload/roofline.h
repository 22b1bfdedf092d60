/* What one micro-batch costs one GPU, chunk by chunk: time at nominal speed, collectives to run, and bytes to keep.
 *
 * Method:  matrix products take their FLOPs at a share of the peak, plus the memory traffic that they do not hide.
 *          Fused attention is bound by arithmetic; norms, activations and the optimiser by memory bandwidth. A
 *          layer takes no less than the host needs to launch it.
 * Ignores: the embedding look-up, and data loading.
 * Checked: against FLOP counts in tests/models/workload/roofline_test.c, and measured steps by `make validate`. */
#pragma once

#include "models/workload/training.h"

typedef struct {
    double matmul_s, attention_s, elementwise_s;
    double launch_s;    /* the time that the host takes to launch its kernels */
    double offload_s;   /* the time that activations take to go to the host, or to come back */
    double imbalance_s; /* the time that the busiest GPU's experts take beyond the mean */
    double tp_calls, cp_calls, ep_calls,
        fsdp_calls; /* ring passes, and dispatches or combines, over the buffers below */
} Work;

typedef struct {
    double dense, expert;
} Parameters;

typedef struct {
    uint32_t layers; /* including the multi-token prediction layers */
    Work work[PASSES];
    Parameters parameters;   /* on one GPU */
    double working_bytes;    /* what one layer needs while its activations are recomputed */
    double activation_bytes; /* kept from the forward pass to the backward one */
    double offloaded_bytes;  /* kept by the host instead */
} Chunk;

/* The pp x vp chunks in model order, for the caller to free. */
Chunk *roofline_chunks(const Training *training);
Parameters roofline_stage_parameters(const Training *training, const Chunk *chunks, uint32_t stage);
/* How many ranks hold the same parameters, and so share their optimiser's state. */
uint32_t roofline_dense_copies(const Training *training, uint32_t replicas);
uint32_t roofline_expert_copies(const Training *training, uint32_t replicas);
double roofline_shard_parameters(const Training *training, Parameters local, uint32_t replicas);
/* The distributed optimiser's update on one GPU of `stage`. */
double roofline_optimizer_s(const Training *training, const Chunk *chunks, uint32_t stage, uint32_t replicas);

/* The size of the whole buffer of a tensor-parallel gather or scatter, of a context-parallel gather, and of one rank's
 * tokens as it sends them down the pipeline or to an expert. */
double roofline_tp_bytes(const Training *training);
double roofline_cp_bytes(const Training *training);
double roofline_token_bytes(const Training *training);
/* A token as it goes to an expert, for all of one rank's. */
double roofline_expert_token_bytes(const Training *training);
/* The buffer of one FSDP call, which moves an average layer of the stage. */
double roofline_fsdp_bytes(const Training *training, const Chunk *chunks, uint32_t stage);

static inline double work_compute_s(const Work *work) {
    return work->matmul_s + work->attention_s + work->elementwise_s + work->imbalance_s;
}
