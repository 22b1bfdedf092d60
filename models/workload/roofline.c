#include "models/workload/roofline.h"

#include <math.h>

/* Bytes that unfused kernels move for each element, forward and backward together. */
enum {
    RESIDUAL_TRAFFIC = 44, /* two norms and two residual sums */
    ROTARY_TRAFFIC = 8,
    GATED_TRAFFIC = 16,
    UNGATED_TRAFFIC = 10,
    PERMUTE_TRAFFIC = 16, /* sorting tokens by expert and back */
    LOSS_TRAFFIC = 16,
    UPDATE_TRAFFIC = 30,  /* Adam on an FP32 shard */
    GRADIENT_TRAFFIC = 8, /* clearing, clipping and casting every local parameter */
};

enum { ATTENTION_TILE = 256 };    /* a window is computed in whole tiles of keys */
enum { UNFUSED_SCORE_BYTES = 5 }; /* kept for each score: the softmax, and dropout's mask and output */

/* A backward pass is two matrix products for each forward one. Fused attention takes two forward and five backward,
 * because it recomputes the scores (Dao, arXiv:2307.08691); unfused, it takes four. */
#define FORWARD_SHARE (1.0 / 3)

static double operand_bytes(const Training *training) {
    if (training->spec.precision == PRECISION_BF16)
        return BF16_BYTES;
    return training->spec.precision == PRECISION_NVFP4 ? 0.5 : 1;
}

static double bf16_rate(const Training *training) {
    return training->platform->bf16_flop_s * training->generation->matmul_efficiency;
}

static double matmul_rate(const Training *training) {
    const double efficiencies[] = {[PRECISION_BF16] = 1,
                                   [PRECISION_FP8] = training->framework->fp8_efficiency,
                                   [PRECISION_MXFP8] = training->framework->mxfp8_efficiency,
                                   [PRECISION_NVFP4] = training->generation->fp4_efficiency};
    return training_peak_flop_s(training) * training->generation->matmul_efficiency *
           efficiencies[training->spec.precision];
}

static double release_factor(const Training *training) {
    return exp(-training->framework->yearly_gain * training->release_years);
}

static double elementwise_s(const Training *training, double bytes) {
    return training->framework->elementwise_traffic * release_factor(training) * bytes / training->platform->hbm_Bps;
}

/* Forward and backward of `tokens` through a weight matrix. */
static double product_s(const Training *training, double tokens, double inputs, double outputs) {
    const double width = operand_bytes(training);
    const double bytes = (3 * width + 2) * tokens * (inputs + outputs) + (2 * width + 8) * inputs * outputs;
    return 6 * tokens * inputs * outputs / matmul_rate(training) +
           training->framework->matmul_traffic * bytes / training->platform->hbm_Bps;
}

/* Adds to a layer as it is built. With `redone`, forward work is repeated in the backward pass and nothing is kept. */
typedef struct {
    Chunk *chunk;
    const Training *training;
    bool redone;
} Builder;

static Builder within(Builder builder, Redo module) {
    builder.redone = builder.redone || builder.training->redoes[module];
    return builder;
}

static double backward_share(Builder builder, double forward_share) {
    return 1 - forward_share + (builder.redone ? forward_share : 0);
}

static void add_matmul(Builder builder, double time_s) {
    const double weights = builder.training->spec.schedule == SCHEDULE_ZERO_BUBBLE ? FORWARD_SHARE : 0;
    builder.chunk->work[PASS_FORWARD].matmul_s += FORWARD_SHARE * time_s;
    builder.chunk->work[PASS_BACKWARD].matmul_s += (backward_share(builder, FORWARD_SHARE) - weights) * time_s;
    builder.chunk->work[PASS_WEIGHTS].matmul_s += weights * time_s;
}

/* Splits `amount` between the forward and the backward pass. */
#define ADD_WORK(builder, field, amount, forward_share)                       \
    ((builder).chunk->work[PASS_FORWARD].field += (forward_share) * (amount), \
     (builder).chunk->work[PASS_BACKWARD].field += backward_share(builder, forward_share) * (amount))

static void add_elementwise(Builder builder, double bytes) {
    const double time_s = elementwise_s(builder.training, bytes);
    ADD_WORK(builder, elementwise_s, time_s, FORWARD_SHARE);
}

static void keep(Builder builder, double bytes) {
    *(builder.redone ? &builder.chunk->working_bytes : &builder.chunk->activation_bytes) += bytes;
}

