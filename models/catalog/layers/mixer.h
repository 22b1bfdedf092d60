/* A mixer: the half of a layer that carries information between tokens.
 *
 * Each kind of mixer turns its sizes into the same description: weight matrices, the spans of earlier tokens that it
 * attends to, and a recurrent state. Training and serving price that description, and never ask which kind it is.
 *
 * Checked: by hand, in tests/models/catalog/llm_test.c. */
#pragma once

#include "models/catalog/layers/matrix.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    MIXER_FULL,
    MIXER_WINDOWED,
    MIXER_CHUNKED,
    MIXER_LATENT,
    MIXER_SPARSE,
    MIXER_COMPRESSED,
    MIXER_LINEAR,
    MIXER_STATE_SPACE,
    MIXER_NONE,
    MIXER_KINDS
} MixerKind;

/* As a scenario gives them. `layer_params` says what each means. */
typedef struct {
    uint32_t hidden, heads, kv_heads, head_dim, v_head_dim, window;
    uint32_t q_lora_rank, kv_lora_rank, qk_nope_dim, qk_rope_dim, o_lora_rank, o_groups;
    uint32_t index_heads, index_dim, index_top_k, compression;
    uint32_t state_dim, conv_kernel, gate_rank, decay_rank;
    bool output_gate, keys_are_values, shares_cache;
} MixerSizes;

/* Earlier tokens that a query is scored against, and the cache that keeps them. */
typedef struct {
    double heads, qk_dim, v_dim;
    double decode_width;             /* multiplications for each head and entry, when one token reads the cache */
    double cache_heads, cache_width; /* tensor parallelism splits the heads; each has so many elements in an entry */
    double entry_tokens;             /* that one entry of the cache stands for */
    double reach;                    /* the most tokens that a query attends to; 0 for all */
    double prompt_reach;             /* the most that a kernel for many queries works through; 0 for all */
    bool forgets;                    /* the cache keeps only `reach` tokens */
    bool restarts;                   /* a query sees back only to the last multiple of `reach` */
    bool borrowed;                   /* the cache is that of an earlier layer */
    bool selects;                    /* its scores only choose tokens for another span, and have no backward pass */
} Span;

/* A state of fixed size, which each token updates. All zero if there is none. */
typedef struct {
    double state_elements; /* of one sequence, in FP32 */
    double conv_elements;  /* the last inputs of the short convolution, in BF16 */
    double flop;           /* forward, for each token */
} Recurrence;

typedef struct {
    Matrices matrices;
    Span spans[3];
    size_t span_count;
    Recurrence recurrence;
    double input_width, output_width; /* elements of a token on their way into the mixing kernel, and out of it */
    double key_value_width;           /* the part of the input that context parallelism passes round */
    uint32_t heads;                   /* a serving replica's tp must divide these */
    uint32_t head_groups;             /* a training job's tp must divide these */
    bool expands;                     /* its heads are projected up from a compressed vector */
} Mixer;

typedef struct {
    const char *noun;          /* as in "linear attention" */
    bool measured;             /* published runs of models with this mixer back its price */
    const char *needs, *takes; /* the keys that must be above 0, and the others that it reads; with spaces between */
    Mixer (*build)(const MixerSizes *sizes);
} MixerType;

/* The values of the key "mixer". Ends with NULL. */
extern const char *const mixer_names[];
extern const MixerType *const mixer_types[MIXER_KINDS];
extern const MixerType full_mixer, windowed_mixer, chunked_mixer, latent_mixer, sparse_mixer, compressed_mixer,
    linear_mixer, state_space_mixer;

void mixer_add_span(Mixer *mixer, Span span);
/* The span of an indexer, which scores every entry with small heads that share one key. Adds its query's matrices. */
void mixer_add_indexer(Mixer *mixer, const MixerSizes *sizes, double entry_tokens);
/* Forward FLOPs of one token, without the matrices: the mean over a sequence with a causal mask. */
double mixer_flop(const Mixer *mixer, double sequence);

/* Limits a span, and its cache, to the latest `window` tokens. */
void span_keep_window(Span *span, double window);
/* The entries that a query sees within `reach` tokens (0 for all): the mean over a sequence with a causal mask. */
double span_mean_entries(const Span *span, double reach, double sequence);
/* The pairs of a query and a key in the first `tokens` of a sequence, if attention restarts at every `chunk`. */
double span_chunked_pairs(double chunk, double tokens);
