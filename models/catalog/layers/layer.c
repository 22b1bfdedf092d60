#include "models/catalog/layers/layer.h"

const char *const mlp_names[] = {"dense", "experts", "none", NULL};
static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz?";

#define INHERITED(field, lowest, highest) COUNT(LayerSpec, sizes.field, lowest, highest), .absent = "the model's"
#define OPTIONAL(field, highest) COUNT(LayerSpec, sizes.field, 0, highest), .absent = "none"
#define OPTION(field) FLAG(LayerSpec, sizes.field), .absent = "false"

const Param layer_params[] = {
    {.key = "mixer",
     CHOICE(LayerSpec, mixer, mixer_names),
     .absent = "latent if the model has a kv_lora_rank, or else full",
     .help = "How the layer carries information between tokens"},
    {.key = "mlp",
     CHOICE(LayerSpec, mlp, mlp_names),
     .absent = "experts if the model has any, or else dense",
     .help = "What it does to each token alone"},
    {.key = "ffn", COUNT(LayerSpec, ffn, 1, WIDEST_LAYER), .absent = "the model's", .help = "Width of its dense MLP"},
    {.key = "heads", INHERITED(heads, 1, 4096), .help = "Query heads; in a linear or state-space layer, states"},
    {.key = "kv_heads",
     INHERITED(kv_heads, 1, 4096),
     .help = "Key and value heads; in a linear or state-space layer, groups of heads that share their keys"},
    {.key = "head_dim", INHERITED(head_dim, 1, 4096), .help = "Width of a head"},
    {.key = "v_head_dim",
     COUNT(LayerSpec, sizes.v_head_dim, 1, 4096),
     .absent = "the model's with latent attention, or else head_dim",
     .help = "Width of a head's value"},
    {.key = "window",
     COUNT(LayerSpec, sizes.window, 1, 1 << 24),
     .absent = "the model's sliding_window",
     .help = "Tokens in its window, or in each of its chunks"},
    {.key = "output_gate", OPTION(output_gate), .help = "Whether a further projection gates attention's output"},
    {.key = "keys_are_values", OPTION(keys_are_values), .help = "Whether one projection makes both keys and values"},
    {.key = "shares_cache", OPTION(shares_cache), .help = "Whether it reads the keys and values of an earlier layer"},
    {.key = "q_lora_rank", INHERITED(q_lora_rank, 0, WIDEST_LAYER), .help = "Rank of the query's compression"},
    {.key = "kv_lora_rank",
     INHERITED(kv_lora_rank, 0, WIDEST_LAYER),
     .help = "Latent attention: rank of the keys' and values' compression"},
    {.key = "qk_nope_dim",
     INHERITED(qk_nope_dim, 1, 4096),
     .help = "Latent attention: a head's query width without position"},
    {.key = "qk_rope_dim",
     INHERITED(qk_rope_dim, 0, 4096),
     .help = "Latent attention: a head's query width with rotary position"},
    {.key = "index_top_k",
     OPTIONAL(index_top_k, 1 << 24),
     .help = "Sparse or compressed attention: entries of the cache that the indexer chooses for a query"},
    {.key = "index_heads",
     OPTIONAL(index_heads, 4096),
     .help = "The indexer's heads. A layer with none reuses the choice of an earlier one"},
    {.key = "index_dim", OPTIONAL(index_dim, 4096), .help = "Width of each of those heads"},
    {.key = "compression",
     OPTIONAL(compression, 65536),
     .help = "Compressed attention: tokens that are pooled into one entry of the cache"},
    {.key = "o_lora_rank",
     OPTIONAL(o_lora_rank, WIDEST_LAYER),
     .help = "Compressed attention: rank of the output's projection, for each group of heads"},
    {.key = "o_groups", OPTIONAL(o_groups, 4096), .help = "Compressed attention: how many such groups there are"},
    {.key = "state_dim", OPTIONAL(state_dim, 4096), .help = "State space: elements of state for each channel"},
    {.key = "conv_kernel",
     OPTIONAL(conv_kernel, 64),
     .help = "Linear attention or state space: tokens in the short convolution"},
    {.key = "gate_rank",
     COUNT(LayerSpec, sizes.gate_rank, 0, WIDEST_LAYER),
     .absent = "full rank",
     .help = "Linear attention: rank of the output's gate"},
    {.key = "decay_rank",
     COUNT(LayerSpec, sizes.decay_rank, 0, WIDEST_LAYER),
     .absent = "one decay for each head",
     .help = "Linear attention: rank of the projection that gives each channel a decay of its own"},
    {0},
};

