/* The layers of a config.json, one by one. Families say which layer is which in many ways: see `type_of`. */
#include "models/catalog/hugging_face/config.h"
#include "models/catalog/layers/layer.h"

#include <math.h>
#include <string.h>

enum { MOST_LAYERS = 4096 };

/* A layer while it is being described. */
typedef struct {
    const Config *config;
    int index;
    cJSON *kind;
} Draft;

static void set_text(const Draft *draft, const char *key, const char *text) {
    document_choose(draft->config->document, draft->kind, key, text);
}

static void set_number(const Draft *draft, const char *key, double number) {
    config_set_number(draft->config, draft->kind, key, number);
}

static void copy(const Draft *draft, const char *path, const char *key) {
    config_copy(draft->config, path, draft->kind, key);
}

static bool has(const Draft *draft, const char *path) {
    return config_field(draft->config, path) != NULL;
}

static double number(const Draft *draft, const char *path) {
    return config_number(draft->config, path);
}

/* The layer's item in a list, which repeats if it is short. NULL if the field is no list, or an empty one. */
static const cJSON *item_in(const Draft *draft, const char *path) {
    const cJSON *list = config_field(draft->config, path);
    return cJSON_IsArray(list) && list->child ? cJSON_GetArrayItem(list, draft->index % cJSON_GetArraySize(list))
                                              : NULL;
}

/* The layer's item in a list of words, or its letter in a text. "" if there is neither. */
static Label word_in(const Draft *draft, const char *path) {
    const char *letters = json_text(draft->config->fields, path);
    if (*letters)
        return text_tidy(label_format("%c", letters[(size_t)draft->index % strlen(letters)]).text);
    return item_in(draft, path) ? text_tidy(json_display(item_in(draft, path)).text) : (Label){.text = {0}};
}

/* Whether a list of numbers, or a text of them such as "3,4,5", holds `wanted`. */
static bool lists(const Draft *draft, const char *path, int wanted) {
    const cJSON *list = config_field(draft->config, path);
    for (const cJSON *item = list ? list->child : NULL; item; item = item->next)
        if (cJSON_IsNumber(item) && item->valuedouble == wanted)
            return true;
    for (const char *at = json_text(draft->config->fields, path); *at; at += strspn(at, ", ")) {
        if (strtol(at, NULL, 10) == wanted)
            return true;
        at += strcspn(at, ",");
    }
    return false;
}

static bool ends_period(const Draft *draft, const char *path) {
    return number(draft, path) > 0 && fmod(draft->index + 1, number(draft, path)) == 0;
}

static const char *type_by_window_rule(const Draft *draft) {
    const bool early = draft->index < number(draft, "max_window_layers");
    const cJSON *rotary = item_in(draft, "no_rope_layers");
    const bool local[] = {[WINDOWS_NOWHERE] = false,
                          [WINDOWS_EVERYWHERE] = true,
                          [WINDOWS_PERIODIC] = !ends_period(draft, "sliding_window_pattern"),
                          [WINDOWS_LATE] = !early,
                          [WINDOWS_EARLY] = early && draft->index % 2 == 0,
                          [WINDOWS_CHUNKED] =
                              rotary ? rotary->valuedouble != 0 : !ends_period(draft, "no_rope_layer_interval")};
    const WindowRule rule = draft->config->family->windows;
    if (!local[rule])
        return "full_attention";
    return rule == WINDOWS_CHUNKED ? "chunked_attention" : "sliding_attention";
}

