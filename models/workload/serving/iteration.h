/* One pass of a replica over its batch: a token for each running request, and a chunk of some prompts.
 *
 * Method:  the sum of reading the weights, the experts that the batch touches and the KV cache; the arithmetic; each
 *          layer's fixed time; and the transfers. Adding them fits the measurements better than taking the largest.
 *          The attention ranks wait for the busiest. Pipeline stages work on parts of the batch in turn, and
 *          a prompt's chunk is never divided between parts.
 *          A lower clock slows everything but the reading of memory and the transfers.
 *          A pass with many prompt tokens takes a smooth maximum of that sum and the host's time to launch it.
 *          With speculation, the drafter runs once for each draft, and the model then checks them all in one pass.
 * Ignores: that uneven routing gives some GPUs more arithmetic.
 * Checked: by hand, in tests/models/workload/serving/; the times by `make validate`. */
#pragma once

#include "models/workload/serving/context.h"
#include "models/workload/serving/pass_costs.h"

/* How a replica runs at present. Link times are at line rate. */
typedef struct {
    double health, clock;  /* of its slowest GPU, as shares of nominal; a health of 0 stalls it */
    double link_token_s;   /* all the transfers of a pass, for each token of an attention rank */
    double link_latency_s; /* what the transfers add by leaving the rack or the NVLink domain */
    double send_byte_s;    /* of the KV cache, from a prefill replica with all its GPUs sending */
} Speed;

/* What it takes to attend to the contexts of some requests, for one token of each. */
typedef struct {
    double bytes, arithmetic_s;
} Lookback;

typedef struct {
    double sequences; /* the requests that decode */
    Lookback lookback;
    double prompts, tokens, attention_s; /* what is in prefill, and the arithmetic of its mixers */
    uint32_t drafts;                     /* for each request; 0 for as many as is fastest */
} Batch;

/* Bytes of cache are those on one GPU of each stage, summed over the stages. */
typedef struct {
    ReplicaShape shape;
    double weight_bytes, stage_share; /* of the fullest GPU, and its share of the layers */
    double rank_bytes, growth_bytes;  /* an attention rank's cache, and what each token adds to a long context */
    ContextCosts context;
    PassCosts model, drafter;
    uint32_t least_drafts, most_drafts;
    double gains[MOST_DRAFTS + 1]; /* for each number of drafts */
    const Engine *engine;
    double read_byte_s;
    double reading_power; /* what reading the memory adds, from idle at 0 to the GPU's limit at 1 */
} Iteration;

typedef struct {
    double time_s;
    double power_s; /* the time at full power that takes as much energy */
    double gain;    /* the tokens that it gives each request that decodes */
    uint32_t drafts;
} PassTime;

/* The time between a request's tokens, in such passes. */
static inline double pass_token_s(PassTime pass) {
    return pass.time_s / pass.gain;
}

/* With the constants that are now in the catalog. */
Iteration iteration_create(const Serving *serving, Duty duty);
PassTime iteration_price(const Iteration *iteration, const Speed *speed, const Batch *batch);
/* For how many passes a replica that decodes holds back so many waiting prompts, of `tokens` each. */
double iteration_hold_passes(const Iteration *iteration, const Serving *serving, double prompts, double tokens);
/* The cache that a request of `tokens` holds. */
double iteration_cache_bytes(const Iteration *iteration, double tokens);
/* The same on all the GPUs together, with nothing counted twice. */
double iteration_whole_cache_bytes(const Iteration *iteration, double tokens);
/* Of `requests` with `tokens` of context each. A negative count gives what to add when they leave. */
Lookback iteration_lookback(const Iteration *iteration, double requests, double tokens);
/* `lookback` after its long contexts have grown by `tokens` in all. */
Lookback iteration_grow(const Iteration *iteration, Lookback lookback, double tokens);
/* The mixers' arithmetic for `tokens` of a prompt, when they follow its first `done` tokens. */
double iteration_attention_s(const Iteration *iteration, double done, double tokens);
/* How many requests of `tokens` each a replica can run at once. */
double iteration_slots(const Iteration *iteration, const Serving *serving, double tokens);
/* How long the cache of a prompt keeps the links of a prefill replica busy. */
double iteration_send_s(const Iteration *iteration, const Speed *speed, double tokens);
