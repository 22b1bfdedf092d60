/* Sparse attention, as in DeepSeek-V3.2, GLM-5 and MiniMax-M3: a cheap indexer scores every earlier token, and
 * attention reads only the best of them. The cache still keeps them all.
 *
 * The attention is latent if the layer has a `kv_lora_rank`. A layer without `index_heads` has no indexer, and reuses
 * the choice of an earlier layer. */
#include "models/catalog/layers/mixer.h"

#include <math.h>

static Mixer build(const MixerSizes *sizes) {
    Mixer mixer = (sizes->kv_lora_rank ? latent_mixer : full_mixer).build(sizes);
    Span *chosen = &mixer.spans[0];
    chosen->reach = sizes->index_top_k;
    /* Each query has tokens of its own, so a kernel reads them in the form of the cache, as decoding does. Up to this
     * length it is cheaper to work through all the tokens, and mask the others. */
    chosen->prompt_reach = chosen->reach * fmax(1, chosen->decode_width / (chosen->qk_dim + chosen->v_dim));
    if (!sizes->index_heads)
        return mixer;
    matrices_add(
        &mixer.matrices,
        (Matrix){.inputs = sizes->hidden, .outputs = sizes->index_dim + sizes->index_heads, .split = SPLIT_NONE});
    mixer_add_indexer(&mixer, sizes, 1);
    return mixer;
}

const MixerType sparse_mixer = {
    .noun = "sparse attention",
    .measured = false,
    .needs = "heads kv_heads index_top_k",
    .takes = "head_dim v_head_dim q_lora_rank kv_lora_rank qk_nope_dim qk_rope_dim output_gate index_heads index_dim",
    .build = build};