/* In the words of layer_types, or the letters of hybrid_override_pattern. */
static Label type_of(const Draft *draft) {
    static const struct {
        const char *list, *if_zero, *otherwise;
    } flags[] = {
        {.list = "hybrid_layer_pattern", .if_zero = "full_attention", .otherwise = "sliding_attention"},
        {.list = "attn_type_list", .if_zero = "linear_attention", .otherwise = "full_attention"},
        {.list = "sparse_attention_config.sparse_attention_freq",
         .if_zero = "full_attention",
         .otherwise = "minimax_m3_sparse"},
    };
    if (item_in(draft, "layer_types"))
        return word_in(draft, "layer_types");
    if (has(draft, "hybrid_override_pattern"))
        return word_in(draft, "hybrid_override_pattern");
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (item_in(draft, flags[i].list))
            return label_format("%s", item_in(draft, flags[i].list)->valuedouble == 0 ? flags[i].if_zero
                                                                                      : flags[i].otherwise);
    const bool linear = lists(draft, "linear_attn_config.kda_layers", draft->index + 1) ||
                        (has(draft, "full_attention_interval") && !ends_period(draft, "full_attention_interval"));
    return label_format("%s", linear ? "linear_attention" : type_by_window_rule(draft));
}

/* Gemma 4's last layers read the cache of earlier ones. */
static bool shares_cache(const Draft *draft) {
    return draft->index >= number(draft, "num_hidden_layers") - number(draft, "num_kv_shared_layers");
}

static void describe_heads(const Draft *draft, const char *mixer) {
    set_text(draft, "mixer", mixer);
    if (!has(draft, "kv_lora_rank"))
        copy(draft, "v_head_dim", "v_head_dim");
    if (config_flag(draft->config, "attn_output_gate"))
        set_text(draft, "output_gate", "true");
    if (shares_cache(draft))
        set_text(draft, "shares_cache", "true");
}

static bool has_own_indexer(const Draft *draft) {
    if (has(draft, "indexer_types"))
        return !text_has_word("S shared", word_in(draft, "indexer_types").text);
    const double since = fmax(0, draft->index + 1 - number(draft, "index_skip_topk_offset"));
    return fmod(since, fmax(1, number(draft, "index_topk_freq"))) == 0;
}

static void describe_indexer(const Draft *draft) {
    copy(draft, "index_topk", "index_top_k");
    if (has(draft, "index_topk_blocks"))
        set_number(draft, "index_top_k", number(draft, "index_topk_blocks") * number(draft, "index_block_size"));
    if (!has_own_indexer(draft))
        return;
    copy(draft, "index_n_heads", "index_heads");
    copy(draft, "index_head_dim", "index_dim");
}

static void describe_sparse(const Draft *draft) {
    describe_heads(draft, "sparse");
    describe_indexer(draft);
}

static void describe_full(const Draft *draft) {
    if (has(draft, "index_topk")) {
        describe_sparse(draft);
        return;
    }
    describe_heads(draft, has(draft, "kv_lora_rank") ? "latent" : "full");
    copy(draft, "global_head_dim", "head_dim");
    if (config_flag(draft->config, "attention_k_eq_v")) {
        copy(draft, "num_global_key_value_heads", "kv_heads");
        set_text(draft, "keys_are_values", "true");
    }
}

static void describe_windowed(const Draft *draft) {
    if (!has(draft, "sliding_window") || isinf(number(draft, "sliding_window")) ||
        cJSON_IsFalse(config_field(draft->config, "use_sliding_window"))) {
        describe_full(draft);
        return;
    }
    describe_heads(draft, "windowed");
    copy(draft, "sliding_window", "window");
    copy(draft, "swa_num_attention_heads", "heads");
    copy(draft, "swa_num_key_value_heads", "kv_heads");
    copy(draft, "swa_head_dim", "head_dim");
    copy(draft, "swa_v_head_dim", "v_head_dim");
}

static void describe_chunked(const Draft *draft) {
    describe_heads(draft, has(draft, "attention_chunk_size") ? "chunked" : "full");
    copy(draft, "attention_chunk_size", "window");
}

static void describe_state_space(const Draft *draft) {
    set_text(draft, "mixer", "state_space");
    copy(draft, "mamba_num_heads", "heads");
    copy(draft, "n_groups", "kv_heads");
    copy(draft, "mamba_head_dim", "head_dim");
    copy(draft, "ssm_state_size", "state_dim");
    copy(draft, "conv_kernel", "conv_kernel");
}

