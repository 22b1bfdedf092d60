#include "models/workload/serving/iteration.h"

/* With their scales: one byte for 32 values in MXFP8, and for 16 in NVFP4. */
static const double value_bytes[] = {
    [PRECISION_BF16] = 2, [PRECISION_FP8] = 1, [PRECISION_MXFP8] = 1 + 1.0 / 32, [PRECISION_NVFP4] = 0.5 + 1.0 / 16};

/* Parameters of the layers, on one GPU of each stage. */
typedef struct {
    double common;     /* those that every token passes through */
    double one_expert; /* one routed expert of every layer that has them, whole */
} LayerWeights;

static LayerWeights layer_weights(const Llm *llm, uint32_t tp) {
    const Matrices embedding = llm_layer_embedding_matrices(llm);
    LayerWeights weights = {0};
    LLM_EACH_KIND (kind, llm) {
        const Matrices mlp = mlp_common_matrices(&kind->mlp, llm->hidden);
        weights.common += kind->count * (matrices_held(&kind->mixer.matrices, tp) + matrices_held(&mlp, tp) +
                                         matrices_held(&embedding, tp));
        weights.one_expert += kind->count * mlp_expert_parameters(&kind->mlp);
    }
    return weights;
}

/* The embedding tables and the output layer stay in BF16. */
static void add_weights(Iteration *iteration, const Serving *serving) {
    const Llm *llm = &serving->llm;
    const Engine *engine = serving->engine;
    const ReplicaShape *shape = &iteration->shape;
    const LayerWeights weights = layer_weights(llm, shape->tp);
    const double stage = shape_stage_gpus(shape);
    const double bytes = value_bytes[serving->precision];
    const double hbm_Bps = serving->platform->hbm_Bps;
    const double routed = weights.one_expert * divide_up(llm->experts, shape->ep) * shape->ep / stage;
    const double head = (double)llm->vocab * llm->hidden / shape->tp;
    const double tables = (shape->pp > 1 || llm->tied ? 1 : 2) * head +
                          iteration->stage_share * llm->layers * llm->vocab * llm->layer_embedding / shape->tp;
    const double flop_s = precision_peak_flop_s(serving->platform, serving->precision) *
                          (serving->precision == PRECISION_NVFP4 ? engine->fp4_efficiency : engine->matmul_efficiency);
    iteration->weight_bytes = (weights.common + routed) * bytes * iteration->stage_share + tables * BF16_BYTES;
    iteration->weights_s = (weights.common * bytes + head * BF16_BYTES) / (hbm_Bps * engine->weight_efficiency);
    iteration->experts_s = routed * bytes / (hbm_Bps * engine->expert_weight_efficiency);
    iteration->untouched = llm->experts ? log(fmax(1e-9, 1 - (double)llm->top_k / llm->experts)) : 0;
    iteration->token_s = 2 * weights.common / flop_s;
    iteration->routed_token_s = 2 * llm->top_k * weights.one_expert / stage / (flop_s * engine->expert_efficiency);
    iteration->sample_s = 2 * head / (serving->platform->bf16_flop_s * engine->matmul_efficiency);
}

/* The engine's figures are for whole layers. A mixer and a dense MLP each count as half of a dense layer. */
static void add_overheads(Iteration *iteration, const Serving *serving) {
    const Engine *engine = serving->engine;
    const ReplicaShape *shape = &iteration->shape;
    const Blocks blocks = llm_blocks(&serving->llm);
    const double halves = blocks.mixers + blocks.dense_mlps + blocks.expert_mlps;
    const double exchanges = shape->attention_dp > 1 ? 2 * blocks.expert_mlps : 0;
    iteration->layers_s = fmax(0, halves / 2 - blocks.expert_mlps) * engine->layer_s +
                          blocks.expert_mlps * engine->expert_layer_s + halves * engine->reduce_s * log2(shape->tp) +
                          exchanges * engine->exchange_s * log2(shape_stage_gpus(shape));
    iteration->activation_s =
        engine->activation_traffic * halves / 2 * serving->llm.hidden / serving->platform->hbm_Bps;
}

static void add_cache(Iteration *iteration, const Serving *serving) {
    const Platform *platform = serving->platform;
    const Engine *engine = serving->engine;
    iteration->context = context_costs(serving, iteration->shape.tp);
    iteration->growth_bytes = iteration->context.held_bytes.per_token;
    iteration->rank_bytes = engine->cache_share *
                            (platform_visible_bytes(platform) - engine->reserved_bytes - iteration->weight_bytes) /
                            iteration->stage_share;
    iteration->read_byte_s = 1 / (platform->hbm_Bps * engine->cache_efficiency);
}

Iteration iteration_create(const Serving *serving, Duty duty) {
    const Llm *llm = &serving->llm;
    const Engine *engine = serving->engine;
    Iteration iteration = {.shape = serving->shapes[duty],
                           .stage_share = (double)divide_up(llm->layers, serving->shapes[duty].pp) / llm->layers,
                           .link_efficiency = engine->link_efficiency,
                           .memory_power = engine->memory_power};
    add_weights(&iteration, serving);
    add_overheads(&iteration, serving);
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
    const double cache_bytes = decoding * batch->lookback.bytes;
    const double arithmetic_s = rank_tokens * iteration->token_s + tokens * iteration->routed_token_s +
                                (decoding * batch->sequences + prefilling * batch->prompts) * iteration->sample_s +
                                prefilling * batch->attention_s + decoding * batch->lookback.arithmetic_s;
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
    return context_cost_at(&iteration->context.held_bytes, tokens);
}

double iteration_whole_cache_bytes(const Iteration *iteration, double tokens) {
    return context_cost_at(&iteration->context.whole_bytes, tokens);
}

Lookback iteration_lookback(const Iteration *iteration, double requests, double tokens) {
    return (Lookback){.bytes = requests * context_cost_at(&iteration->context.read_bytes, tokens),
                      .arithmetic_s = requests * context_cost_at(&iteration->context.decode_s, tokens)};
}

Lookback iteration_grow(const Iteration *iteration, Lookback lookback, double tokens) {
    return (Lookback){.bytes = lookback.bytes + tokens * iteration->context.read_bytes.per_token,
                      .arithmetic_s = lookback.arithmetic_s + tokens * iteration->context.decode_s.per_token};
}

double iteration_attention_s(const Iteration *iteration, double done, double tokens) {
    return context_cost_over(&iteration->context.prompt_s, done, tokens);
}

double iteration_slots(const Iteration *iteration, const Serving *serving, double tokens) {
    return iteration->shape.attention_dp *
           fmin(serving->max_batch, floor(iteration->rank_bytes / iteration_cache_bytes(iteration, tokens)));
}

double iteration_send_s(const Iteration *iteration, const Speed *speed, double tokens) {
    return iteration_whole_cache_bytes(iteration, tokens) * speed->send_byte_s / iteration->link_efficiency;
}
