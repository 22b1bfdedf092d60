#include "models/workload/serving/pass_costs.h"

#include "models/workload/serving/context.h"

/* Kernels for 4-bit experts pad a token's width, and their piece of an expert's, to multiples of these. */
enum { PADDED_HIDDEN = 256, PADDED_WIDTH = 128 };
enum { EXPERT_PRODUCTS = 2 }; /* the launches of a layer's routed experts, however many there are */

/* Of the layers, on one GPU of each stage. */
typedef struct {
    double common;           /* the parameters that every token passes through */
    double one_expert;       /* those of one routed expert of every layer that has them, whole */
    double matrices;         /* how many products there are */
    double further_matrices; /* those beyond what a plain layer has */
} LayerWeights;

static double padded(double size, double multiple) {
    return multiple * ceil(size / multiple);
}

static double expert_parameters(const Serving *serving, const Mlp *mlp, double pieces) {
    if (!mlp->experts || formats_weight_bytes(serving->formats.experts.weights) >= 1)
        return mlp_expert_parameters(mlp);
    return (mlp->gated ? 3 : 2) * padded(mlp->expert_hidden, PADDED_HIDDEN) * pieces *
           padded(mlp->width / pieces, PADDED_WIDTH);
}

/* A plain mixer has two products. So has a dense MLP; a plain layer of experts has a router before them. */
static LayerWeights layer_weights(const Serving *serving, const Llm *llm, const ReplicaShape *shape) {
    const Matrices embedding = llm_layer_embedding_matrices(llm);
    LayerWeights weights = {0};
    LLM_EACH_KIND (kind, llm) {
        const Matrices mlp = mlp_common_matrices(&kind->mlp, llm->hidden);
        const double mixing = (double)kind->mixer.matrices.count,
                     mapping = (double)mlp.count + (kind->mlp.experts ? EXPERT_PRODUCTS : 0);
        weights.common += kind->count * (matrices_held(&kind->mixer.matrices, shape->tp) +
                                         matrices_held(&mlp, shape->tp) + matrices_held(&embedding, shape->tp));
        weights.one_expert +=
            kind->count * expert_parameters(serving, &kind->mlp, (double)shape_stage_gpus(shape) / shape->ep);
        weights.matrices += kind->count * (mixing + mapping);
        weights.further_matrices +=
            kind->count * (fmax(0, mixing - 2) + fmax(0, mapping - 2 - (kind->mlp.experts > 0)));
    }
    return weights;
}

static double flop_s(const Serving *serving, MatrixFormat format) {
    const Engine *engine = serving->engine;
    return precision_peak_flop_s(serving->platform, format.arithmetic) *
           (format.arithmetic == PRECISION_NVFP4 ? engine->fp4_efficiency : engine->matmul_efficiency);
}

static double read_s(const Serving *serving, double parameters, MatrixFormat format, double efficiency) {
    const double widening = formats_widen(format) ? serving->engine->widening_efficiency : 1;
    return parameters * formats_weight_bytes(format.weights) / (serving->platform->hbm_Bps * efficiency * widening);
}

/* The engine's figures are for whole layers. A mixer and a dense MLP each count as half of a dense layer. */
static void add_overheads(PassCosts *costs, const Serving *serving, const Llm *llm, const ReplicaShape *shape,
                          LayerWeights weights) {
    const Engine *engine = serving->engine;
    const Blocks blocks = llm_blocks(llm);
    const double halves = blocks.mixers + blocks.dense_mlps + blocks.expert_mlps;
    const double exchanges = shape->attention_dp > 1 ? 2 * blocks.expert_mlps : 0;
    costs->layers_s = fmax(0, halves / 2 - blocks.expert_mlps) * engine->layer_s +
                      blocks.expert_mlps * engine->expert_layer_s + weights.further_matrices * engine->matrix_s +
                      halves * engine->reduce_s * log2(shape->tp) +
                      exchanges * engine->exchange_s * log2(shape_stage_gpus(shape));
    costs->layers_s += serving->formats.experts.arithmetic == PRECISION_FP8 ? weights.matrices * engine->cast_s : 0;
    costs->launch_s = weights.matrices * engine->launch_s;
    costs->activation_s = engine->activation_traffic * halves / 2 * llm->hidden / serving->platform->hbm_Bps;
}

