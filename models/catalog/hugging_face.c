#include "models/catalog/hugging_face.h"

#include <string.h>

typedef struct {
    const char *type;
    bool gated;
    bool windows_every_layer; /* if it has a window and no layer_types */
    bool experts;
} Family;

static const Family families[] = {
    {.type = "llama", .gated = true},
    {.type = "mistral", .gated = true, .windows_every_layer = true},
    {.type = "mixtral", .gated = true, .windows_every_layer = true, .experts = true},
    {.type = "qwen2", .gated = true},
    {.type = "qwen3", .gated = true},
    {.type = "qwen2_moe", .gated = true, .experts = true},
    {.type = "qwen3_moe", .gated = true, .experts = true},
    {.type = "deepseek_v2", .gated = true, .experts = true},
    {.type = "deepseek_v3", .gated = true, .experts = true},
    {.type = "kimi_k2", .gated = true, .experts = true},
    {.type = "glm4_moe", .gated = true, .experts = true},
    {.type = "gpt_oss", .gated = true, .experts = true},
    {.type = "gemma", .gated = true},
    {.type = "gemma2", .gated = true},
    {.type = "phi3", .gated = true, .windows_every_layer = true},
    {.type = "olmo2", .gated = true},
    {.type = "nemotron", .gated = false},
    {.type = "gpt2", .gated = false},
};

/* Our key, and the names that it has in different families. The first that is present and above 0 counts. */
static const char *const sizes[][4] = {
    {"layers", "num_hidden_layers", "n_layer"},
    {"hidden", "hidden_size", "n_embd"},
    {"ffn", "intermediate_size", "n_inner"},
    {"heads", "num_attention_heads", "n_head"},
    {"kv_heads", "num_key_value_heads"},
    {"head_dim", "head_dim"},
    {"vocab", "vocab_size"},
    {"experts", "n_routed_experts", "num_local_experts", "num_experts"},
    {"q_lora_rank", "q_lora_rank"},
    {"kv_lora_rank", "kv_lora_rank"},
    {"qk_nope_dim", "qk_nope_head_dim"},
    {"qk_rope_dim", "qk_rope_head_dim"},
    {"v_head_dim", "v_head_dim"},
    {"mtp_layers", "num_nextn_predict_layers"},
};
static const char *const expert_sizes[][4] = {
    {"top_k", "num_experts_per_tok", "experts_per_token"},
    {"expert_ffn", "moe_intermediate_size", "intermediate_size"},
    {"shared_experts", "n_shared_experts"},
    {"dense_layers", "first_k_dense_replace"},
    {"expert_groups", "n_group"},
    {"top_k_groups", "topk_group"},
};

/* The copies keep their places, so that a later message points into the config.json. */
static void copy_sizes(const cJSON *config, const char *const (*names)[4], size_t count, cJSON *model) {
    for (size_t size = 0; size < count; size++)
        for (size_t name = 1; name < 4 && names[size][name] && !json_get(model, names[size][0]); name++) {
            const cJSON *value = json_get(config, names[size][name]);
            if (value && !cJSON_IsNull(value) && !(cJSON_IsNumber(value) && value->valuedouble == 0))
                cJSON_AddItemToObject(model, names[size][0], cJSON_Duplicate(value, true));
        }
}

static bool refuse(Document *document, const cJSON *where, const char *what) {
    return document_reject(
        document, where,
        "this model has %s, which rackcast cannot model\nif an approximation will do, describe one in an object", what);
}

static bool read_experts(Document *document, const cJSON *config, cJSON *model) {
    copy_sizes(config, expert_sizes, COUNT_OF(expert_sizes), model);
    const double shared = json_number(config, "shared_expert_intermediate_size") / json_number(model, "expert_ffn");
    if (json_number(config, "moe_layer_freq") > 1 || json_number(config, "decoder_sparse_step") > 1 ||
        cJSON_GetArraySize(json_get(config, "mlp_only_layers")))
        return refuse(document, config, "dense layers between its MoE layers");
    if (shared > 0)
        document_choose(document, model, "shared_experts", json_digits(shared).text);
    if (!(json_number(model, "dense_layers") > 0))
        cJSON_DeleteItemFromObjectCaseSensitive(model, "ffn");
    return true;
}

