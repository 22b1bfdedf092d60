/* The architecture of a decoder-only transformer, and the sizes that follow from it.
 *
 * Checked: parameter counts against the published ones, in tests/models/catalog/catalog_test.c. */
#pragma once

#include "models/catalog/catalog.h"

/* SiLU means a gated MLP of three matrices; the others have two. */
typedef enum { ACTIVATION_SILU, ACTIVATION_GELU, ACTIVATION_RELU, ACTIVATION_SQUARED_RELU } Activation;

typedef struct {
    uint32_t layers, hidden, ffn, heads, kv_heads, head_dim, vocab;
    Activation activation;
    uint32_t experts, top_k, expert_ffn, shared_experts, dense_layers, expert_groups, top_k_groups;
    uint32_t q_lora_rank, kv_lora_rank, qk_nope_dim, qk_rope_dim, v_head_dim;
    bool tied; /* the output layer shares the embedding table */
    uint32_t mtp_layers, sliding_window, full_attention_every;
} Llm;

extern const Param llm_params[];
extern const CatalogKind llm_kind;

/* A weight matrix. Tensor parallelism splits one of its sides, or neither. */
typedef struct {
    double inputs, outputs;
    enum { SPLIT_OUTPUTS, SPLIT_INPUTS, SPLIT_NONE } split;
} Matrix;

typedef struct {
    Matrix items[5];
    size_t count;
} Matrices;

Matrices llm_attention_matrices(const Llm *llm);
Matrices llm_mlp_matrices(const Llm *llm, double width);
double matrices_parameters(const Matrices *matrices);

/* Widths, in elements: of one head's query or key, of one head's value, and of the queries, or keys and values, of all
 * heads together. */
double llm_qk_dim(const Llm *llm);
double llm_v_dim(const Llm *llm);
double llm_query_width(const Llm *llm);
double llm_key_value_width(const Llm *llm);

bool llm_layer_has_experts(const Llm *llm, uint32_t layer);
bool llm_layer_has_window(const Llm *llm, uint32_t layer);
/* The keys that a query of this layer attends to, on average, with a causal mask. */
double llm_attended_keys(const Llm *llm, uint32_t layer, double sequence);
/* Parameter counts of the main model, with untied embeddings: all parameters, or the ones that one token passes
 * through. */
double llm_parameters(const Llm *llm);
double llm_active_parameters(const Llm *llm);
/* The parameters of one multi-token prediction module, which is a layer and the projection that feeds it.
 * `routed_experts` is how many of its experts to count. */
double llm_prediction_parameters(const Llm *llm, double routed_experts);

/* The MLP of one layer. */
typedef struct {
    uint32_t width;          /* of a dense MLP, or of each routed expert; 0 if the layer has no MLP */
    uint32_t experts, top_k; /* 0 if it is dense */
    uint32_t shared_width;   /* of the shared experts together, which every token passes through */
    uint32_t
        expert_hidden; /* the width of a token as it goes to an expert: `hidden`, unless it is projected down first */
    bool gated;        /* three matrices, and not two */
} Mlp;

/* Layers from `layers` on are those for multi-token prediction. */
Mlp llm_mlp(const Llm *llm, uint32_t layer);
