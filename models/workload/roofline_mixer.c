/* The half of a layer that mixes its tokens. */
#include "models/workload/roofline_builder.h"

/* Bytes that unfused kernels move for each element, forward and backward together. */
enum {
    ROTARY_TRAFFIC = 8,
    RECURRENT_TRAFFIC = 20, /* a short convolution and a gated norm: each reads and writes, and backward reads two */
};

/* Work that no kernel for full attention does, at the rate of this mixer's own. */
static double kernel_s(const Training *training, const Layer *layer, double token_flop) {
    const double flop_s = builder_bf16_rate(training) * training->generation->attention_efficiency *
                          llm_mixer_speed(&training->llm, layer);
    return builder_rank_tokens(training) * token_flop / flop_s;
}

/* One softmax covers all the spans that a query attends to. A slower kernel counts as one with more heads. */
static void add_attention(Builder builder, const Layer *layer) {
    const Training *training = builder.training;
    const Mixer *mixer = &layer->mixer;
    Scores scores = {.heads = mixer->spans[0].heads / llm_mixer_speed(&training->llm, layer),
                     .qk_dim = mixer->spans[0].qk_dim,
                     .v_dim = mixer->spans[0].v_dim};
    for (const Span *span = mixer->spans; span < mixer->spans + mixer->span_count; span++) {
        const double entries = span_mean_entries(span, span->prompt_reach, training->spec.sequence);
        if (span->selects)
            ADD_WORK(builder, attention_s, kernel_s(training, layer, 2 * entries * span->heads * span->qk_dim), 1);
        else
            scores.keys += entries;
    }
    builder_add_scores(builder, scores);
}

/* The mean over the layers that attend, or without any the residual stream: what one context-parallel call moves. */
static double cp_width(const Llm *llm) {
    double layers = 0, width = 0;
    LLM_EACH_KIND (kind, llm) {
        layers += kind->mixer.span_count ? kind->count : 0;
        width += kind->count * kind->mixer.key_value_width;
    }
    return layers > 0 ? width / layers : llm->hidden;
}

/* The backward pass is twice the forward one, and first works out the states again. Under context parallelism, ranks
 * swap their tokens for whole sequences of fewer heads, and swap them back, in each pass. */
static void add_recurrence(Builder builder, const Layer *layer) {
    const Training *training = builder.training;
    const Mixer *mixer = &layer->mixer;
    const double swapped_calls =
        2 * (mixer->input_width + mixer->output_width) / (training->spec.cp * cp_width(&training->llm));
    ADD_WORK(builder, attention_s, kernel_s(training, layer, 4 * mixer->recurrence.flop), 0.25);
    ADD_WORK(builder, cp_calls, swapped_calls, 0.5);
    builder_keep(builder, builder_rank_tokens(training) * BF16_BYTES * mixer->input_width); /* after the convolution */
}

static void add_layer_embedding(Builder builder) {
    const Llm *llm = &builder.training->llm;
    const Matrices matrices = llm_layer_embedding_matrices(llm);
    for (size_t i = 0; i < matrices.count; i++)
        builder_add_matrix(builder, matrices.items[i]);
    builder.chunk->parameters.dense += (double)llm->vocab * llm->layer_embedding / builder.training->spec.tp;
}

void roofline_add_mixer(Builder builder, uint32_t layer) {
    const Layer *kind = llm_layer(&builder.training->llm, layer);
    const Mixer *mixer = &kind->mixer;
    const Builder heads = mixer->expands ? builder_within(builder, REDO_MLA_UP_PROJ) : builder;
    const double tokens = builder_rank_tokens(builder.training);
    add_layer_embedding(builder);
    if (!mixer->matrices.count)
        return;
    builder_add_norm(builder);
    builder_add_tp_calls(builder);
    for (const Matrix *matrix = mixer->matrices.items; matrix < mixer->matrices.items + mixer->matrices.count; matrix++)
        builder_add_matrix(matrix->split == SPLIT_OUTPUTS ? heads : builder, *matrix);
    builder_add_elementwise(heads,
                            tokens * (mixer->span_count ? ROTARY_TRAFFIC : RECURRENT_TRAFFIC) * mixer->input_width);
    builder_keep(heads, tokens * BF16_BYTES * mixer->input_width);
    if (mixer->span_count)
        add_attention(builder_within(builder, REDO_CORE_ATTN), kind);
    if (mixer->recurrence.flop > 0)
        add_recurrence(builder, kind);
    builder_keep(builder_keeping_for(builder, OFFLOAD_ATTN_PROJ), tokens * BF16_BYTES * mixer->output_width);
}

double roofline_cp_bytes(const Training *training) {
    return BF16_BYTES * training_local_tokens(training) * training->spec.cp * cp_width(&training->llm) /
           training->spec.tp;
}
