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

/* A backward pass is two matrix products for each forward one. Fused attention takes two forward and five backward,
 * because it recomputes the scores (Dao, arXiv:2307.08691). */
static const double matmul_share[PASSES] = {1.0 / 3, 2.0 / 3}, attention_products[PASSES] = {2, 5};

static double operand_bytes(const Training *training) {
    return training->spec.precision == PRECISION_BF16 ? BF16_BYTES : 1;
}

static double bf16_rate(const Training *training) {
    return training->platform->bf16_flop_s * training->generation->matmul_efficiency;
}

static double matmul_rate(const Training *training) {
    const double efficiencies[] = {[PRECISION_BF16] = 1,
                                   [PRECISION_FP8] = training->framework->fp8_efficiency,
                                   [PRECISION_MXFP8] = training->framework->mxfp8_efficiency};
    const double kept = efficiencies[training->spec.precision];
    return training_peak_flop_s(training) * training->generation->matmul_efficiency * kept;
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

static void add_compute(Chunk *chunk, double matmul_s, double elementwise_s) {
    for (Pass pass = 0; pass < PASSES; pass++) {
        chunk->work[pass].matmul_s += matmul_share[pass] * matmul_s;
        chunk->work[pass].elementwise_s += matmul_share[pass] * elementwise_s;
    }
}

static void add_matrix(Chunk *chunk, const Training *training, Matrix matrix) {
    const double tp = training->spec.tp, tokens = training_local_tokens(training);
    const double inputs = matrix.inputs / (matrix.split == SPLIT_INPUTS ? tp : 1),
                 outputs = matrix.outputs / (matrix.split == SPLIT_OUTPUTS ? tp : 1);
    add_compute(chunk, product_s(training, matrix.split == SPLIT_NONE ? tokens / tp : tokens, inputs, outputs), 0);
    chunk->parameters.dense += inputs * outputs;
}

/* A block that tensor parallelism splits: it gathers its input and scatters its output, in each pass. */
static void add_block(Chunk *chunk, const Training *training, Matrices matrices) {
    const double tp = training->spec.tp, tokens = training_local_tokens(training);
    for (size_t i = 0; i < matrices.count; i++)
        add_matrix(chunk, training, matrices.items[i]);
    for (Pass pass = 0; pass < PASSES; pass++)
        chunk->work[pass].tp_calls += matrices.count ? 2 : 0;
    /* The inputs of its norm and of its first product. */
    chunk->activation_bytes += tokens / tp * training->llm.hidden * (BF16_BYTES + operand_bytes(training));
}

static void add_attention(Chunk *chunk, const Training *training) {
    const Llm *llm = &training->llm;
    const double tokens = training_local_tokens(training) / training->spec.tp;
    const double scores = tokens * llm->heads * training->spec.sequence / 2; /* causal */
    const double width = llm_qk_dim(llm) + llm_v_dim(llm) + training->generation->softmax_width;
    const double qkv = llm_query_width(llm) + llm_key_value_width(llm);
    add_block(chunk, training, llm_attention_matrices(llm));
    add_compute(chunk, 0,
                elementwise_s(training, tokens * (RESIDUAL_TRAFFIC * (double)llm->hidden + ROTARY_TRAFFIC * qkv)));
    for (Pass pass = 0; pass < PASSES; pass++)
        chunk->work[pass].attention_s += attention_products[pass] * scores * width /
                                         (bf16_rate(training) * training->generation->attention_efficiency);
    /* Keys and values go round forward; backward, they and their gradients do. */
    chunk->work[PASS_FORWARD].cp_calls += 1;
    chunk->work[PASS_BACKWARD].cp_calls += 2;
    chunk->activation_bytes += tokens * BF16_BYTES * (qkv + llm->heads * llm_v_dim(llm));
}

/* For each element of an MLP's width: the bytes that its activation moves, and those that it keeps. */
static double mlp_traffic(const Training *training) {
    return training->llm.activation == ACTIVATION_SILU ? GATED_TRAFFIC : UNGATED_TRAFFIC;
}

static double mlp_kept_bytes(const Training *training) {
    return (training->llm.activation == ACTIVATION_SILU ? 2 : 1) * BF16_BYTES + operand_bytes(training);
}

static void add_mlp(Chunk *chunk, const Training *training, double width) {
    const double elements = training_local_tokens(training) / training->spec.tp * width;
    add_block(chunk, training, llm_mlp_matrices(&training->llm, width));
    add_compute(chunk, 0, elementwise_s(training, elements * mlp_traffic(training)));
    chunk->activation_bytes += elements * mlp_kept_bytes(training);
}

static double fused_share(const Training *training) {
    return training->fused_experts ? training->generation->fused_expert_share : 1;
}

/* With balanced routing a GPU's experts get as many tokens as it sends out. */
static void add_experts(Chunk *chunk, const Training *training) {
    const Llm *llm = &training->llm;
    const double visits = training_local_tokens(training) / training->spec.tp * llm->top_k,
                 local = (double)llm->experts / training->spec.ep;
    const Matrices matrices = llm_mlp_matrices(llm, llm->expert_ffn);
    const double overhead_bytes =
        visits * (PERMUTE_TRAFFIC * (double)llm->hidden +
                  training->framework->expert_traffic * mlp_traffic(training) * llm->expert_ffn);
    add_matrix(chunk, training, (Matrix){llm->hidden, llm->experts, SPLIT_NONE});
    add_mlp(chunk, training, (double)llm->shared_experts * llm->expert_ffn);
    for (size_t i = 0; i < matrices.count; i++)
        add_compute(
            chunk, local * product_s(training, visits / local, matrices.items[i].inputs, matrices.items[i].outputs), 0);
    add_compute(chunk, 0,
                release_factor(training) * fused_share(training) * overhead_bytes / training->platform->hbm_Bps);
    for (Pass pass = 0; pass < PASSES; pass++)
        chunk->work[pass].ep_calls += 2;
    chunk->parameters.expert += local * matrices_parameters(&matrices);
    chunk->activation_bytes +=
        visits * (llm->hidden * operand_bytes(training) + llm->expert_ffn * mlp_kept_bytes(training));
}

static double compute_s(const Chunk *chunk) {
    return work_compute_s(&chunk->work[PASS_FORWARD]) + work_compute_s(&chunk->work[PASS_BACKWARD]);
}

/* An MoE layer has so many kernels that the host may not launch them fast enough: a smooth maximum of the two. */
static void add_layer(Chunk *chunk, const Training *training, uint32_t layer) {
    const double before_s = compute_s(chunk);
    if (layer >= training->llm.layers)
        add_matrix(chunk, training, (Matrix){2.0 * training->llm.hidden, training->llm.hidden, SPLIT_OUTPUTS});
    add_attention(chunk, training);
    if (!llm_layer_has_experts(&training->llm, layer)) {
        add_mlp(chunk, training, training->llm.ffn);
        return;
    }
    add_experts(chunk, training);
    const double gpu_s = compute_s(chunk) - before_s,
                 launch_s = training->platform->expert_launch_s * fused_share(training);
    for (Pass pass = 0; pass < PASSES && launch_s > 0; pass++)
        chunk->work[pass].host_s +=
            matmul_share[pass] * fmax(0, sqrt(hypot(gpu_s * gpu_s, launch_s * launch_s)) - gpu_s);
}

/* The output layer and the loss stay in BF16. */
static void add_head(Chunk *chunk, const Training *training) {
    const double vocab = (double)training->llm.vocab / training->spec.tp,
                 logits = training_local_tokens(training) * vocab;
    add_compute(chunk, 6 * logits * training->llm.hidden / bf16_rate(training),
                elementwise_s(training, LOSS_TRAFFIC * logits));
    chunk->activation_bytes += logits * BF16_BYTES;
}

/* The last chunk also holds the output layer and the first the embedding, so they are the first to be a layer short.
 * Further short chunks count back from the end, which puts them on different stages. */
static void spread_layers(const Training *training, Chunk *chunks) {
    const uint32_t count = training_chunks(training), layers = training->llm.layers + training->llm.mtp_layers;
    const uint32_t short_chunks = (count - layers % count) % count;
    for (uint32_t chunk = 0; chunk < count; chunk++) {
        const uint32_t turn = chunk + 1 == count ? 0 : chunk == 0 ? 1 : count - chunk;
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
        sum = (Parameters){sum.dense + chunks[chunk].parameters.dense, sum.expert + chunks[chunk].parameters.expert};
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
                         GRADIENT_TRAFFIC * (local.dense + local.expert);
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