/* Qwen gives keys and values their own sizes; Kimi has one size, and gates of low rank; MiniMax uses attention's. */
static void describe_linear(const Draft *draft) {
    if (has(draft, "mamba_num_heads")) {
        describe_state_space(draft);
        return;
    }
    set_text(draft, "mixer", "linear");
    copy(draft, "linear_num_heads", "heads");
    copy(draft, "linear_num_value_heads", "heads");
    copy(draft, "num_attention_heads", "kv_heads");
    copy(draft, "linear_num_heads", "kv_heads");
    copy(draft, "linear_num_key_heads", "kv_heads");
    copy(draft, "linear_head_dim", "head_dim");
    copy(draft, "linear_key_head_dim", "head_dim");
    copy(draft, "linear_value_head_dim", "v_head_dim");
    copy(draft, "linear_conv_kernel_dim", "conv_kernel");
    copy(draft, "linear_head_dim", "decay_rank");
    if (!config_flag(draft->config, "linear_attn_config.use_full_rank_gate"))
        copy(draft, "linear_head_dim", "gate_rank");
}

/* DeepSeek-V4 pools lightly in layers with an indexer, and heavily in the others. */
static void describe_compressed(const Draft *draft) {
    enum { LIGHT = 4, HEAVY = 128 };
    const Label type = word_in(draft, "layer_types"), rate = label_format("compress_rates.%s", type.text);
    const cJSON *listed = item_in(draft, "compress_ratios");
    double ratio = draft->index > 2 && draft->index % 2 ? LIGHT : HEAVY;
    if (text_equal(type.text, "sliding_attention"))
        ratio = 0;
    else if (*type.text)
        ratio = text_equal(type.text, "compressed_sparse_attention") ? LIGHT : HEAVY;
    else if (listed)
        ratio = listed->valuedouble;
    set_text(draft, "mixer", "compressed");
    copy(draft, "sliding_window", "window");
    copy(draft, "q_lora_rank", "q_lora_rank");
    copy(draft, "o_lora_rank", "o_lora_rank");
    copy(draft, "o_groups", "o_groups");
    if (ratio != 0)
        set_number(draft, "compression", has(draft, rate.text) ? number(draft, rate.text) : ratio);
    if (ratio == LIGHT)
        describe_indexer(draft);
}

static void describe_no_mixer(const Draft *draft) {
    set_text(draft, "mixer", "none");
}

static bool has_experts(const Draft *draft) {
    if (item_in(draft, "mlp_layer_types"))
        return !text_equal(word_in(draft, "mlp_layer_types").text, "dense");
    if (has(draft, "moe_layers"))
        return lists(draft, "moe_layers", draft->index);
    if (item_in(draft, "moe_layer_freq"))
        return item_in(draft, "moe_layer_freq")->valuedouble != 0;
    return draft->index >= number(draft, "first_k_dense_replace") && !lists(draft, "mlp_only_layers", draft->index) &&
           fmod(draft->index, fmax(1, number(draft, "moe_layer_freq"))) == 0 &&
           (!has(draft, "decoder_sparse_step") || ends_period(draft, "decoder_sparse_step"));
}

static void describe_mlp(const Draft *draft) {
    if (draft->config->family->half_layers)
        set_text(draft, "mlp", "none");
    else
        set_text(draft, "mlp", has(draft, "num_experts") && has_experts(draft) ? "experts" : "dense");
    if (config_flag(draft->config, "use_double_wide_mlp") && shares_cache(draft))
        set_number(draft, "ffn", 2 * number(draft, "intermediate_size"));
}

