#include "models/catalog/llm.h"

#include "sim/base/integers.h"

const Layer *llm_layer(const Llm *llm, uint32_t layer) {
    return &llm->kinds[llm->kind_of[layer]];
}

Mlp llm_mlp(const Llm *llm, uint32_t layer) {
    return llm_layer(llm, layer)->mlp;
}

/* One projection of the token's main embedding, a gate, and one back to the residual stream: a gated block's shape. */
Matrices llm_layer_embedding_matrices(const Llm *llm) {
    return mlp_block_matrices(true, llm->hidden, llm->layer_embedding);
}

double llm_mixer_speed(const Llm *llm, const Layer *layer) {
    return mixer_types[layer->spec.mixer]->measured ? 1 : llm->kernels->speeds[layer->spec.mixer];
}

Blocks llm_blocks(const Llm *llm) {
    Blocks blocks = {0};
    LLM_EACH_KIND (kind, llm) {
        blocks.mixers += kind->spec.mixer != MIXER_NONE ? kind->count : 0;
        blocks.dense_mlps += kind->spec.mlp == MLP_DENSE ? kind->count : 0;
        blocks.expert_mlps += kind->spec.mlp == MLP_EXPERTS ? kind->count : 0;
    }
    return blocks;
}

static double layer_parameters(const Llm *llm, const Layer *layer, double routed_experts) {
    const Matrices common = mlp_common_matrices(&layer->mlp, llm->hidden),
                   embedding = llm_layer_embedding_matrices(llm);
    return matrices_parameters(&layer->mixer.matrices) + matrices_parameters(&common) +
           matrices_parameters(&embedding) + routed_experts * mlp_expert_parameters(&layer->mlp);
}

static double parameters_with(const Llm *llm, double routed_experts) {
    double sum = (llm->tied ? 1.0 : 2.0) * llm->vocab * llm->hidden;
    LLM_EACH_KIND (kind, llm)
        sum += kind->count * layer_parameters(llm, kind, routed_experts);
    return sum;
}

double llm_parameters(const Llm *llm) {
    return parameters_with(llm, llm->experts) + (double)llm->layers * llm->vocab * llm->layer_embedding;
}

double llm_active_parameters(const Llm *llm) {
    return parameters_with(llm, llm->top_k);
}

double llm_prediction_parameters(const Llm *llm, double routed_experts) {
    return layer_parameters(llm, llm_layer(llm, llm->layers), routed_experts) + 2.0 * llm->hidden * llm->hidden;
}

uint32_t llm_divisible_heads(const Llm *llm, bool grouped) {
    uint64_t divisor = 0;
    LLM_EACH_KIND (kind, llm)
        divisor = greatest_common_divisor(divisor, grouped ? kind->mixer.head_groups : kind->mixer.heads);
    return (uint32_t)divisor;
}

uint32_t llm_divisible_width(const Llm *llm) {
    uint64_t divisor = 0;
    LLM_EACH_KIND (kind, llm)
        divisor = greatest_common_divisor(divisor, kind->mlp.experts ? 0 : kind->mlp.width);
    return (uint32_t)divisor;
}

Label llm_unmeasured_mixers(const Llm *llm) {
    bool present[MIXER_KINDS] = {false};
    LLM_EACH_KIND (kind, llm)
        present[kind->spec.mixer] = true;
    Label list = {.text = {0}};
    for (MixerKind mixer = 0; mixer < MIXER_KINDS; mixer++)
        if (present[mixer] && !mixer_types[mixer]->measured)
            label_list(&list, mixer_types[mixer]->noun);
    return list;
}

static bool layers_equal(const Layer *a, const Layer *b) {
    return a->spec.mixer == b->spec.mixer && a->spec.sizes.window == b->spec.sizes.window &&
           a->mixer.input_width == b->mixer.input_width && a->mlp.width == b->mlp.width &&
           a->mlp.experts == b->mlp.experts && a->mlp.top_k == b->mlp.top_k;
}

bool llm_equal(const Llm *a, const Llm *b) {
    bool equal = a->layers == b->layers && a->mtp_layers == b->mtp_layers && a->hidden == b->hidden &&
                 llm_parameters(a) == llm_parameters(b);
    for (uint32_t layer = 0; equal && a->kinds != b->kinds && layer < a->layers; layer++)
        equal = layers_equal(llm_layer(a, layer), llm_layer(b, layer));
    return equal;
}
