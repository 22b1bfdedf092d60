/* A Mamba-2 state-space layer, as in Nemotron-H. Each of `heads` keeps a matrix of head_dim x state_dim, and `kv_heads`
 * groups of them share the vectors that write and read it.
 *
 * Method:  a token takes two products with the state: to update it, and to read it. Kernels work in chunks, within
 *          which they also take a causal product between the tokens for each group, and one for each head. */
#include "models/catalog/layers/mixer.h"

enum { CHUNK_TOKENS = 128 };

static Mixer build(const MixerSizes *sizes) {
    const double inner = (double)sizes->heads * sizes->head_dim, state = inner * sizes->state_dim;
    const double groups_width = (double)sizes->kv_heads * sizes->state_dim, convolved = inner + 2 * groups_width;
    const double gate = inner, step_sizes = sizes->heads;
    Mixer mixer = {.recurrence = {.state_elements = state,
                                  .conv_elements = sizes->conv_kernel ? convolved * (sizes->conv_kernel - 1) : 0,
                                  .flop = 4 * state + CHUNK_TOKENS * (inner + groups_width)},
                   .input_width = convolved + gate + step_sizes,
                   .output_width = inner,
                   .heads = sizes->heads,
                   .head_groups = sizes->kv_heads};
    matrices_add(&mixer.matrices, (Matrix){.inputs = inner, .outputs = sizes->hidden, .split = SPLIT_INPUTS});
    matrices_add(&mixer.matrices,
                 (Matrix){.inputs = sizes->hidden, .outputs = mixer.input_width, .split = SPLIT_OUTPUTS});
    return mixer;
}

const MixerType state_space_mixer = {.noun = "state space",
                                     .measured = false,
                                     .needs = "heads kv_heads head_dim state_dim",
                                     .takes = "conv_kernel",
                                     .build = build};
