#include "models/catalog/llm.h"

static const char *const activation_names[] = {"silu", "gelu", "relu", "squared_relu", NULL};

#define WIDEST (1 << 20)
#define OPTIONAL(field, highest) COUNT(Llm, field, 0, highest), .absent = "none"

const Param llm_params[] = {
    {.key = "layers", COUNT(Llm, layers, 1, 4096), .help = "Transformer layers"},
    {.key = "hidden", COUNT(Llm, hidden, 1, WIDEST), .help = "Width of the residual stream"},
    {.key = "ffn", OPTIONAL(ffn, WIDEST), .help = "Width of a dense layer's MLP"},
    {.key = "heads", COUNT(Llm, heads, 1, 4096), .help = "Query heads"},
    {.key = "kv_heads", COUNT(Llm, kv_heads, 1, 4096), .absent = "as many as heads", .help = "Key and value heads"},
    {.key = "head_dim", COUNT(Llm, head_dim, 1, 4096), .absent = "hidden / heads", .help = "Width of a head"},
    {.key = "vocab", COUNT(Llm, vocab, 1, 1 << 24), .help = "Tokens in the vocabulary"},
    {.key = "activation",
     CHOICE(Llm, activation, activation_names),
     .fallback = "silu",
     .help = "silu means a gated MLP of three matrices; the others have two"},
    {.key = "experts", OPTIONAL(experts, 65536), .help = "Routed experts in a layer"},
    {.key = "top_k", OPTIONAL(top_k, 256), .help = "Routed experts that a token visits"},
    {.key = "expert_ffn", OPTIONAL(expert_ffn, WIDEST), .help = "Width of an expert's MLP"},
    {.key = "shared_experts", OPTIONAL(shared_experts, 64), .help = "Experts that every token visits"},
    {.key = "dense_layers",
     OPTIONAL(dense_layers, 4096),
     .help = "Layers without experts at the start of an MoE model"},
    {.key = "expert_groups", OPTIONAL(expert_groups, 4096), .help = "Groups of experts, for limited routing"},
    {.key = "top_k_groups", OPTIONAL(top_k_groups, 4096), .help = "Groups that one token may reach"},
    {.key = "q_lora_rank", OPTIONAL(q_lora_rank, WIDEST), .help = "Latent attention: rank of the query's compression"},
    {.key = "kv_lora_rank",
     OPTIONAL(kv_lora_rank, WIDEST),
     .help = "Latent attention: rank of the keys' and values' compression"},
    {.key = "qk_nope_dim",
     OPTIONAL(qk_nope_dim, 4096),
     .help = "Latent attention: a head's query width without position"},
    {.key = "qk_rope_dim",
     OPTIONAL(qk_rope_dim, 4096),
     .help = "Latent attention: a head's query width with rotary position"},
    {.key = "v_head_dim", OPTIONAL(v_head_dim, 4096), .help = "Latent attention: a head's value width"},
    {.key = "mtp_layers", OPTIONAL(mtp_layers, 16), .help = "Extra layers that predict further tokens"},
    {.key = "sliding_window", OPTIONAL(sliding_window, 1 << 24), .help = "Tokens that a windowed layer attends to"},
    {.key = "full_attention_every",
     COUNT(Llm, full_attention_every, 1, 4096),
     .word = "never",
     .absent = "2",
     .help = "With a window, the last of every so many layers attends to everything"},
    {0},
};

static bool check_experts(Document *document, const cJSON *values, const Llm *llm) {
    if (!llm->experts)
        return !(llm->top_k || llm->expert_ffn || llm->shared_experts || llm->dense_layers || llm->expert_groups ||
                 llm->top_k_groups) ||
               document_reject(
                   document, values,
                   "the model describes experts but has none\nadd \"experts\", or remove the keys about them");
    if (!llm->expert_ffn || !llm->top_k || llm->top_k > llm->experts)
        return document_reject(
            document, values,
            "a model with experts needs \"expert_ffn\" and \"top_k\"\nadd them, with top_k from 1 to %u", llm->experts);
    if (llm->dense_layers > llm->layers)
        return document_reject(document, param_place(values, "dense_layers"),
                               "more dense layers than layers\nuse at most %u", llm->layers);
    if ((llm->expert_groups || llm->top_k_groups) &&
        (!llm->top_k_groups || llm->top_k_groups > llm->expert_groups || llm->experts % llm->expert_groups ||
         llm->experts / llm->expert_groups * llm->top_k_groups < llm->top_k))
        return document_reject(document, param_place(values, "expert_groups"),
                               "the expert groups do not fit\n"
                               "expert_groups must divide experts, and top_k_groups of them must hold top_k experts");
    return true;
}

static bool check(Document *document, const cJSON *values, void *spec) {
    Llm *llm = spec;
    const bool latent =
        llm->kv_lora_rank || llm->q_lora_rank || llm->qk_nope_dim || llm->qk_rope_dim || llm->v_head_dim;
    llm->full_attention_every = json_get(values, "full_attention_every") ? llm->full_attention_every : 2;
    llm->kv_heads = llm->kv_heads ? llm->kv_heads : llm->heads;
    if (llm->heads % llm->kv_heads)
        return document_reject(document, param_place(values, "kv_heads"),
                               "%u key-value heads do not divide %u heads\nuse %s", llm->kv_heads, llm->heads,
                               label_nearest_divisors(llm->kv_heads, llm->heads).text);
    if (latent && !(llm->kv_lora_rank && llm->qk_nope_dim && llm->v_head_dim))
        return document_reject(
            document, values,
            "latent attention is only partly described\ngive kv_lora_rank, qk_nope_dim and v_head_dim");
    if (!latent && !llm->head_dim && llm->hidden % llm->heads)
        return document_reject(document, values, "%u heads do not divide a width of %u\nadd \"head_dim\"", llm->heads,
                               llm->hidden);
    llm->head_dim = llm->head_dim ? llm->head_dim : llm->hidden / llm->heads;
    if (!llm->ffn && !llm_layer_has_experts(llm, 0))
        return document_reject(document, values, "\"ffn\" is missing\nadd the width of the dense layers' MLP");
    return check_experts(document, values, llm);
}

