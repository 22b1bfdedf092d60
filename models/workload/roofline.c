#include "models/workload/roofline.h"

#include "models/workload/roofline_builder.h"

#include <math.h>

/* Bytes that unfused kernels move for each element, forward and backward together. */
enum {
    LOSS_TRAFFIC = 16,
    UPDATE_TRAFFIC = 30,  /* Adam on an FP32 shard */
    GRADIENT_TRAFFIC = 8, /* clearing, clipping and casting every local parameter */
};

static double fused_share(const Training *training) {
    return training->fused_experts ? training->generation->fused_expert_share : 1;
}

static double compute_s(const Chunk *chunk) {
    return work_compute_s(&chunk->work[PASS_FORWARD]) + work_compute_s(&chunk->work[PASS_BACKWARD]) +
           work_compute_s(&chunk->work[PASS_WEIGHTS]);
}

/* An MoE layer has so many kernels that the host may not launch them fast enough: a smooth maximum of the two. */
static void add_layer(Chunk *chunk, const Training *training, uint32_t layer) {
    const Builder plain = {.chunk = chunk, .training = training, .redone = false},
                  builder = builder_within(plain, REDO_FULL);
    const double before_s = compute_s(chunk), other_working_bytes = chunk->working_bytes;
    chunk->working_bytes = 0;
    builder_keep(plain, builder.redone ? builder_rank_tokens(training) * training->llm.hidden * BF16_BYTES
                                       : 0); /* the layer's input */
    ADD_WORK(plain, fsdp_calls, 3, FORWARD_SHARE);
    if (layer >= training->llm.layers)
        builder_add_matrix(
            builder,
            (Matrix){.inputs = 2.0 * training->llm.hidden, .outputs = training->llm.hidden, .split = SPLIT_OUTPUTS});
    roofline_add_mixer(builder, layer);
    roofline_add_mlp(builder, layer);
    if (llm_layer_has_experts(&training->llm, layer)) {
        const double gpu_s = compute_s(chunk) - before_s;
        const double launch_s = training->platform->expert_launch_s * fused_share(training);
        const double waiting_s = launch_s > 0 ? fmax(0, sqrt(hypot(gpu_s * gpu_s, launch_s * launch_s)) - gpu_s) : 0;
        ADD_WORK(plain, host_s, waiting_s, FORWARD_SHARE);
    }
    chunk->working_bytes = fmax(chunk->working_bytes, other_working_bytes);
}

/* The output layer and the loss stay in BF16. */
static void add_head(Chunk *chunk, const Training *training) {
    const Builder builder = {.chunk = chunk, .training = training, .redone = false};
    const double logits = builder_rank_tokens(training) * training->llm.vocab;
    builder_add_matmul(builder, 6 * logits * training->llm.hidden / builder_bf16_rate(training));
    builder_add_elementwise(builder, LOSS_TRAFFIC * logits);
    builder_keep(builder, logits * BF16_BYTES);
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

double roofline_token_bytes(const Training *training) {
    return roofline_tp_bytes(training) / training->spec.tp;
}

/* For each parameter, the mean of two gathers of weights and one scatter of gradients. */
double roofline_fsdp_bytes(const Training *training, const Chunk *chunks, uint32_t stage) {
    uint32_t layers = 0;
    for (uint32_t chunk = stage; chunk < training_chunks(training); chunk += training->spec.pp)
        layers += chunks[chunk].layers;
    const double parameter_bytes = (2 * fmax(1, builder_operand_bytes(training)) + BF16_BYTES) / 3;
    return parameter_bytes * roofline_stage_parameters(training, chunks, stage).dense / larger(1, layers);
}