static bool check_needs(Document *document, const cJSON *section, const LayerSpec *spec, const MixerType *type) {
    for (const Param *param = layer_params; param->key; param++)
        if (text_has_word(type->needs, param->key) && !*(const uint32_t *)((const char *)spec + param->offset))
            return document_reject(document, section, "a layer of %s needs \"%s\"\nadd it, above 0", type->noun,
                                   param->key);
    return true;
}

static bool check_keys_apply(Document *document, const cJSON *section, const LayerSpec *spec) {
    const MixerType *type = mixer_types[spec->mixer];
    for (const cJSON *member = section->child; member; member = member->next) {
        const char *key = member->string;
        if (text_equal(key, "ffn") && spec->mlp != MLP_DENSE)
            return document_reject(document, member,
                                   "this layer has no dense MLP\nremove the key, or add \"mlp\": \"dense\"");
        if (!text_has_word("mixer mlp ffn", key) && !text_has_word(type->needs, key) &&
            !text_has_word(type->takes, key))
            return document_reject(document, member,
                                   "\"%s\" means nothing to a layer with %s\nremove it, or change \"mixer\"", key,
                                   type->noun);
    }
    return true;
}

static bool check_sizes(Document *document, const cJSON *section, const LayerSpec *spec) {
    const MixerSizes *sizes = &spec->sizes;
    const char *groups_key = sizes->o_groups ? "o_groups" : "kv_heads";
    const uint32_t groups = sizes->o_groups ? sizes->o_groups : sizes->kv_heads;
    if (spec->mixer == MIXER_NONE && spec->mlp == MLP_NONE)
        return document_reject(document, section, "this layer has neither a mixer nor an MLP\ngive it one of them");
    if (spec->mlp == MLP_DENSE && !spec->ffn)
        return document_reject(document, section, "\"ffn\" is missing\nadd the width of the dense layers' MLP");
    if (sizes->heads % groups)
        return document_reject(document, param_place(section, groups_key), "%s %u does not divide %u heads\nuse %s",
                               groups_key, groups, sizes->heads, label_nearest_divisors(groups, sizes->heads).text);
    if (!sizes->index_heads != !sizes->index_dim || (sizes->index_heads && !sizes->index_top_k))
        return document_reject(document, section,
                               "the indexer is only partly described\ngive index_heads, index_dim and index_top_k");
    return true;
}

bool layer_read(Document *document, cJSON *section, LayerSpec *spec) {
    if (!param_read(document, section, layer_params, spec) || !check_keys_apply(document, section, spec))
        return false;
    const MixerType *type = mixer_types[spec->mixer];
    const bool latent = spec->sizes.kv_lora_rank &&
                        (text_has_word(type->needs, "kv_lora_rank") || text_has_word(type->takes, "kv_lora_rank"));
    if (!latent && !json_get(section, "v_head_dim"))
        spec->sizes.v_head_dim = spec->sizes.head_dim;
    return check_needs(document, section, spec, type) &&
           (!latent || check_needs(document, section, spec, &latent_mixer)) && check_sizes(document, section, spec);
}

cJSON *layer_kind_begin(Document *document, cJSON *kinds) {
    return document_choose(document, kinds, label_format("%c", letters[cJSON_GetArraySize(kinds)]).text, "{}");
}

char layer_kind_end(cJSON *kinds, cJSON *kind) {
    const cJSON *first = kinds->child;
    while (first != kind && !cJSON_Compare(first, kind, true))
        first = first->next;
    const char letter = first->string[0];
    if (first != kind || letter == '?')
        cJSON_Delete(cJSON_DetachItemViaPointer(kinds, kind));
    if (letter == '?')
        return '\0';
    return letter;
}