static double rank_tokens(const Training *training) {
    return training_local_tokens(training) / training->spec.tp;
}

static void add_matrix(Builder builder, Matrix matrix) {
    const Training *training = builder.training;
    const double tp = training->spec.tp;
    const double tokens = matrix.split == SPLIT_NONE ? rank_tokens(training) : training_local_tokens(training);
    const double inputs = matrix.inputs / (matrix.split == SPLIT_INPUTS ? tp : 1);
    const double outputs = matrix.outputs / (matrix.split == SPLIT_OUTPUTS ? tp : 1);
    add_matmul(builder, product_s(training, tokens, inputs, outputs));
    builder.chunk->parameters.dense += inputs * outputs;
}

/* A norm and a residual sum. Sequence parallelism, which splits them over tp, came with selective recompute. */
static void add_norm(Builder builder) {
    const Training *training = builder.training;
    const bool split = !training->unfused || !training->redoes[REDO_FULL];
    const double elements = (split ? rank_tokens(training) : training_local_tokens(training)) * training->llm.hidden;
    add_elementwise(builder, elements * RESIDUAL_TRAFFIC / 4);
    add_elementwise(within(builder, REDO_LAYERNORM), elements * RESIDUAL_TRAFFIC / 4);
    keep(builder, elements * BF16_BYTES);
    keep(within(builder, REDO_LAYERNORM), elements * operand_bytes(training));
}

/* A block that tensor parallelism splits gathers its input and scatters its output, in each pass. */
static void add_tp_calls(Builder builder) {
    ADD_WORK(builder, tp_calls, 4, 0.5);
}

static void add_scores(Builder builder, uint32_t layer) {
    const Training *training = builder.training;
    const Llm *llm = &training->llm;
    const double sequence = training->spec.sequence;
    const double products = training->unfused ? 6 : 7;
    const double keys = training->unfused
                            ? sequence
                            : fmax(llm_attended_keys(llm, layer, sequence), fmin(ATTENTION_TILE, sequence / 2));
    const double scores = rank_tokens(training) * llm->heads * keys;
    const double width = llm_qk_dim(llm) + llm_v_dim(llm) + training->generation->softmax_width;
    const double time_s =
        products * scores * width / (bf16_rate(training) * training->generation->attention_efficiency) +
        (training->unfused ? training->framework->score_traffic * scores / training->platform->hbm_Bps : 0);
    ADD_WORK(builder, attention_s, time_s, 2 / products);
    ADD_WORK(builder, cp_calls, 3,
             FORWARD_SHARE); /* keys and values go round forward; backward, they and their gradients do */
    keep(builder, training->unfused ? UNFUSED_SCORE_BYTES * scores : 0);
}

static void add_attention(Builder builder, uint32_t layer) {
    const Llm *llm = &builder.training->llm;
    const Matrices matrices = llm_attention_matrices(llm);
    const Builder heads = llm->kv_lora_rank ? within(builder, REDO_MLA_UP_PROJ) : builder;
    const double tokens = rank_tokens(builder.training);
    const double qkv = llm_query_width(llm) + llm_key_value_width(llm);
    add_norm(builder);
    add_tp_calls(builder);
    for (size_t i = 0; i < matrices.count; i++)
        add_matrix(matrices.items[i].split == SPLIT_OUTPUTS ? heads : builder, matrices.items[i]);
    add_elementwise(heads, tokens * ROTARY_TRAFFIC * qkv);
    keep(heads, tokens * BF16_BYTES * qkv);
    add_scores(within(builder, REDO_CORE_ATTN), layer);
    keep(builder, tokens * BF16_BYTES * llm->heads * llm_v_dim(llm));
}

static bool is_gated(const Training *training) {
    return training->llm.activation == ACTIVATION_SILU;
}

static double mlp_traffic(const Training *training) {
    return is_gated(training) ? GATED_TRAFFIC : UNGATED_TRAFFIC;
}

/* The activation between an MLP's two products, which keeps its input; `inner` builds the part that makes its output.
 */
static void add_activation(Builder builder, Builder inner, double elements) {
    add_elementwise(inner, elements * mlp_traffic(builder.training));
    keep(builder, elements * (is_gated(builder.training) ? 2 : 1) * BF16_BYTES);
    keep(inner, elements * operand_bytes(builder.training));
}

static void add_mlp(Builder builder, double width) {
    const Matrices matrices = llm_mlp_matrices(&builder.training->llm, width);
    for (size_t i = 0; i < matrices.count; i++)
        add_matrix(builder, matrices.items[i]);
    if (matrices.count)
        add_tp_calls(builder);
    add_activation(builder, builder, rank_tokens(builder.training) * width);
}

