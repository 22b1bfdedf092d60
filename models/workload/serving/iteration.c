#include "models/workload/serving/iteration.h"

/* With their scales: one byte for 32 values in MXFP8, and for 16 in NVFP4. */
static const double value_bytes[] = {
    [PRECISION_BF16] = 2, [PRECISION_FP8] = 1, [PRECISION_MXFP8] = 1 + 1.0 / 32, [PRECISION_NVFP4] = 0.5 + 1.0 / 16};

static double held_of(const Matrices *matrices, uint32_t tp) {
    double sum = 0;
    for (const Matrix *matrix = matrices->items; matrix < matrices->items + matrices->count; matrix++)
        sum += matrix->inputs * matrix->outputs / (matrix->split == SPLIT_NONE ? 1 : tp);
    return sum;
}

static void add_weights(Iteration *iteration, const Serving *serving) {
    const Llm *llm = &serving->llm;
    const Engine *engine = serving->engine;
    const ReplicaShape *shape = &iteration->shape;
    const Matrices attention = llm_attention_matrices(llm);
    const Matrices mlp = llm_mlp_matrices(llm, llm->ffn);
    const Matrices expert = llm_mlp_matrices(llm, llm->expert_ffn);
    const double routed_layers = llm->experts ? llm->layers - llm->dense_layers : 0;
    const double dense_layers = llm->layers - routed_layers;
    const double stage = shape_stage_gpus(shape);
    const double bytes = value_bytes[serving->precision];
    const double hbm_Bps = serving->platform->hbm_Bps;
    /* Parameters on one GPU of each stage. The embedding and the output layer stay in BF16. */
    const double dense =
        llm->layers * held_of(&attention, shape->tp) + dense_layers * held_of(&mlp, shape->tp) +
        routed_layers * (llm->shared_experts * held_of(&expert, shape->tp) + (double)llm->hidden * llm->experts);
    const double one_expert = routed_layers * matrices_parameters(&expert);
    const double routed = one_expert * divide_up(llm->experts, shape->ep) * shape->ep / stage;
    const double head = (double)llm->vocab * llm->hidden / shape->tp;
    const double flop_s = precision_peak_flop_s(serving->platform, serving->precision) *
                          (serving->precision == PRECISION_NVFP4 ? engine->fp4_efficiency : engine->matmul_efficiency);
    iteration->weight_bytes =
        (dense + routed) * bytes * iteration->stage_share + (shape->pp > 1 ? 1 : 2) * head * BF16_BYTES;
    iteration->weights_s = (dense * bytes + head * BF16_BYTES) / (hbm_Bps * engine->weight_efficiency);
    iteration->experts_s = routed * bytes / (hbm_Bps * engine->expert_weight_efficiency);
    iteration->untouched = llm->experts ? log(fmax(1e-9, 1 - (double)llm->top_k / llm->experts)) : 0;
    iteration->token_s = 2 * dense / flop_s;
    iteration->routed_token_s = 2 * llm->top_k * one_expert / stage / (flop_s * engine->expert_efficiency);
    iteration->sample_s = 2 * head / (serving->platform->bf16_flop_s * engine->matmul_efficiency);
    iteration->layers_s = dense_layers * engine->layer_s + routed_layers * engine->expert_layer_s +
                          2 * llm->layers * engine->reduce_s * log2(shape->tp) +
                          (shape->attention_dp > 1 ? 2 * routed_layers * engine->exchange_s * log2(stage) : 0);
}

/* Latent attention keeps one compressed vector for all heads, so every GPU of a rank holds all of it; and it decodes
 * against that vector directly (arXiv:2405.04434). */
