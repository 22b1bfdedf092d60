/* A language model: a list of layers between two embedding tables, and the sizes that follow from it.
 *
 * llm_keys.c reads a model, and llm.c answers questions about it. layers/ has the kinds of layer.
 *
 * Checked: parameter counts against the published ones, in tests/models/catalog/catalog_test.c and
 *          hugging_face_test.c. */
#pragma once

#include "models/catalog/layers/layer.h"
#include "models/catalog/mixer_kernels.h"

/* SiLU means a gated MLP of three matrices; the others have two. */
typedef enum { ACTIVATION_SILU, ACTIVATION_GELU, ACTIVATION_RELU, ACTIVATION_SQUARED_RELU } Activation;

/* The number format of most of the published weights. */
typedef enum { STORED_BF16, STORED_FP8, STORED_MXFP8, STORED_INT8, STORED_NVFP4, STORED_MXFP4, STORED_INT4 } Stored;
extern const char *const stored_names[];

typedef struct {
    uint32_t layers, mtp_layers, hidden, vocab, layer_embedding, max_sequence;
    uint32_t recipe_sequence, recipe_batch; /* how it was trained; 0 where that is not known */
    bool tied;                              /* the output layer shares the embedding table */
    bool expert_bias;
    Activation activation;
    Stored stored, stored_common;
    uint32_t experts, top_k, expert_ffn, shared_experts, shared_ffn, expert_hidden, expert_groups, top_k_groups;

    /* What the layers are made from. Ask `llm_layer` for the sizes of any one of them. */
    uint32_t ffn, heads, kv_heads, head_dim;
    uint32_t q_lora_rank, kv_lora_rank, qk_nope_dim, qk_rope_dim, v_head_dim;
    uint32_t dense_layers, sliding_window, full_attention_every;
    cJSON *kind_sections;
    const char *pattern, *mtp_kind;

    /* The document owns these. */
    const Layer *kinds;
    size_t kind_count;
    const uint8_t *kind_of;      /* for each layer, those for multi-token prediction too */
    const MixerKernels *kernels; /* NULL unless it has a mixer that is not measured */
} Llm;

extern const Param llm_params[];
extern const CatalogKind llm_kind;

#define LLM_EACH_KIND(kind, llm) for (const Layer *kind = (llm)->kinds; kind < (llm)->kinds + (llm)->kind_count; kind++)

/* Layers from `layers` on are those for multi-token prediction. */
const Layer *llm_layer(const Llm *llm, uint32_t layer);
Mlp llm_mlp(const Llm *llm, uint32_t layer);
/* The projections that bring a layer its own embedding of a token; none unless the model has `layer_embedding`. */
Matrices llm_layer_embedding_matrices(const Llm *llm);
/* The FLOPs a second of a layer's mixing kernel, as a share of those of full attention. */
double llm_mixer_speed(const Llm *llm, const Layer *layer);

/* How many of the layers have each part, without those for multi-token prediction. */
typedef struct {
    double mixers, dense_mlps, expert_mlps;
} Blocks;

Blocks llm_blocks(const Llm *llm);

/* Parameters without multi-token prediction: all of them, or those that one token passes through. Both count the two
 * embedding tables, or one if they are tied. Norms, biases and short convolutions are too small to count. */
double llm_parameters(const Llm *llm);
double llm_active_parameters(const Llm *llm);
/* The parameters of one multi-token prediction module, which is a layer and the projection that feeds it.
 * `routed_experts` is how many of its experts to count. */
double llm_prediction_parameters(const Llm *llm, double routed_experts);

/* The largest tp that splits the heads of every layer evenly: the query heads, or with `grouped` the key-value heads.
 */
uint32_t llm_divisible_heads(const Llm *llm, bool grouped);
/* The largest tp that splits every dense MLP evenly; 0 if there is none. */
uint32_t llm_divisible_width(const Llm *llm);

/* The model's mixers that no measurement backs, as in "linear attention, state space"; "" if there are none. */
Label llm_unmeasured_mixers(const Llm *llm);
/* Whether two models have the same layers and sizes. */
bool llm_equal(const Llm *a, const Llm *b);
