/* Softmax attention with grouped keys and values: over all earlier tokens, a sliding window, or the present chunk. */
#include "models/catalog/layers/mixer.h"

#define OPTIONS "v_head_dim output_gate keys_are_values shares_cache"

static Mixer build_full(const MixerSizes *sizes) {
    const double query = (double)sizes->heads * sizes->head_dim, output = (double)sizes->heads * sizes->v_head_dim;
    const double keys = (double)sizes->kv_heads * sizes->head_dim, values = (double)sizes->kv_heads * sizes->v_head_dim;
    const double gate = sizes->output_gate ? output : 0, head_width = sizes->head_dim + sizes->v_head_dim;
    const double own_values = sizes->keys_are_values ? 0 : values;
    Mixer mixer = {.input_width = query + keys + values + gate,
                   .output_width = output,
                   .key_value_width = keys + values,
                   .heads = sizes->heads,
                   .head_groups = sizes->kv_heads};
    matrices_add(&mixer.matrices, (Matrix){.inputs = output, .outputs = sizes->hidden, .split = SPLIT_INPUTS});
    matrices_add(&mixer.matrices, (Matrix){.inputs = sizes->hidden,
                                           .outputs = query + gate + (sizes->shares_cache ? 0 : keys + own_values),
                                           .split = SPLIT_OUTPUTS});
    mixer_add_span(&mixer, (Span){.heads = sizes->heads,
                                  .qk_dim = sizes->head_dim,
                                  .v_dim = sizes->v_head_dim,
                                  .decode_width = head_width,
                                  .cache_heads = sizes->kv_heads,
                                  .cache_width = head_width,
                                  .entry_tokens = 1,
                                  .borrowed = sizes->shares_cache});
    return mixer;
}

static Mixer build_windowed(const MixerSizes *sizes) {
    Mixer mixer = build_full(sizes);
    span_keep_window(&mixer.spans[0], sizes->window);
    return mixer;
}

static Mixer build_chunked(const MixerSizes *sizes) {
    Mixer mixer = build_windowed(sizes);
    mixer.spans[0].restarts = true;
    return mixer;
}

const MixerType full_mixer = {.noun = "full attention",
                              .measured = true,
                              .needs = "heads kv_heads head_dim",
                              .takes = OPTIONS,
                              .build = build_full};
const MixerType windowed_mixer = {.noun = "windowed attention",
                                  .measured = true,
                                  .needs = "heads kv_heads head_dim window",
                                  .takes = OPTIONS,
                                  .build = build_windowed};
const MixerType chunked_mixer = {.noun = "chunked attention",
                                 .measured = false,
                                 .needs = "heads kv_heads head_dim window",
                                 .takes = OPTIONS,
                                 .build = build_chunked};
