/* The half of a layer that works on each token alone: a dense MLP, or routed experts. */
#include "models/workload/roofline_builder.h"

#include <math.h>

/* Bytes that unfused kernels move for each element, forward and backward together. */
enum {
    GATED_TRAFFIC = 16,
    UNGATED_TRAFFIC = 10,
    INNER_BIAS_TRAFFIC = 6,
    OUTER_BIAS_TRAFFIC =
        64,               /* Megatron scales this bias by the router's weight, in FP32, and joins the experts' slices */
    PERMUTE_TRAFFIC = 16, /* sorting tokens by expert and back */
};

/* The activation between an MLP's two products, which keeps its input; `inner` builds the part that makes its output.
 */
static void add_activation(Builder builder, Builder inner, bool gated, double elements, double unfused_share) {
    builder_add_elementwise(inner, unfused_share * elements * (gated ? GATED_TRAFFIC : UNGATED_TRAFFIC));
    builder_keep(builder, elements * (gated ? 2 : 1) * BF16_BYTES);
    builder_keep(inner, elements * builder_operand_bytes(builder.training));
}

static void add_dense(Builder builder, bool gated, double width) {
    const double hidden = builder.training->llm.hidden;
    if (width == 0)
        return;
    builder_add_matrix(builder,
                       (Matrix){.inputs = hidden, .outputs = gated ? 2 * width : width, .split = SPLIT_OUTPUTS});
    builder_add_matrix(builder, (Matrix){.inputs = width, .outputs = hidden, .split = SPLIT_INPUTS});
    builder_add_tp_calls(builder);
    add_activation(builder, builder, gated, builder_rank_tokens(builder.training) * width, 1);
}

/* Sorting costs the same for each token, however wide its experts are. An all-to-all delivers tokens in the order of
 * their senders, so a GPU with several experts sorts them again. */
static double sorting_s(const Training *training, double elements, double local_experts) {
    const double sorts = training->plain_dispatch && local_experts > 1 ? 2 : 1;
    const double share = builder_expert_factor(training) * builder_fused_share(training);
    return sorts * share * training->framework->sorting_traffic * PERMUTE_TRAFFIC * elements /
           training->platform->hbm_Bps;
}

static double biases_s(const Training *training, double visits, double inner_width, double outer_width) {
    const double bytes = visits * (INNER_BIAS_TRAFFIC * inner_width + OUTER_BIAS_TRAFFIC * outer_width);
    return training->framework->bias_traffic * bytes / training->platform->hbm_Bps;
}

/* The routed experts of one GPU, which get `visits` tokens in all. */
static void add_local_experts(Builder builder, Mlp mlp, double visits) {
    const Training *training = builder.training;
    const double local = (double)mlp.experts / training->spec.ep;
    const double width = (double)mlp.width / larger(1, training->spec.expert_tp),
                 first_width = mlp.gated ? 2 * width : width;
    const double products_s = builder_product_s(training, visits / local, mlp.expert_hidden, first_width) +
                              builder_product_s(training, visits / local, width, mlp.expert_hidden);
    const double grouping_loss = (1 / training->framework->expert_efficiency - 1) * builder_expert_factor(training);
    builder_add_matmul(builder, local * products_s * (1 + (local > 1 ? grouping_loss : 0)));
    const double unfused = builder_fused_share(training);
    builder_add_casts(builder, visits * (2 * mlp.expert_hidden + unfused * (first_width + width)));
    if (mlp.biased)
        ADD_WORK(builder, elementwise_s, unfused * biases_s(training, visits, first_width, mlp.expert_hidden),
                 FORWARD_SHARE);
    const double sort_s = sorting_s(training, visits * mlp.expert_hidden, local);
    ADD_WORK(builder, elementwise_s, sort_s, FORWARD_SHARE);
    add_activation(builder_keeping_for(builder, OFFLOAD_MOE_ACT), builder_within(builder, REDO_MOE_ACT), mlp.gated,
                   visits * width, unfused);
    builder_keep(builder_keeping_for(builder, OFFLOAD_EXPERT_FC1),
                 visits * mlp.expert_hidden * builder_operand_bytes(training));
    builder.chunk->parameters.expert += local * mlp.expert_hidden * (first_width + width);
}

/* With balanced routing a GPU's experts get as many tokens as it sends out, and each piece of a split expert gets all
 * of that expert's. Otherwise all wait for the busiest GPU. */
static void add_experts(Builder builder, Mlp mlp) {
    const Training *training = builder.training;
    const double hidden = training->llm.hidden, imbalance = training_expert_imbalance(training);
    builder_add_matrix(builder, (Matrix){.inputs = hidden, .outputs = mlp.experts, .split = SPLIT_NONE});
    if (mlp.expert_hidden != hidden) {
        builder_add_matrix(builder, (Matrix){.inputs = hidden, .outputs = mlp.expert_hidden, .split = SPLIT_NONE});
        builder_add_matrix(builder, (Matrix){.inputs = mlp.expert_hidden, .outputs = hidden, .split = SPLIT_NONE});
    }
    add_dense(builder, mlp.gated, mlp.shared_width);
    const double before_s = builder_compute_s(builder.chunk), before_bytes = builder.chunk->activation_bytes;
    add_local_experts(builder, mlp, builder_rank_tokens(training) * mlp.top_k * larger(1, training->spec.expert_tp));
    const double excess_s = (imbalance - 1) * (builder_compute_s(builder.chunk) - before_s);
    ADD_WORK((Builder){.chunk = builder.chunk}, imbalance_s, excess_s, FORWARD_SHARE);
    ADD_WORK(builder, ep_calls, 4 * imbalance, 0.5);
    /* Real routing favours another GPU in each layer, so only an imbalance that is given adds up in one GPU's memory.
     */
    builder.chunk->activation_bytes +=
        fmax(0, training->spec.expert_imbalance - 1) * (builder.chunk->activation_bytes - before_bytes);
}

void roofline_add_mlp(Builder builder, uint32_t layer) {
    const Mlp mlp = llm_mlp(&builder.training->llm, layer);
    if (!mlp.width)
        return;
    builder_add_norm(builder);
    if (mlp.experts)
        add_experts(builder_within(builder, REDO_MOE), mlp);
    else
        add_dense(builder_within(builder, REDO_MLP), mlp.gated, mlp.width);
}