static void add_cache(Iteration *iteration, const Serving *serving) {
    const Llm *llm = &serving->llm;
    const Platform *platform = serving->platform;
    const Engine *engine = serving->engine;
    const uint32_t tp = iteration->shape.tp;
    const bool narrow = serving->cache_precision == CACHE_FP8;
    const double head_width = llm_qk_dim(llm) + llm_v_dim(llm);
    const double heads = (double)llm->heads / tp;
    const double latent = llm->kv_lora_rank + llm->qk_rope_dim;
    const double layer_bytes =
        (llm->kv_lora_rank ? latent : divide_up(llm->kv_heads, tp) * head_width) * (narrow ? 1 : BF16_BYTES);
    for (uint32_t layer = 0; layer < llm->layers; layer++)
        *(llm_layer_has_window(llm, layer) ? &iteration->window_layers : &iteration->full_layers) += 1;
    iteration->window = llm->sliding_window;
    iteration->growth_bytes = iteration->full_layers * layer_bytes;
    iteration->window_bytes = iteration->window_layers * layer_bytes;
    iteration->copies = llm->kv_lora_rank ? 1 : (double)llm->kv_heads / divide_up(llm->kv_heads, tp);
    iteration->rank_bytes = engine->cache_share *
                            (platform_visible_bytes(platform) - engine->reserved_bytes - iteration->weight_bytes) /
                            iteration->stage_share;
    iteration->read_byte_s = 1 / (platform->hbm_Bps * engine->cache_efficiency);
    iteration->byte_s =
        2 * heads * (llm->kv_lora_rank ? latent + llm->kv_lora_rank : head_width) / layer_bytes /
        (fmax(platform->bf16_flop_s, narrow * platform->fp8_flop_s) * engine->decode_attention_efficiency);
    iteration->key_s = 2 * heads * head_width / (platform->bf16_flop_s * engine->attention_efficiency);
}

Iteration iteration_create(const Serving *serving, Duty duty) {
    const Llm *llm = &serving->llm;
    const Engine *engine = serving->engine;
    Iteration iteration = {.shape = serving->shapes[duty],
                           .stage_share = (double)divide_up(llm->layers, serving->shapes[duty].pp) / llm->layers,
                           .activation_s =
                               engine->activation_traffic * llm->layers * llm->hidden / serving->platform->hbm_Bps,
                           .link_efficiency = engine->link_efficiency,
                           .memory_power = engine->memory_power};
    add_weights(&iteration, serving);
    add_cache(&iteration, serving);
    return iteration;
}

/* The share of some requests that the busiest attention rank has. */
static double busiest_share(double requests, double ranks) {
    if (requests > ranks)
        return 1 / ranks;
    return requests > 1 ? 1 / requests : 1;
}

PassTime iteration_price(const Iteration *iteration, const Speed *speed, const Batch *batch) {
    const double ranks = iteration->shape.attention_dp;
    const double stages = iteration->shape.pp;
    const double decode_part = busiest_share(batch->sequences / ranks, stages);
    const double prompt_part = busiest_share(batch->prompts / ranks, stages);
    const double decoding = decode_part * busiest_share(batch->sequences, ranks);
    const double prefilling = prompt_part * busiest_share(batch->prompts, ranks);
    const double rank_tokens = decoding * batch->sequences + prefilling * batch->tokens;
    const double tokens = decode_part * batch->sequences + prompt_part * batch->tokens;
    const double cache_bytes = decoding * batch->cache_bytes;
    const double arithmetic_s = rank_tokens * iteration->token_s + tokens * iteration->routed_token_s +
                                (decoding * batch->sequences + prefilling * batch->prompts) * iteration->sample_s +
                                prefilling * batch->keys * iteration->key_s + cache_bytes * iteration->byte_s;
    const double memory_s =
        iteration->weights_s + cache_bytes * iteration->read_byte_s + rank_tokens * iteration->activation_s +
        (iteration->experts_s > 0 ? -expm1(tokens * iteration->untouched) * iteration->experts_s : 0);
    const double uneven = iteration->stage_share * stages;
    const double time_s =
        uneven * (((arithmetic_s + iteration->layers_s) / speed->clock + memory_s) / speed->health +
                  rank_tokens * speed->link_token_s / iteration->link_efficiency + speed->link_latency_s);
    return (PassTime){.time_s = time_s,
                      .power_s = iteration->memory_power * time_s +
                                 (1 - iteration->memory_power) * arithmetic_s / (speed->clock * speed->health)};
}

double iteration_cache_bytes(const Iteration *iteration, double tokens) {
    return iteration->growth_bytes * tokens +
           iteration->window_bytes * (tokens < iteration->window ? tokens : iteration->window);
}

double iteration_keys(const Iteration *iteration, double done, double tokens) {
    const double mean = done + tokens / 2;
    return tokens * (iteration->full_layers * mean +
                     iteration->window_layers * (mean < iteration->window ? mean : iteration->window));
}

double iteration_slots(const Iteration *iteration, const Serving *serving, double tokens) {
    return iteration->shape.attention_dp *
           fmin(serving->max_batch, floor(iteration->rank_bytes / iteration_cache_bytes(iteration, tokens)));
}

double iteration_send_s(const Iteration *iteration, const Speed *speed, double tokens) {
    return iteration_cache_bytes(iteration, tokens) * iteration->copies * speed->send_byte_s /
           iteration->link_efficiency;
}