/* Sizes of single layers, by their number. */
static void apply_exceptions(const Draft *draft) {
    const cJSON *heads = item_in(draft, "num_attention_heads_per_layer");
    if (heads)
        set_number(draft, "heads", heads->valuedouble);
    const cJSON *exceptions = config_field(draft->config, "per_layer_config");
    for (cJSON *layer = cJSON_IsObject(exceptions) ? exceptions->child : NULL; layer; layer = layer->next)
        if (strtol(layer->string, NULL, 10) == draft->index) {
            const Config own = {.document = draft->config->document, .fields = layer};
            config_copy(&own, "head_dim", draft->kind, "head_dim");
            config_copy(&own, "num_key_value_heads", draft->kind, "kv_heads");
        }
}

static bool refuse(const Draft *draft, const cJSON *where, const char *what) {
    return document_reject(
        draft->config->document, where ? where : draft->config->fields,
        "this model has %s, which rackcast cannot price\nif an approximation will do, describe one in an object", what);
}

/* A layer that architecture search has pruned. One square matrix in place of a block counts as a gated MLP of a third
 * of the width, which has as many weights. */
static bool describe_searched(const Draft *draft, const cJSON *block) {
    enum { WIDTH_STEP = 256 };
    const double hidden = number(draft, "hidden_size"), group = json_number(block, "attention.n_heads_in_group");
    const bool square_mixer = cJSON_IsTrue(json_find(block, "attention.replace_with_linear"));
    const bool square_mlp = cJSON_IsTrue(json_find(block, "ffn.replace_with_linear"));
    const bool attends = !square_mixer && !cJSON_IsTrue(json_find(block, "attention.no_op"));
    const bool has_mlp = !square_mlp && !cJSON_IsTrue(json_find(block, "ffn.no_op"));
    const double width = (has_mlp ? floor(2 * json_number(block, "ffn.ffn_mult") * hidden / 3) : 0) +
                         (square_mixer + square_mlp) * hidden / 3;
    const double window = json_number(block, "attention.window_length");
    if (isnan(width) || (attends && !(group > 0)))
        return refuse(draft, block, "a block without n_heads_in_group or ffn_mult");
    set_text(draft, "mixer", attends ? "full" : "none");
    if (attends)
        set_number(draft, "kv_heads", number(draft, "num_attention_heads") / group);
    if (attends && window > 0) {
        set_text(draft, "mixer", "windowed");
        set_number(draft, "window", window);
    }
    set_text(draft, "mlp", width > 0 ? "dense" : "none");
    if (width > 0)
        set_number(draft, "ffn", ceil(width / WIDTH_STEP) * WIDTH_STEP);
    return true;
}

static bool describe(const Draft *draft) {
    static const struct {
        const char *names;
        void (*describe_mixer)(const Draft *draft);
        const char *mlp; /* NULL if the layer's type does not say */
    } types[] = {
        {.names = "full_attention attention *", .describe_mixer = describe_full},
        {.names = "sliding_attention", .describe_mixer = describe_windowed},
        {.names = "chunked_attention", .describe_mixer = describe_chunked},
        {.names = "deepseek_sparse_attention minimax_m3_sparse", .describe_mixer = describe_sparse},
        {.names = "compressed_sparse_attention heavily_compressed_attention", .describe_mixer = describe_compressed},
        {.names = "linear_attention", .describe_mixer = describe_linear},
        {.names = "mamba M", .describe_mixer = describe_state_space},
        {.names = "mlp -", .describe_mixer = describe_no_mixer, .mlp = "dense"},
        {.names = "moe E", .describe_mixer = describe_no_mixer, .mlp = "experts"},
    };
    if (item_in(draft, "block_configs"))
        return describe_searched(draft, item_in(draft, "block_configs"));
    const Label type = type_of(draft);
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (!text_has_word(types[i].names, type.text))
            continue;
        (has(draft, "o_lora_rank") ? describe_compressed : types[i].describe_mixer)(draft);
        describe_mlp(draft);
        if (types[i].mlp)
            set_text(draft, "mlp", types[i].mlp);
        apply_exceptions(draft);
        return !has(draft, "kv_lora_rank") || !json_get(draft->kind, "window") ||
               refuse(draft, item_in(draft, "layer_types"), "latent attention within a window");
    }
    return refuse(draft, item_in(draft, "layer_types"), label_format("layers of type \"%s\"", type.text).text);
}

