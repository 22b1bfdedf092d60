#include "models/catalog/hugging_face.h"

#include "models/catalog/hugging_face/config.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

/* A key of our model, and the field that it comes from. Of two rows for one key, the later one wins. */
typedef struct {
    const char *key, *field;
} Source;

static const Source sizes[] = {
    {.key = "layers", .field = "num_hidden_layers"},
    {.key = "hidden", .field = "hidden_size"},
    {.key = "ffn", .field = "intermediate_size"},
    {.key = "ffn", .field = "dense_intermediate_size"},
    {.key = "heads", .field = "num_attention_heads"},
    {.key = "kv_heads", .field = "num_key_value_heads"},
    {.key = "vocab", .field = "vocab_size"},
    {.key = "tied", .field = "tie_word_embeddings"},
    {.key = "layer_embedding", .field = "hidden_size_per_layer_input"},
    {.key = "mtp_layers", .field = "num_nextn_predict_layers"},
};
static const Source latent_sizes[] = {
    {.key = "q_lora_rank", .field = "q_lora_rank"},      {.key = "kv_lora_rank", .field = "kv_lora_rank"},
    {.key = "qk_nope_dim", .field = "qk_nope_head_dim"}, {.key = "qk_rope_dim", .field = "qk_rope_head_dim"},
    {.key = "v_head_dim", .field = "v_head_dim"},
};
static const Source expert_sizes[] = {
    {.key = "experts", .field = "num_experts"},
    {.key = "top_k", .field = "num_experts_per_tok"},
    {.key = "expert_ffn", .field = "intermediate_size"},
    {.key = "expert_ffn", .field = "moe_intermediate_size"},
    {.key = "shared_experts", .field = "n_shared_experts"},
    {.key = "shared_ffn", .field = "shared_expert_intermediate_size"},
    {.key = "expert_hidden", .field = "moe_latent_size"},
    {.key = "expert_bias", .field = "expert_mlp_bias"}, /* in no file: a default of the family */
    {.key = "expert_groups", .field = "n_group"},
    {.key = "top_k_groups", .field = "topk_group"},
};

static void copy_sizes(const Config *config, const Source *sources, size_t count, cJSON *model) {
    for (const Source *source = sources; source < sources + count; source++)
        config_copy(config, source->field, model, source->key);
}

static bool check_required(const Config *config, const cJSON *model) {
    static const char *const required = "layers hidden heads vocab";
    if (config->family->experts && !json_get(config->fields, "num_experts"))
        return document_reject(config->document, config->fields,
                               "this model does not say how many experts it has\nadd num_experts");
    for (const Source *source = sizes; source < sizes + COUNT_OF(sizes); source++)
        if (text_has_word(required, source->key) && !json_get(model, source->key))
            return document_reject(config->document, config->fields, "this model has no %s\nadd it, above 0",
                                   source->field);
    return true;
}

/* Newer files of hybrid models give only the list of their layers. */
static void count_listed_layers(const Config *config, cJSON *model) {
    const size_t listed = strlen(json_text(config->fields, "hybrid_override_pattern")) +
                          (size_t)cJSON_GetArraySize(json_get(config->fields, "layer_types"));
    if (listed && !json_get(model, "layers"))
        config_set_number(config, model, "layers", (double)listed);
}

static void read_sizes(const Config *config, cJSON *model) {
    const char *activation = config->family->activation;
    copy_sizes(config, sizes, COUNT_OF(sizes), model);
    count_listed_layers(config, model);
    if (config_field(config, "kv_lora_rank"))
        copy_sizes(config, latent_sizes, COUNT_OF(latent_sizes), model);
    else
        config_copy(config, "head_dim", model, "head_dim");
    if (config_field(config, "num_experts"))
        copy_sizes(config, expert_sizes, COUNT_OF(expert_sizes), model);
    if (config_flag(config, "enable_moe_block")) /* Gemma 4 keeps its dense MLP beside the experts */
        config_copy(config, "intermediate_size", model, "shared_ffn");
    if (activation && !json_get(model, "ffn") && json_number(model, "hidden") > 0)
        config_set_number(config, model, "ffn", 4 * json_number(model, "hidden"));
    document_choose(config->document, model, "activation", activation ? activation : "silu");
}