/* The embedding tables and the output layer stay in BF16. */
static PassCosts costs_of(const Serving *serving, const Llm *llm, const ReplicaShape *shape) {
    const Engine *engine = serving->engine;
    const Formats *formats = &serving->formats;
    const LayerWeights weights = layer_weights(serving, llm, shape);
    const double stage = shape_stage_gpus(shape);
    const double routed = weights.one_expert * divide_up(llm->experts, shape->ep) * shape->ep / stage;
    const double head = (double)llm->vocab * llm->hidden / shape->tp;
    const double layer_tables =
        (double)divide_up(llm->layers, shape->pp) * llm->vocab * llm->layer_embedding / shape->tp;
    PassCosts costs = {
        .layer_bytes = weights.common * formats_weight_bytes(formats->common.weights) +
                       routed * formats_weight_bytes(formats->experts.weights),
        .table_bytes = BF16_BYTES * ((shape->pp > 1 || llm->tied ? 1 : 2) * head + layer_tables),
        .weights_s = read_s(serving, weights.common, formats->common, engine->weight_efficiency),
        .head_s = read_s(serving, head, (MatrixFormat){.weights = STORED_BF16}, engine->weight_efficiency),
        .experts_s = read_s(serving, routed, formats->experts, engine->expert_weight_efficiency),
        .hit_chance = llm->experts ? (double)llm->top_k / llm->experts : 0,
        .popularity_variance = engine->routing_spread * engine->routing_spread,
        .luck = llm->experts ? expected_largest(shape->ep) / sqrt(divide_up(llm->experts, shape->ep)) : 0,
        .token_s = 2 * weights.common / flop_s(serving, formats->common),
        .routed_token_s = 2 * llm->top_k * weights.one_expert / stage /
                          (flop_s(serving, formats->experts) * engine->expert_efficiency),
        .sample_s = 2 * head / (serving->platform->bf16_flop_s * engine->matmul_efficiency),
        .context_share = 1,
        .link_share = 1};
    add_overheads(&costs, serving, llm, shape, weights);
    return costs;
}

PassCosts pass_costs_of_model(const Serving *serving, const ReplicaShape *shape) {
    return costs_of(serving, &serving->llm, shape);
}

/* It shares the model's embedding tables and output layer. */
static PassCosts one_layer_of(PassCosts model, double layers) {
    return (PassCosts){.layer_bytes = model.layer_bytes / layers,
                       .weights_s = model.weights_s / layers,
                       .head_s = model.head_s,
                       .experts_s = model.experts_s / layers,
                       .hit_chance = model.hit_chance,
                       .popularity_variance = model.popularity_variance,
                       .luck = model.luck,
                       .layers_s = model.layers_s / layers,
                       .launch_s = model.launch_s / layers,
                       .token_s = model.token_s / layers,
                       .routed_token_s = model.routed_token_s / layers,
                       .sample_s = model.sample_s,
                       .activation_s = model.activation_s / layers,
                       .context_share = 1 / layers,
                       .link_share = 1 / layers};
}

static double mean_cache_bytes(const Serving *serving, const ReplicaShape *shape) {
    const ContextCosts context = context_costs(serving, shape->tp);
    return context_cost_at(&context.held_bytes, serving->demand.mean.input + serving->demand.mean.output);
}

/* It is split over the GPUs of an attention rank as the model is. */
static PassCosts draft_model(const Serving *serving, const ReplicaShape *shape) {
    const Llm *llm = &serving->speculation.llm;
    Serving alone = *serving;
    alone.llm = *llm;
    PassCosts costs =
        costs_of(serving, llm, &(ReplicaShape){.tp = shape->tp, .pp = shape->pp, .attention_dp = 1, .ep = 1});
    costs.context_share = mean_cache_bytes(&alone, shape) / mean_cache_bytes(serving, shape);
    costs.link_share = (double)llm->layers * llm->hidden / ((double)serving->llm.layers * serving->llm.hidden);
    return costs;
}

PassCosts pass_costs_of_drafter(const Serving *serving, const ReplicaShape *shape) {
    if (!serving->speculation.most_drafts)
        return (PassCosts){0};
    PassCosts costs = serving->speculation.model
                          ? draft_model(serving, shape)
                          : one_layer_of(pass_costs_of_model(serving, shape), serving->llm.layers);
    return costs;
}

/* With popularities from a gamma distribution, an expert's tokens are negative binomial. The first token touches
 * exactly its own. */
double pass_costs_experts_s(const PassCosts *costs, double tokens) {
    if (costs->hit_chance == 0)
        return 0;
    const double variance = costs->popularity_variance, first = fmin(1, tokens) * costs->hit_chance;
    const double touched = 1 - (1 - first) * pow(1 + fmax(0, tokens - 1) * costs->hit_chance * variance, -1 / variance);
    return costs->experts_s * fmin(1, touched + costs->luck * sqrt(touched * (1 - touched)));
}
