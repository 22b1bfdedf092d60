/* The list of layers that Megatron's arguments describe. */
#include "analysis/calibration/training_log.h"
#include "models/catalog/layers/layer.h"

#include <string.h>

enum { MOST_LAYERS = 4096 };

/* A layer while it is being described. */
typedef struct {
    const cJSON *arguments;
    Document *document;
    cJSON *kind;
    size_t index;
} Draft;

const char *megatron_hybrid_pattern(const cJSON *arguments) {
    return json_text(arguments,
                     json_get(arguments, "hybrid_layer_pattern") ? "hybrid_layer_pattern" : "hybrid_override_pattern");
}

/* Megatron-DeepSpeed writes [1] for a dense model. */
double megatron_experts(const cJSON *arguments) {
    const double experts = argument_number(arguments, "num_experts");
    return experts > 1 ? experts : 0;
}

static void set_text(const Draft *draft, const char *key, const char *text) {
    document_choose(draft->document, draft->kind, key, text);
}

/* `usual` is Megatron's default, for a log that does not list the argument. */
static double copy(const Draft *draft, const char *argument, const char *key, double usual) {
    const double value = json_get(draft->arguments, argument) ? argument_number(draft->arguments, argument) : usual;
    set_text(draft, key, label_format("%.9g", value).text);
    return value;
}

/* Some arguments pick layers by a list such as [1, 1, 0], or by a period. With a period, the layer whose number (from
 * `first`) is a multiple of it counts as `on_period`, and the others as the opposite. Without the argument, all are
 * picked. */
static bool is_picked(const Draft *draft, const char *argument, size_t first, bool on_period) {
    const char *at = json_text(draft->arguments, argument);
    if (*at != '[')
        return !*at || (fmod((double)(draft->index + first), fmax(1, argument_number(draft->arguments, argument))) ==
                        0) == on_period;
    for (size_t skipped = 0; skipped < draft->index && strchr(at + 1, ','); skipped++)
        at = strchr(at + 1, ',');
    return strtol(at + 1, NULL, 10) != 0;
}

static void describe_linear(const Draft *draft) {
    set_text(draft, "mixer", "linear");
    copy(draft, "linear_num_value_heads", "heads", 32);
    copy(draft, "linear_num_key_heads", "kv_heads", 16);
    copy(draft, "linear_key_head_dim", "head_dim", 128);
    copy(draft, "linear_value_head_dim", "v_head_dim", 128);
    copy(draft, "linear_conv_kernel_dim", "conv_kernel", 4);
}

static void describe_state_space(const Draft *draft) {
    set_text(draft, "mixer", "state_space");
    const double head_dim = copy(draft, "mamba_head_dim", "head_dim", 64);
    copy(draft, "mamba_num_heads", "heads", 2 * argument_number(draft->arguments, "hidden_size") / fmax(1, head_dim));
    copy(draft, "mamba_num_groups", "kv_heads", 8);
    copy(draft, "mamba_state_dim", "state_dim", 128);
    set_text(draft, "conv_kernel", "4");
}

static void describe_attention(const Draft *draft) {
    if (text_equal(json_text(draft->arguments, "experimental_attention_variant"), "dsa")) {
        set_text(draft, "mixer", "sparse");
        copy(draft, "dsa_indexer_n_heads", "index_heads", 0);
        copy(draft, "dsa_indexer_head_dim", "index_dim", 0);
        copy(draft, "dsa_indexer_topk", "index_top_k", 0);
    } else if (argument_number(draft->arguments, "window_size") > 0 &&
               is_picked(draft, "window_attn_skip_freq", 1, false)) {
        set_text(draft, "mixer", "windowed");
        copy(draft, "window_size", "window", 0);
    }
    if (argument_is_true(draft->arguments, "attention_output_gate"))
        set_text(draft, "output_gate", "true");
}

static void describe_whole_layer(const Draft *draft) {
    if (text_equal(json_text(draft->arguments, "experimental_attention_variant"), "gated_delta_net") &&
        is_picked(draft, "linear_attention_freq", 1, false))
        describe_linear(draft);
    else
        describe_attention(draft);
    const bool routed = megatron_experts(draft->arguments) > 0 && is_picked(draft, "moe_layer_freq", 0, true) &&
                        is_picked(draft, "expert_interval", 1, true);
    set_text(draft, "mlp", routed ? "experts" : "dense");
}