const CatalogKind llm_kind = {.name = "model",
                              .help = "The architecture of an LLM",
                              .figures = llm_params,
                              .spec_size = sizeof(Llm),
                              .check = check};

double llm_qk_dim(const Llm *llm) {
    return llm->kv_lora_rank ? llm->qk_nope_dim + llm->qk_rope_dim : llm->head_dim;
}

double llm_v_dim(const Llm *llm) {
    return llm->kv_lora_rank ? llm->v_head_dim : llm->head_dim;
}

double llm_query_width(const Llm *llm) {
    return llm->heads * llm_qk_dim(llm);
}

double llm_key_value_width(const Llm *llm) {
    return llm->kv_heads * (llm_qk_dim(llm) + llm_v_dim(llm));
}

/* Latent attention as in DeepSeek-V2 (arXiv:2405.04434): every rank repeats the down-projections. */
Matrices llm_attention_matrices(const Llm *llm) {
    const double hidden = llm->hidden;
    const Matrix output = {.inputs = llm->heads * llm_v_dim(llm), .outputs = hidden, .split = SPLIT_INPUTS};
    if (!llm->kv_lora_rank)
        return (Matrices){.items = {output,
                                    {.inputs = hidden,
                                     .outputs = llm_query_width(llm) + llm_key_value_width(llm),
                                     .split = SPLIT_OUTPUTS}},
                          .count = 2};
    return (Matrices){
        .items = {output,
                  {.inputs = hidden, .outputs = llm->kv_lora_rank + llm->qk_rope_dim, .split = SPLIT_NONE},
                  {.inputs = llm->kv_lora_rank,
                   .outputs = (double)llm->kv_heads * (llm->qk_nope_dim + llm->v_head_dim),
                   .split = SPLIT_OUTPUTS},
                  {.inputs = llm->q_lora_rank ? llm->q_lora_rank : hidden,
                   .outputs = llm_query_width(llm),
                   .split = SPLIT_OUTPUTS},
                  {.inputs = hidden, .outputs = llm->q_lora_rank, .split = SPLIT_NONE}},
        .count = llm->q_lora_rank ? 5 : 4};
}

Matrices llm_mlp_matrices(const Llm *llm, double width) {
    const double first = llm->activation == ACTIVATION_SILU ? 2 * width : width;
    return (Matrices){.items = {{.inputs = llm->hidden, .outputs = first, .split = SPLIT_OUTPUTS},
                                {.inputs = width, .outputs = llm->hidden, .split = SPLIT_INPUTS}},
                      .count = width > 0 ? 2 : 0};
}

double matrices_parameters(const Matrices *matrices) {
    double sum = 0;
    for (size_t i = 0; i < matrices->count; i++)
        sum += matrices->items[i].inputs * matrices->items[i].outputs;
    return sum;
}

bool llm_layer_has_experts(const Llm *llm, uint32_t layer) {
    return llm->experts && layer >= llm->dense_layers;
}

bool llm_layer_has_window(const Llm *llm, uint32_t layer) {
    return llm->sliding_window && (!llm->full_attention_every || (layer + 1) % llm->full_attention_every);
}

double llm_attended_keys(const Llm *llm, uint32_t layer, double sequence) {
    const double window =
        llm_layer_has_window(llm, layer) && llm->sliding_window < sequence ? llm->sliding_window : sequence;
    return window - window * window / (2 * sequence);
}

static double layer_parameters(const Llm *llm, uint32_t layer, double routed_experts) {
    const bool routed = llm_layer_has_experts(llm, layer);
    const Matrices attention = llm_attention_matrices(llm);
    const Matrices mlp = llm_mlp_matrices(llm, routed ? llm->expert_ffn : llm->ffn);
    const double router = routed ? (double)llm->hidden * llm->experts : 0;
    return matrices_parameters(&attention) + router +
           (routed ? routed_experts + llm->shared_experts : 1) * matrices_parameters(&mlp);
}

static double parameters_with(const Llm *llm, double routed_experts) {
    double sum = 2.0 * llm->vocab * llm->hidden;
    for (uint32_t layer = 0; layer < llm->layers; layer++)
        sum += layer_parameters(llm, layer, routed_experts);
    return sum;
}

double llm_prediction_parameters(const Llm *llm, double routed_experts) {
    return layer_parameters(llm, llm->layers, routed_experts) + 2.0 * llm->hidden * llm->hidden;
}

double llm_parameters(const Llm *llm) {
    return parameters_with(llm, llm->experts);
}

double llm_active_parameters(const Llm *llm) {
    return parameters_with(llm, llm->top_k);
}

Mlp llm_mlp(const Llm *llm, uint32_t layer) {
    const bool gated = llm->activation == ACTIVATION_SILU;
    if (!llm_layer_has_experts(llm, layer))
        return (Mlp){.width = llm->ffn, .gated = gated};
    return (Mlp){.width = llm->expert_ffn,
                 .experts = llm->experts,
                 .top_k = llm->top_k,
                 .shared_width = llm->shared_experts * llm->expert_ffn,
                 .expert_hidden = llm->hidden,
                 .gated = gated};
}