static double fused_share(const Training *training) {
    return training->fused_experts ? training->generation->fused_expert_share : 1;
}

static double compute_s(const Chunk *chunk) {
    return work_compute_s(&chunk->work[PASS_FORWARD]) + work_compute_s(&chunk->work[PASS_BACKWARD]) +
           work_compute_s(&chunk->work[PASS_WEIGHTS]);
}

/* With balanced routing a GPU's experts get as many tokens as it sends out. Otherwise all wait for the busiest. */
static void add_experts(Builder builder) {
    const Training *training = builder.training;
    const Llm *llm = &training->llm;
    const double visits = rank_tokens(training) * llm->top_k;
    const double local = (double)llm->experts / training->spec.ep;
    const Matrices matrices = llm_mlp_matrices(llm, llm->expert_ffn);
    const double overhead_bytes =
        visits * (PERMUTE_TRAFFIC * (double)llm->hidden +
                  training->framework->expert_traffic * mlp_traffic(training) * llm->expert_ffn);
    const double overhead_s =
        release_factor(training) * fused_share(training) * overhead_bytes / training->platform->hbm_Bps;
    add_matrix(builder, (Matrix){.inputs = llm->hidden, .outputs = llm->experts, .split = SPLIT_NONE});
    add_mlp(builder, (double)llm->shared_experts * llm->expert_ffn);
    const double before_s = compute_s(builder.chunk);
    const double before_bytes = builder.chunk->activation_bytes;
    const double excess = training->spec.expert_imbalance - 1;
    for (size_t i = 0; i < matrices.count; i++)
        add_matmul(builder,
                   local * product_s(training, visits / local, matrices.items[i].inputs, matrices.items[i].outputs));
    ADD_WORK(builder, elementwise_s, overhead_s, FORWARD_SHARE);
    add_activation(builder, within(builder, REDO_MOE_ACT), visits * llm->expert_ffn);
    keep(builder, visits * llm->hidden * operand_bytes(training));
    ADD_WORK(builder, ep_calls, 4, 0.5);
    const double excess_s = excess * (compute_s(builder.chunk) - before_s);
    ADD_WORK((Builder){.chunk = builder.chunk}, imbalance_s, excess_s, FORWARD_SHARE);
    builder.chunk->activation_bytes += excess * (builder.chunk->activation_bytes - before_bytes);
    builder.chunk->parameters.expert += local * matrices_parameters(&matrices);
}

/* An MoE layer has so many kernels that the host may not launch them fast enough: a smooth maximum of the two. */
static void add_layer(Chunk *chunk, const Training *training, uint32_t layer) {
    const Builder plain = {.chunk = chunk, .training = training, .redone = false}, builder = within(plain, REDO_FULL);
    const double before_s = compute_s(chunk), other_working_bytes = chunk->working_bytes;
    chunk->working_bytes = 0;
    keep(plain, builder.redone ? rank_tokens(training) * training->llm.hidden * BF16_BYTES : 0); /* the layer's input */
    ADD_WORK(plain, fsdp_calls, 3, FORWARD_SHARE);
    if (layer >= training->llm.layers)
        add_matrix(
            builder,
            (Matrix){.inputs = 2.0 * training->llm.hidden, .outputs = training->llm.hidden, .split = SPLIT_OUTPUTS});
    add_attention(builder, layer);
    add_norm(builder);
    if (llm_layer_has_experts(&training->llm, layer)) {
        add_experts(builder);
        const double gpu_s = compute_s(chunk) - before_s;
        const double launch_s = training->platform->expert_launch_s * fused_share(training);
        const double waiting_s = launch_s > 0 ? fmax(0, sqrt(hypot(gpu_s * gpu_s, launch_s * launch_s)) - gpu_s) : 0;
        ADD_WORK(plain, host_s, waiting_s, FORWARD_SHARE);
    } else {
        add_mlp(within(builder, REDO_MLP), training->llm.ffn);
    }
    chunk->working_bytes = fmax(chunk->working_bytes, other_working_bytes);
}

/* The output layer and the loss stay in BF16. */
static void add_head(Chunk *chunk, const Training *training) {
    const Builder builder = {.chunk = chunk, .training = training, .redone = false};
    const double logits = rank_tokens(training) * training->llm.vocab;
    add_matmul(builder, 6 * logits * training->llm.hidden / bf16_rate(training));
    add_elementwise(builder, LOSS_TRAFFIC * logits);
    keep(builder, logits * BF16_BYTES);
}