/* YaRN stretches the original length, and some files leave max_position_embeddings at that. */
static void read_limit(const Config *config, cJSON *model) {
    enum { LONGEST_LIMIT = 1 << 30 };
    const bool yarn = text_equal(json_text(config->fields, "rope_scaling.type"), "yarn") ||
                      text_equal(json_text(config->fields, "rope_scaling.rope_type"), "yarn");
    const double stretched = config_number(config, "rope_scaling.factor") *
                             config_number(config, "rope_scaling.original_max_position_embeddings");
    const double limit = floor(fmax(config_number(config, "max_position_embeddings"), yarn ? stretched : 0));
    if (limit >= 1 && limit <= LONGEST_LIMIT)
        config_set_number(config, model, "max_sequence", limit);
}

/* NVIDIA's Model Optimizer describes its work in a file beside the config.json. */
static const cJSON *quantization_beside(Document *document, const char *path) {
    if (!text_ends_with(arena_format(document_arena(document), "/%s", path), "/config.json"))
        return NULL;
    const char *beside = arena_format(document_arena(document), "%.*shf_quant_config.json",
                                      (int)(strlen(path) - strlen("config.json")), path);
    return access(beside, F_OK) == 0 ? json_get(document_load_foreign(document, beside, NULL), "quantization") : NULL;
}

static bool read_stored_precision(const Config *config, const char *path, cJSON *model) {
    Document *document = config->document;
    const cJSON *quantization = config_field(config, "quantization_config");
    quantization = quantization ? quantization : quantization_beside(document, path);
    const bool narrow_experts = text_equal(json_text(config->fields, "expert_dtype"), "fp4");
    const char *format = narrow_experts ? "mxfp4" : config_stored_precision(quantization);
    const char *common = config_stored_precision(quantization);
    if (format && text_ends_with(format, "4") && common && !config_spares_attention(quantization))
        document_choose(document, model, "stored_common_precision", common);
    if (format)
        document_choose(document, model, "stored_precision", format);
    else if (quantization && quantization->child)
        document_warn(document, quantization,
                      "this names no number format that rackcast knows, so the weights are taken to be bf16\n"
                      "set the job's \"precision\"");
    return !document_error(document);
}

/* A model of several parts keeps the language model in a section, and may state some of its fields outside. */
static cJSON *language_model(cJSON *file) {
    static const char *const sections[] = {"text_config", "llm_config", "language_config"};
    static const char *const outside[] = {"tie_word_embeddings", "quantization_config"};
    cJSON *section = NULL;
    for (size_t i = 0; !cJSON_IsObject(section) && i < COUNT_OF(sections); i++)
        section = json_get(file, sections[i]);
    if (!cJSON_IsObject(section))
        return file;
    for (size_t i = 0; i < COUNT_OF(outside); i++) {
        cJSON *field = json_get(file, outside[i]);
        if (!field || cJSON_IsNull(field))
            continue;
        cJSON_DeleteItemFromObjectCaseSensitive(section, outside[i]);
        cJSON_AddItemToObject(section, outside[i], cJSON_DetachItemViaPointer(file, field));
    }
    return section;
}

static bool is_json(const char *name) {
    const char *extension = strrchr(name, '.');
    return extension && strcasecmp(extension, ".json") == 0;
}

bool hugging_face_is_path(const char *name) {
    return is_json(name) || strchr(name, '/');
}

bool hugging_face_import(Document *document, cJSON *node) {
    if (!hugging_face_is_path(node->valuestring))
        return true;
    const char *path = arena_format(document_arena(document), is_json(node->valuestring) ? "%s" : "%s/config.json",
                                    document_file_named(document, node));
    cJSON *file = document_load_foreign(document, path, node);
    if (!file)
        return false;
    Config config = {.document = document, .fields = language_model(file)};
    const cJSON *type = json_get(*json_text(config.fields, "model_type") ? config.fields : file, "model_type");
    if (!cJSON_IsString(type))
        return document_reject(document, file,
                               "this file has no model_type\ngive the config.json of a Hugging Face model");
    config.family = config_identify(document, type, config.fields);
    if (!config.family)
        return false;
    json_reset(node, cJSON_Object);
    read_sizes(&config, node);
    read_limit(&config, node);
    return check_required(&config, node) && read_stored_precision(&config, path, node) &&
           config_read_layers(&config, node) && !document_error(document);
}
