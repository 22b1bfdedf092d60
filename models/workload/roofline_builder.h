/* What the files behind roofline.h build a layer from: matrix products, attention, memory-bound kernels and the bytes
 * that are kept. Each call adds the forward and the backward pass of one micro-batch on one GPU. */
#pragma once

#include "models/workload/roofline.h"

/* A backward pass is two matrix products for each forward one. */
#define FORWARD_SHARE (1.0 / 3)

/* Adds to a layer as it is built. With `redone`, forward work is repeated in the backward pass and nothing is kept. */
typedef struct {
    Chunk *chunk;
    const Training *training;
    bool redone;
    bool may_offload;
    Offload keeps_for; /* the module whose input is being kept, if it is one that can be offloaded by name */
} Builder;

/* The builder for a module that the job may recompute. */
Builder builder_within(Builder builder, Redo module);
/* The builder for the input of a module that the job may offload. */
Builder builder_keeping_for(Builder builder, Offload module);
double builder_backward_share(Builder builder, double forward_share);

/* Splits `amount` between the forward and the backward pass. */
#define ADD_WORK(builder, field, amount, forward_share)                       \
    ((builder).chunk->work[PASS_FORWARD].field += (forward_share) * (amount), \
     (builder).chunk->work[PASS_BACKWARD].field += builder_backward_share(builder, forward_share) * (amount))

/* One rank's share of a micro-batch's tokens, where tensor parallelism splits them too. */
double builder_rank_tokens(const Training *training);
/* The size of an element that goes into a matrix product. */
double builder_operand_bytes(const Training *training);
/* The FLOPs a second that a large product in BF16 sustains. */
double builder_bf16_rate(const Training *training);
/* Forward and backward of `tokens` through a weight matrix. */
double builder_product_s(const Training *training, double tokens, double inputs, double outputs);
/* How the cost of sorting and grouping tokens in the job's release compares with that of the reference release. */
double builder_expert_factor(const Training *training);

/* The share of the experts' overhead that the job's kernels leave. */
double builder_fused_share(const Training *training);
/* The GPU's time in all of a chunk's passes so far. */
double builder_compute_s(const Chunk *chunk);

void builder_add_matmul(Builder builder, double time_s);
/* A weight matrix that is not an expert's: its product, and its parameters. */
void builder_add_matrix(Builder builder, Matrix matrix);
/* In fewer than 16 bits, a product's input is cast in the forward pass, and its output's gradient in the backward. */
void builder_add_casts(Builder builder, double elements);
/* Memory-bound kernels that move so many bytes. */
void builder_add_elementwise(Builder builder, double bytes);
/* Activations that the backward pass needs. */
void builder_keep(Builder builder, double bytes);
/* A norm and a residual sum. */
void builder_add_norm(Builder builder);
/* A block that tensor parallelism splits gathers its input and scatters its output, in each pass. */
void builder_add_tp_calls(Builder builder);

/* Softmax attention, without its projections. */
typedef struct {
    double heads, qk_dim, v_dim;
    double keys; /* that a query attends to, on average, with a causal mask */
} Scores;

void builder_add_scores(Builder builder, Scores shape);

/* roofline_mixer.c and roofline_mlp.c: the two halves of a layer, each with its norm. */
void roofline_add_mixer(Builder builder, uint32_t layer);
void roofline_add_mlp(Builder builder, uint32_t layer);