/* Windowed layers must repeat with one full layer at the end of each period, or have none. */
static bool read_window(Document *document, const cJSON *config, const Family *family, cJSON *model) {
    const cJSON *types = json_get(config, "layer_types"), *type, *window = json_get(config, "sliding_window");
    int period = family->windows_every_layer || types ? 0 : 2;
    int layer = 0;
    cJSON_ArrayForEach (type, types) {
        const char *name = cJSON_IsString(type) ? type->valuestring : "";
        const bool full = text_equal(name, "full_attention");
        if (!full && !text_equal(name, "sliding_attention"))
            return refuse(document, type, label_format("layers of type \"%s\"", name).text);
        layer++;
        period = period || !full ? period : layer;
        if (period && full != (layer % period == 0))
            return refuse(document, types, "an irregular pattern of windowed layers");
    }
    const bool optional = text_starts_with(family->type, "qwen");
    if (optional && !types && cJSON_IsTrue(json_get(config, "use_sliding_window")))
        return refuse(document, json_get(config, "use_sliding_window"), "a window on only its later layers");
    if (!cJSON_IsNumber(window) || period == 1 || (optional && !types))
        return true;
    cJSON_AddItemToObject(model, "sliding_window", cJSON_Duplicate(window, true));
    document_choose(document, model, "full_attention_every", period ? label_format("%d", period).text : "never");
    return true;
}

static const Family *family_of(Document *document, const cJSON *config) {
    if (!*json_text(config, "model_type")) {
        document_reject(document, config, "this file has no model_type\ngive the config.json of a Hugging Face model");
        return NULL;
    }
    Label known = {.text = {0}};
    for (const Family *family = families; family < families + COUNT_OF(families); family++) {
        if (text_equal(family->type, json_text(config, "model_type")))
            return family;
        label_list(&known, family->type);
    }
    document_reject(document, json_get(config, "model_type"),
                    "rackcast cannot model the architecture \"%s\"\nit knows the model types %s",
                    json_text(config, "model_type"), known.text);
    return NULL;
}

bool hugging_face_import(Document *document, cJSON *node) {
    const char *extension = strrchr(node->valuestring, '.');
    const bool is_file = extension && strcasecmp(extension, ".json") == 0;
    if (!is_file && !strchr(node->valuestring, '/'))
        return true;
    const cJSON *config = document_load(
        document,
        arena_format(document_arena(document), is_file ? "%s" : "%s/config.json", document_file_named(document, node)),
        node);
    const Family *family = config ? family_of(document, config) : NULL;
    if (!family)
        return false;
    json_reset(node, cJSON_Object);
    copy_sizes(config, sizes, COUNT_OF(sizes), node);
    if (json_get(node, "kv_lora_rank"))
        cJSON_DeleteItemFromObjectCaseSensitive(node, "head_dim");
    if (!family->gated && !json_get(node, "ffn") && json_number(node, "hidden") > 0)
        document_choose(document, node, "ffn", json_digits(4 * json_number(node, "hidden")).text);
    document_choose(document, node, "activation", family->gated ? "silu" : "gelu");
    if (json_get(config, "vision_config"))
        return refuse(document, json_get(config, "vision_config"), "a vision encoder");
    if (family->experts && !json_get(node, "experts"))
        return document_reject(document, config, "this %s model does not say how many experts it has\nadd num_experts",
                               family->type);
    if (cJSON_IsTrue(json_get(config, "tie_word_embeddings")))
        document_warn(document, json_get(config, "tie_word_embeddings"),
                      "tied embeddings are counted twice, so memory, gradients and checkpoints are too large by one "
                      "copy\nthe FLOPs are right, and with pp above 1 two copies are held anyway");
    return (!json_get(node, "experts") || read_experts(document, config, node)) &&
           read_window(document, config, family, node);
}