static void describe_half_layer(const Draft *draft, char letter) {
    if (letter == '-' || letter == 'E') {
        set_text(draft, "mixer", "none");
        set_text(draft, "mlp", letter == 'E' ? "experts" : "dense");
        return;
    }
    set_text(draft, "mlp", "none");
    if (letter == 'M')
        describe_state_space(draft);
    else if (letter == 'G')
        describe_linear(draft);
    else
        describe_attention(draft);
}

/* In a hybrid pattern, a bar ends a chunk of the pipeline, and the layers that predict further tokens follow a slash.
 * Returns the letters of the main layers. */
static const char *read_hybrid_pattern(const cJSON *arguments, Recipe *recipe) {
    const char *pattern = megatron_hybrid_pattern(arguments), *letters = "", *sizes = "";
    double chunks = 0;
    for (const char *at = pattern; chunks < MOST_LAYERS; at++) {
        const int length = (int)strcspn(at, "|/");
        letters = arena_format(recipe->arena, "%s%.*s", letters, length, at);
        sizes = arena_format(recipe->arena, "%s%s%d", sizes, *sizes ? ", " : "", length);
        chunks++;
        at += length;
        if (*at != '|')
            break;
    }
    const double stages = argument_number(arguments, "pipeline_model_parallel_size");
    if (chunks > 1 && stages > 1) {
        recipe_set_estimate(recipe, "jobs.j.vp", chunks / stages);
        recipe_set_written(recipe, "jobs.j.layers_per_chunk", arena_format(recipe->arena, "[%s]", sizes));
    }
    if (*letters)
        recipe_set_number(recipe, "jobs.j.model.layers", (double)strlen(letters));
    return letters;
}

static bool check_readable(const cJSON *arguments, const char *hybrid, Error *error) {
    const char *variant = json_text(arguments, "experimental_attention_variant");
    const size_t known = strspn(hybrid, "MG*-E");
    Label what = {.text = {0}};
    if (*variant && !text_has_word("gated_delta_net dsa", variant))
        what = label_format("attention of the variant \"%s\"", text_tidy(variant).text);
    else if (hybrid[known])
        what = label_format("hybrid layers of the kind \"%s\"", text_tidy(label_format("%c", hybrid[known]).text).text);
    else if (!*hybrid && (argument_is_true(arguments, "is_hybrid_model") ||
                          argument_number(arguments, "hybrid_attention_ratio") > 0))
        what = label_format("hybrid layers without a pattern");
    else if (strchr(json_text(arguments, "num_experts"), ','))
        what = label_format("layers with different numbers of experts");
    return !*what.text ||
           error_set(error, "the run had %s, which cannot be read from a log\nleave it out, or put it in a table",
                     what.text);
}

bool megatron_describe_layers(const cJSON *arguments, Recipe *recipe, Error *error) {
    const char *hybrid = read_hybrid_pattern(arguments, recipe);
    const double layers = *hybrid ? (double)strlen(hybrid) : argument_number(arguments, "num_layers");
    if (!check_readable(arguments, hybrid, error))
        return false;
    if (!(layers >= 1 && layers <= MOST_LAYERS))
        return true; /* reading the model then says what is wrong */
    char *pattern = arena_adopt(recipe->arena, NEW(char, MOST_LAYERS + 1));
    Draft draft = {.arguments = arguments, .document = document_create()};
    cJSON *kinds = document_parse(draft.document, "", "{}");
    for (; draft.index < (size_t)layers; draft.index++) {
        draft.kind = layer_kind_begin(draft.document, kinds);
        if (*hybrid)
            describe_half_layer(&draft, hybrid[draft.index]);
        else
            describe_whole_layer(&draft);
        pattern[draft.index] = layer_kind_end(kinds, draft.kind);
    }
    if (*hybrid && argument_number(arguments, "mtp_num_layers") > 0) {
        draft.kind = layer_kind_begin(draft.document, kinds); /* the usual layer: attention, and an MLP */
        recipe_set_text(recipe, "jobs.j.model.mtp_kind",
                        arena_format(recipe->arena, "%c", layer_kind_end(kinds, draft.kind)));
    }
    char *text = arena_adopt(recipe->arena, json_print(kinds, false));
    text[strcspn(text, "\n")] = '\0';
    recipe_set_written(recipe, "jobs.j.model.layer_kinds", text);
    recipe_set_text(recipe, "jobs.j.model.pattern", pattern);
    document_destroy(draft.document);
    return true;
}
