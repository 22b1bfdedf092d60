/* Compressed attention, as in DeepSeek-V4. All heads share one vector, which is both key and value. A query attends to
 * a window of the latest tokens, and to older ones pooled into one entry for every `compression` of them. With an
 * indexer it reads only the best `index_top_k` entries, and neighbouring entries overlap.
 *
 * The output goes through a projection of low rank, in `o_groups` groups of heads. */
#include "models/catalog/layers/mixer.h"

/* Pooling takes a value and a weight from each token, for each entry that the token is part of. */
static Matrix pooling(const MixerSizes *sizes, double width) {
    const double entries = sizes->index_heads ? 2 : 1;
    return (Matrix){.inputs = sizes->hidden, .outputs = 2 * entries * width, .split = SPLIT_NONE};
}

static void add_projections(Matrices *matrices, const MixerSizes *sizes) {
    const double heads_width = (double)sizes->heads * sizes->head_dim;
    matrices_add(
        matrices,
        (Matrix){.inputs = sizes->hidden, .outputs = sizes->q_lora_rank + sizes->head_dim, .split = SPLIT_NONE});
    matrices_add(matrices, (Matrix){.inputs = sizes->q_lora_rank, .outputs = heads_width, .split = SPLIT_OUTPUTS});
    matrices_add(matrices, (Matrix){.inputs = heads_width, .outputs = sizes->o_lora_rank, .split = SPLIT_INPUTS});
    matrices_add(matrices, (Matrix){.inputs = (double)sizes->o_groups * sizes->o_lora_rank,
                                    .outputs = sizes->hidden,
                                    .split = SPLIT_INPUTS});
}

static Mixer build(const MixerSizes *sizes) {
    const double width = sizes->head_dim;
    Mixer mixer = {.input_width = (sizes->heads + 1) * width,
                   .output_width = sizes->heads * width,
                   .key_value_width = width,
                   .heads = sizes->heads,
                   .head_groups = sizes->o_groups,
                   .expands = true};
    Span span = {.heads = sizes->heads,
                 .qk_dim = width,
                 .v_dim = width,
                 .decode_width = 2 * width,
                 .cache_heads = 1,
                 .cache_width = width,
                 .entry_tokens = 1,
                 .reach = sizes->window,
                 .prompt_reach = sizes->window,
                 .forgets = true};
    add_projections(&mixer.matrices, sizes);
    mixer_add_span(&mixer, span);
    if (!sizes->compression)
        return mixer;
    span.entry_tokens = sizes->compression;
    span.reach = span.prompt_reach = span.entry_tokens * sizes->index_top_k;
    span.forgets = false;
    mixer_add_span(&mixer, span);
    matrices_add(&mixer.matrices, pooling(sizes, width));
    if (!sizes->index_heads)
        return mixer;
    matrices_add(&mixer.matrices, pooling(sizes, sizes->index_dim));
    matrices_add(&mixer.matrices,
                 (Matrix){.inputs = sizes->hidden, .outputs = sizes->index_heads, .split = SPLIT_NONE});
    mixer_add_indexer(&mixer, sizes, sizes->compression);
    return mixer;
}

const MixerType compressed_mixer = {.noun = "compressed attention",
                                    .measured = false,
                                    .needs = "heads head_dim window q_lora_rank o_lora_rank o_groups",
                                    .takes = "compression index_heads index_dim index_top_k",
                                    .build = build};
