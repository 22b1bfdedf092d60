/* Linear attention with a gated delta rule, as in Qwen3.5 and Kimi Linear. Each of `heads` keeps a matrix of
 * head_dim x v_head_dim in place of a cache, and `kv_heads` groups of them share their queries and keys.
 *
 * Method:  a token takes three products with the state: to find its error, to update it, and to read it. Kernels work
 *          in chunks, within which they also take four causal products between the tokens. */
#include "models/catalog/layers/mixer.h"

enum { CHUNK_TOKENS = 64 };

static void add_low_rank(Matrices *matrices, double inputs, double rank, double outputs) {
    matrices_add(matrices, (Matrix){.inputs = inputs, .outputs = rank, .split = SPLIT_NONE});
    matrices_add(matrices, (Matrix){.inputs = rank, .outputs = outputs, .split = SPLIT_OUTPUTS});
}

static Mixer build(const MixerSizes *sizes) {
    const double heads = sizes->heads, values = heads * sizes->v_head_dim, state = values * sizes->head_dim;
    const double convolved = 2.0 * sizes->kv_heads * sizes->head_dim + values;
    const double step_sizes = heads, decays = sizes->decay_rank ? heads * sizes->head_dim : heads;
    const double projected =
        convolved + step_sizes + (sizes->decay_rank ? 0 : decays) + (sizes->gate_rank ? 0 : values);
    Mixer mixer = {.recurrence = {.state_elements = state,
                                  .conv_elements = sizes->conv_kernel ? convolved * (sizes->conv_kernel - 1) : 0,
                                  .flop = 6 * state + 2 * CHUNK_TOKENS * heads * (sizes->head_dim + sizes->v_head_dim)},
                   .input_width = convolved + step_sizes + decays + values,
                   .output_width = values,
                   .heads = sizes->heads,
                   .head_groups = sizes->kv_heads};
    matrices_add(&mixer.matrices, (Matrix){.inputs = values, .outputs = sizes->hidden, .split = SPLIT_INPUTS});
    matrices_add(&mixer.matrices, (Matrix){.inputs = sizes->hidden, .outputs = projected, .split = SPLIT_OUTPUTS});
    add_low_rank(&mixer.matrices, sizes->hidden, sizes->decay_rank, decays);
    add_low_rank(&mixer.matrices, sizes->hidden, sizes->gate_rank, values);
    return mixer;
}

const MixerType linear_mixer = {.noun = "linear attention",
                                .measured = false,
                                .needs = "heads kv_heads head_dim",
                                .takes = "v_head_dim conv_kernel gate_rank decay_rank",
                                .build = build};
