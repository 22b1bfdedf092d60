#include "models/workload/roofline.h"

#include <math.h>

/* Bytes that unfused kernels move for each element, forward and backward together. */
enum {
    RESIDUAL_TRAFFIC = 44, /* two norms and two residual sums */
    ROTARY_TRAFFIC = 8,
    GATED_TRAFFIC = 16,
    UNGATED_TRAFFIC = 10,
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
    const double kept = training->spec.precision == PRECISION_BF16 ? 1 : training->framework->fp8_efficiency;
    return training_peak_flop_s(training) * training->generation->matmul_efficiency * kept;
}

static double elementwise_s(const Training *training, double bytes) {
    const Framework *framework = training->framework;
    return framework->elementwise_traffic * exp(-framework->yearly_gain * training->release_years) * bytes /
           training->platform->hbm_Bps;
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

/* A block that tensor parallelism splits: it gathers its input and scatters its output, in each pass. */
static void add_block(Chunk *chunk, const Training *training, Matrices matrices) {
    const double tp = training->spec.tp, tokens = training_local_tokens(training);
    for (const Matrix *matrix = matrices.items; matrix < matrices.items + matrices.count; matrix++) {
        const double inputs = matrix->inputs / (matrix->split == SPLIT_INPUTS ? tp : 1);
        const double outputs = matrix->outputs / (matrix->split == SPLIT_OUTPUTS ? tp : 1);
        add_compute(chunk, product_s(training, matrix->split == SPLIT_NONE ? tokens / tp : tokens, inputs, outputs), 0);
        chunk->parameters += inputs * outputs;
    }
    for (Pass pass = 0; pass < PASSES; pass++)
        chunk->work[pass].tp_calls += 2;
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

static void add_mlp(Chunk *chunk, const Training *training, double width) {
    const bool gated = training->llm.activation == ACTIVATION_SILU;
    const double elements = training_local_tokens(training) / training->spec.tp * width;
    add_block(chunk, training, llm_mlp_matrices(&training->llm, width));
    add_compute(chunk, 0, elementwise_s(training, elements * (gated ? GATED_TRAFFIC : UNGATED_TRAFFIC)));
    chunk->activation_bytes += elements * ((gated ? 2 : 1) * BF16_BYTES + operand_bytes(training));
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
    const uint32_t count = training_chunks(training), layers = training->llm.layers;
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
    for (chunk = chunks; chunk < chunks + count; chunk++)
        for (uint32_t layer = 0; layer < chunk->layers; layer++) {
            add_attention(chunk, training);
            add_mlp(chunk, training, training->llm.ffn);
        }
    const double embedding = (double)training->llm.vocab * training->llm.hidden / training->spec.tp;
    chunks[0].parameters += embedding;
    chunks[count - 1].parameters += embedding;
    add_head(&chunks[count - 1], training);
    return chunks;
}

double roofline_stage_parameters(const Training *training, const Chunk *chunks, uint32_t stage) {
    double sum = 0;
    for (uint32_t chunk = stage; chunk < training_chunks(training); chunk += training->spec.pp)
        sum += chunks[chunk].parameters;
    return sum;
}

double roofline_optimizer_s(const Training *training, const Chunk *chunks, uint32_t stage, uint32_t replicas) {
    const double local = roofline_stage_parameters(training, chunks, stage),
                 shard = local / replicas / training->spec.cp;
    return training->framework->optimizer_traffic * (UPDATE_TRAFFIC * shard + GRADIENT_TRAFFIC * local) /
           training->platform->hbm_Bps;
}

double roofline_tp_bytes(const Training *training) {
    return BF16_BYTES * training_local_tokens(training) * training->llm.hidden;
}

double roofline_cp_bytes(const Training *training) {
    return BF16_BYTES * training_local_tokens(training) * training->spec.cp * llm_key_value_width(&training->llm) /
           training->spec.tp;
}

double roofline_pp_bytes(const Training *training) {
    return roofline_tp_bytes(training) / training->spec.tp;
}
