#include "models/catalog/layers/mixer.h"

#include "sim/base/memory.h"

#include <math.h>

static Mixer build_nothing(const MixerSizes *sizes) {
    (void)sizes;
    return (Mixer){0};
}

static const MixerType no_mixer = {
    .noun = "no mixer", .measured = true, .needs = "", .takes = "", .build = build_nothing};

const char *const mixer_names[] = {
    [MIXER_FULL] = "full",     [MIXER_WINDOWED] = "windowed",       [MIXER_CHUNKED] = "chunked",
    [MIXER_LATENT] = "latent", [MIXER_SPARSE] = "sparse",           [MIXER_COMPRESSED] = "compressed",
    [MIXER_LINEAR] = "linear", [MIXER_STATE_SPACE] = "state_space", [MIXER_NONE] = "none",
    [MIXER_KINDS] = NULL,
};

const MixerType *const mixer_types[MIXER_KINDS] = {
    [MIXER_FULL] = &full_mixer,     [MIXER_WINDOWED] = &windowed_mixer,       [MIXER_CHUNKED] = &chunked_mixer,
    [MIXER_LATENT] = &latent_mixer, [MIXER_SPARSE] = &sparse_mixer,           [MIXER_COMPRESSED] = &compressed_mixer,
    [MIXER_LINEAR] = &linear_mixer, [MIXER_STATE_SPACE] = &state_space_mixer, [MIXER_NONE] = &no_mixer,
};

void mixer_add_span(Mixer *mixer, Span span) {
    REQUIRE(mixer->span_count < COUNT_OF(mixer->spans));
    mixer->spans[mixer->span_count++] = span;
}

void mixer_add_indexer(Mixer *mixer, const MixerSizes *sizes, double entry_tokens) {
    matrices_add(&mixer->matrices, (Matrix){.inputs = sizes->q_lora_rank ? sizes->q_lora_rank : sizes->hidden,
                                            .outputs = (double)sizes->index_heads * sizes->index_dim,
                                            .split = SPLIT_NONE});
    mixer_add_span(mixer, (Span){.heads = sizes->index_heads,
                                 .qk_dim = sizes->index_dim,
                                 .decode_width = sizes->index_dim,
                                 .cache_heads = 1,
                                 .cache_width = sizes->index_dim,
                                 .entry_tokens = entry_tokens,
                                 .selects = true});
}

double mixer_flop(const Mixer *mixer, double sequence) {
    double flop = mixer->recurrence.flop;
    for (const Span *span = mixer->spans; span < mixer->spans + mixer->span_count; span++)
        flop += 2 * span_mean_entries(span, span->reach, sequence) * span->heads * (span->qk_dim + span->v_dim);
    return flop;
}

void span_keep_window(Span *span, double window) {
    span->reach = span->prompt_reach = window;
    span->forgets = true;
}

double span_mean_entries(const Span *span, double reach, double sequence) {
    const double seen = reach > 0 && reach < sequence ? reach : sequence;
    const double tokens =
        span->restarts ? span_chunked_pairs(seen, sequence) / sequence : seen - seen * seen / (2 * sequence);
    return tokens / span->entry_tokens;
}

double span_chunked_pairs(double chunk, double tokens) {
    const double rest = fmod(tokens, chunk);
    return ((tokens - rest) * chunk + rest * rest) / 2;
}
