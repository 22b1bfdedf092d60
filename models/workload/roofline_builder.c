#include "models/workload/roofline_builder.h"

#include <math.h>

enum { RESIDUAL_TRAFFIC = 44 };   /* bytes that two norms and two residual sums move for each element, unfused */
enum { ATTENTION_TILE = 256 };    /* a window is computed in whole tiles of keys */
enum { UNFUSED_SCORE_BYTES = 5 }; /* kept for each score: the softmax, and dropout's mask and output */

double builder_operand_bytes(const Training *training) {
    if (training->spec.precision == PRECISION_BF16)
        return BF16_BYTES;
    return training->spec.precision == PRECISION_NVFP4 ? 0.5 : 1;
}

double builder_bf16_rate(const Training *training) {
    return training->platform->bf16_flop_s * training->generation->matmul_efficiency;
}

static double matmul_rate(const Training *training) {
    const double efficiencies[] = {[PRECISION_BF16] = 1,
                                   [PRECISION_FP8] = training->framework->fp8_efficiency,
                                   [PRECISION_MXFP8] = training->framework->mxfp8_efficiency,
                                   [PRECISION_NVFP4] = training->generation->fp4_efficiency};
    return training_peak_flop_s(training) * training->generation->matmul_efficiency *
           efficiencies[training->spec.precision];
}

double builder_release_factor(const Training *training) {
    return exp(-training->framework->yearly_gain * training->release_years);
}

static double elementwise_s(const Training *training, double bytes) {
    return training->framework->elementwise_traffic * builder_release_factor(training) * bytes /
           training->platform->hbm_Bps;
}

/* Forward and backward of `tokens` through a weight matrix. */
double builder_product_s(const Training *training, double tokens, double inputs, double outputs) {
    const double width = builder_operand_bytes(training);
    const double bytes = (3 * width + 2) * tokens * (inputs + outputs) + (2 * width + 8) * inputs * outputs;
    return 6 * tokens * inputs * outputs / matmul_rate(training) +
           training->framework->matmul_traffic * bytes / training->platform->hbm_Bps;
}

Builder builder_within(Builder builder, Redo module) {
    builder.redone = builder.redone || builder.training->redoes[module];
    return builder;
}

double builder_backward_share(Builder builder, double forward_share) {
    return 1 - forward_share + (builder.redone ? forward_share : 0);
}

void builder_add_matmul(Builder builder, double time_s) {
    const double weights = builder.training->spec.schedule == SCHEDULE_ZERO_BUBBLE ? FORWARD_SHARE : 0;
    builder.chunk->work[PASS_FORWARD].matmul_s += FORWARD_SHARE * time_s;
    builder.chunk->work[PASS_BACKWARD].matmul_s += (builder_backward_share(builder, FORWARD_SHARE) - weights) * time_s;
    builder.chunk->work[PASS_WEIGHTS].matmul_s += weights * time_s;
}

void builder_add_elementwise(Builder builder, double bytes) {
    const double time_s = elementwise_s(builder.training, bytes);
    ADD_WORK(builder, elementwise_s, time_s, FORWARD_SHARE);
}

void builder_keep(Builder builder, double bytes) {
    *(builder.redone ? &builder.chunk->working_bytes : &builder.chunk->activation_bytes) += bytes;
}

double builder_rank_tokens(const Training *training) {
    return training_local_tokens(training) / training->spec.tp;
}

void builder_add_matrix(Builder builder, Matrix matrix) {
    const Training *training = builder.training;
    const double tp = training->spec.tp;
    const double tokens = matrix.split == SPLIT_NONE ? builder_rank_tokens(training) : training_local_tokens(training);
    const double inputs = matrix.inputs / (matrix.split == SPLIT_INPUTS ? tp : 1);
    const double outputs = matrix.outputs / (matrix.split == SPLIT_OUTPUTS ? tp : 1);
    builder_add_matmul(builder, builder_product_s(training, tokens, inputs, outputs));
    builder.chunk->parameters.dense += inputs * outputs;
}

/* A norm and a residual sum. Sequence parallelism, which splits them over tp, came with selective recompute. */
void builder_add_norm(Builder builder) {
    const Training *training = builder.training;
    const bool split = !training->unfused || !training->redoes[REDO_FULL];
    const double elements =
        (split ? builder_rank_tokens(training) : training_local_tokens(training)) * training->llm.hidden;
    builder_add_elementwise(builder, elements * RESIDUAL_TRAFFIC / 4);
    builder_add_elementwise(builder_within(builder, REDO_LAYERNORM), elements * RESIDUAL_TRAFFIC / 4);
    builder_keep(builder, elements * BF16_BYTES);
    builder_keep(builder_within(builder, REDO_LAYERNORM), elements * builder_operand_bytes(training));
}

/* A block that tensor parallelism splits gathers its input and scatters its output, in each pass. */
void builder_add_tp_calls(Builder builder) {
    ADD_WORK(builder, tp_calls, 4, 0.5);
}

/* Fused attention takes two products forward and five backward, because it recomputes the scores (Dao,
 * arXiv:2307.08691); unfused, it takes four. */
void builder_add_scores(Builder builder, Scores shape) {
    const Training *training = builder.training;
    const double sequence = training->spec.sequence;
    const double products = training->unfused ? 6 : 7;
    const double keys = training->unfused ? sequence : fmax(shape.keys, fmin(ATTENTION_TILE, sequence / 2));
    const double scores = builder_rank_tokens(training) * shape.heads * keys;
    const double width = shape.qk_dim + shape.v_dim + training->generation->softmax_width;
    const double time_s =
        products * scores * width / (builder_bf16_rate(training) * training->generation->attention_efficiency) +
        (training->unfused ? training->framework->score_traffic * scores / training->platform->hbm_Bps : 0);
    ADD_WORK(builder, attention_s, time_s, 2 / products);
    ADD_WORK(builder, cp_calls, 3,
             FORWARD_SHARE); /* keys and values go round forward; backward, they and their gradients do */
    builder_keep(builder, training->unfused ? UNFUSED_SCORE_BYTES * scores : 0);
}
