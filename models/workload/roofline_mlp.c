/* The half of a layer that works on each token alone: a dense MLP, or routed experts. */
#include "models/workload/roofline_builder.h"

#include <math.h>

/* Bytes that unfused kernels move for each element, forward and backward together. */
enum {
    GATED_TRAFFIC = 16,
    UNGATED_TRAFFIC = 10,
    PERMUTE_TRAFFIC = 16, /* sorting tokens by expert and back */
};

static bool is_gated(const Training *training) {
    return training->llm.activation == ACTIVATION_SILU;
}

static double mlp_traffic(const Training *training) {
    return is_gated(training) ? GATED_TRAFFIC : UNGATED_TRAFFIC;
}

/* The activation between an MLP's two products, which keeps its input; `inner` builds the part that makes its output.
 */
static void add_activation(Builder builder, Builder inner, double elements) {
    builder_add_elementwise(inner, elements * mlp_traffic(builder.training));
    builder_keep(builder, elements * (is_gated(builder.training) ? 2 : 1) * BF16_BYTES);
    builder_keep(inner, elements * builder_operand_bytes(builder.training));
}

static void add_mlp(Builder builder, double width) {
    const Matrices matrices = llm_mlp_matrices(&builder.training->llm, width);
    for (size_t i = 0; i < matrices.count; i++)
        builder_add_matrix(builder, matrices.items[i]);
    if (matrices.count)
        builder_add_tp_calls(builder);
    add_activation(builder, builder, builder_rank_tokens(builder.training) * width);
}

static double fused_share(const Training *training) {
    return training->fused_experts ? training->generation->fused_expert_share : 1;
}

static double compute_s(const Chunk *chunk) {
    return work_compute_s(&chunk->work[PASS_FORWARD]) + work_compute_s(&chunk->work[PASS_BACKWARD]) +
           work_compute_s(&chunk->work[PASS_WEIGHTS]);
}

/* With balanced routing a GPU's experts get as many tokens as it sends out. Otherwise all wait for the busiest. */
static void add_experts(Builder builder) {
    const Training *training = builder.training;
    const Llm *llm = &training->llm;
    const double visits = builder_rank_tokens(training) * llm->top_k;
    const double local = (double)llm->experts / training->spec.ep;
    const Matrices matrices = llm_mlp_matrices(llm, llm->expert_ffn);
    const double overhead_bytes =
        visits * (PERMUTE_TRAFFIC * (double)llm->hidden +
                  training->framework->expert_traffic * mlp_traffic(training) * llm->expert_ffn);
    const double overhead_s =
        builder_release_factor(training) * fused_share(training) * overhead_bytes / training->platform->hbm_Bps;
    builder_add_matrix(builder, (Matrix){.inputs = llm->hidden, .outputs = llm->experts, .split = SPLIT_NONE});
    add_mlp(builder, (double)llm->shared_experts * llm->expert_ffn);
    const double before_s = compute_s(builder.chunk);
    const double before_bytes = builder.chunk->activation_bytes;
    const double excess = training->spec.expert_imbalance - 1;
    for (size_t i = 0; i < matrices.count; i++)
        builder_add_matmul(builder, local * builder_product_s(training, visits / local, matrices.items[i].inputs,
                                                              matrices.items[i].outputs));
    ADD_WORK(builder, elementwise_s, overhead_s, FORWARD_SHARE);
    add_activation(builder, builder_within(builder, REDO_MOE_ACT), visits * llm->expert_ffn);
    builder_keep(builder, visits * llm->hidden * builder_operand_bytes(training));
    ADD_WORK(builder, ep_calls, 4, 0.5);
    const double excess_s = excess * (compute_s(builder.chunk) - before_s);
    ADD_WORK((Builder){.chunk = builder.chunk}, imbalance_s, excess_s, FORWARD_SHARE);
    builder.chunk->activation_bytes += excess * (builder.chunk->activation_bytes - before_bytes);
    builder.chunk->parameters.expert += local * matrices_parameters(&matrices);
}

void roofline_add_mlp(Builder builder, uint32_t layer) {
    builder_add_norm(builder);
    if (llm_layer_has_experts(&builder.training->llm, layer))
        add_experts(builder);
    else
        add_mlp(builder_within(builder, REDO_MLP), builder.training->llm.ffn);
}