/* Cuts a pattern to the shortest part that gives all of it by repeating. */
static void keep_one_period(char *pattern) {
    const size_t length = strlen(pattern);
    size_t period = 1;
    while (period < length && memcmp(pattern, pattern + period, length - period) != 0)
        period++;
    pattern[period < length ? period : length] = '\0';
}

static bool any_kind_has(const cJSON *kinds, const char *key, const char *value) {
    for (const cJSON *kind = kinds->child; kind; kind = kind->next)
        if (text_equal(json_text(kind, key), value))
            return true;
    return false;
}

/* A hybrid of half layers predicts further tokens with one of attention and one MLP, which make a whole layer. */
static void add_predicting_kind(const Config *config, cJSON *model, cJSON *kinds) {
    const Draft draft = {.config = config, .kind = layer_kind_begin(config->document, kinds)};
    set_text(&draft, "mixer", "full");
    set_text(&draft, "mlp", any_kind_has(kinds, "mlp", "experts") ? "experts" : "dense");
    document_choose(config->document, model, "mtp_kind",
                    label_format("\"%c\"", layer_kind_end(kinds, draft.kind)).text);
}

/* Leaves out what no layer uses, and the kinds themselves if the model's other keys say as much. */
static void simplify(cJSON *model, const cJSON *kinds) {
    static const char *const of_experts[] = {"experts",    "top_k",         "expert_ffn",    "shared_experts",
                                             "shared_ffn", "expert_hidden", "expert_groups", "top_k_groups"};
    for (size_t i = 0; !any_kind_has(kinds, "mlp", "experts") && i < COUNT_OF(of_experts); i++)
        cJSON_DeleteItemFromObjectCaseSensitive(model, of_experts[i]);
    if (!any_kind_has(kinds, "mlp", "dense"))
        cJSON_DeleteItemFromObjectCaseSensitive(model, "ffn");
    if (cJSON_GetArraySize(kinds) == 1 && cJSON_GetArraySize(kinds->child) == 2 &&
        text_has_word("full latent", json_text(kinds->child, "mixer")) && !any_kind_has(kinds, "mlp", "none")) {
        cJSON_DeleteItemFromObjectCaseSensitive(model, "pattern");
        cJSON_DeleteItemFromObjectCaseSensitive(model, "layer_kinds");
    }
}

bool config_read_layers(const Config *config, cJSON *model) {
    Document *document = config->document;
    const double layers = json_number(model, "layers");
    if (!(layers >= 1 && layers <= MOST_LAYERS))
        return true; /* reading the model then says what is wrong */
    char pattern[MOST_LAYERS + 1] = {0};
    size_t length = 0;
    cJSON *kinds = document_choose(document, model, "layer_kinds", "{}");
    for (int index = 0; index < layers; index++) {
        const Draft draft = {.config = config, .index = index, .kind = layer_kind_begin(document, kinds)};
        if (!describe(&draft))
            return false;
        if (text_equal(json_text(draft.kind, "mixer"), "none") && text_equal(json_text(draft.kind, "mlp"), "none")) {
            cJSON_Delete(cJSON_DetachItemViaPointer(kinds, draft.kind));
            continue;
        }
        pattern[length] = layer_kind_end(kinds, draft.kind);
        if (!pattern[length++])
            return refuse(&draft, NULL, "more kinds of layer than there are letters");
    }
    if ((double)length < floor(layers))
        config_set_number(config, model, "layers", (double)length);
    keep_one_period(pattern);
    document_choose(document, model, "pattern", arena_format(document_arena(document), "\"%s\"", pattern));
    if (config->family->half_layers && json_get(model, "mtp_layers"))
        add_predicting_kind(config, model, kinds);
    simplify(model, kinds);
    return true;
}