/* Chunks go short of a layer in this order: the last, the first, and then the others from the back. */
static uint32_t turn_to_be_short(uint32_t chunk, uint32_t count) {
    if (chunk + 1 == count)
        return 0;
    return chunk == 0 ? 1 : count - chunk;
}

/* The last chunk also holds the output layer and the first the embedding, so they are the first to be a layer short.
 * Further short chunks count back from the end, which puts them on different stages. */
static void spread_layers(const Training *training, Chunk *chunks) {
    const uint32_t count = training_chunks(training);
    const uint32_t layers = training->llm.layers + training->llm.mtp_layers;
    const uint32_t short_chunks = (count - layers % count) % count;
    for (uint32_t chunk = 0; chunk < count; chunk++) {
        const uint32_t turn = turn_to_be_short(chunk, count);
        chunks[chunk].layers = (layers + short_chunks) / count - (turn < short_chunks);
    }
}

Chunk *roofline_chunks(const Training *training) {
    const uint32_t count = training_chunks(training);
    Chunk *chunks = NEW(Chunk, count), *chunk = chunks;
    const cJSON *given;
    spread_layers(training, chunks);
    cJSON_ArrayForEach (given, training->spec.layers_per_chunk)
        chunk++->layers = (uint32_t)given->valuedouble;
    if (training->spec.layers_per_chunk)
        chunks[count - 1].layers += training->llm.mtp_layers;
    uint32_t layer = 0;
    for (chunk = chunks; chunk < chunks + count; chunk++)
        for (uint32_t i = 0; i < chunk->layers; i++)
            add_layer(chunk, training, layer++);
    const double embedding = (double)training->llm.vocab * training->llm.hidden / training->spec.tp;
    chunks[0].parameters.dense += embedding;
    chunks[count - 1].parameters.dense += embedding;
    for (uint32_t prediction = 0; prediction <= training->llm.mtp_layers; prediction++)
        add_head(&chunks[count - 1], training);
    return chunks;
}

Parameters roofline_stage_parameters(const Training *training, const Chunk *chunks, uint32_t stage) {
    Parameters sum = {0};
    for (uint32_t chunk = stage; chunk < training_chunks(training); chunk += training->spec.pp)
        sum = (Parameters){.dense = sum.dense + chunks[chunk].parameters.dense,
                           .expert = sum.expert + chunks[chunk].parameters.expert};
    return sum;
}

uint32_t roofline_dense_copies(const Training *training, uint32_t replicas) {
    return replicas * training->spec.cp;
}

uint32_t roofline_expert_copies(const Training *training, uint32_t replicas) {
    return replicas * training_cell_gpus(training) / training->spec.ep;
}

double roofline_shard_parameters(const Training *training, Parameters local, uint32_t replicas) {
    return local.dense / roofline_dense_copies(training, replicas) +
           local.expert / roofline_expert_copies(training, replicas);
}

double roofline_optimizer_s(const Training *training, const Chunk *chunks, uint32_t stage, uint32_t replicas) {
    const Parameters local = roofline_stage_parameters(training, chunks, stage);
    const double bytes = UPDATE_TRAFFIC * roofline_shard_parameters(training, local, replicas) +
                         GRADIENT_TRAFFIC * (local.dense / training_shards(training) + local.expert);
    return training->framework->optimizer_traffic * bytes / training->platform->hbm_Bps;
}

double roofline_tp_bytes(const Training *training) {
    return BF16_BYTES * training_local_tokens(training) * training->llm.hidden;
}

double roofline_cp_bytes(const Training *training) {
    return BF16_BYTES * training_local_tokens(training) * training->spec.cp * llm_key_value_width(&training->llm) /
           training->spec.tp;
}

double roofline_token_bytes(const Training *training) {
    return roofline_tp_bytes(training) / training->spec.tp;
}

/* For each parameter, the mean of two gathers of weights and one scatter of gradients. */
double roofline_fsdp_bytes(const Training *training, const Chunk *chunks, uint32_t stage) {
    uint32_t layers = 0;
    for (uint32_t chunk = stage; chunk < training_chunks(training); chunk += training->spec.pp)
        layers += chunks[chunk].layers;
    const double parameter_bytes = (2 * fmax(1, operand_bytes(training)) + BF16_BYTES) / 3;
    return parameter_bytes * roofline_stage_parameters(training, chunks, stage).dense / larger(1, layers);
}
