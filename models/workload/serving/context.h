/* What a request's context costs a replica: the cache or state that it holds, and the work of attending to it.
 *
 * Method:  each cost is summed over the model's mixers, as a function of the context's length. A recurrent state is a
 *          fixed term, full attention grows with every token, and a window or a sparse choice grows up to its reach.
 * Ignores: the copies of a recurrent state that a prefix cache keeps, and the rounding of a cache to whole pages.
 * Checked: by hand, in tests/models/workload/serving/context_test.c. */
#pragma once

#include "models/workload/serving/serving.h"

/* A cost for each token, of which only the latest `reach` count. */
typedef struct {
    double per_token, reach;
    bool restarts; /* at every multiple of `reach` */
} LimitedCost;

/* A cost, as a function of the tokens in a context. */
typedef struct {
    double fixed, per_token;
    LimitedCost limited[6];
    size_t limited_count;
} ContextCost;

/* All but `whole_bytes` are for one GPU of each stage, summed over the stages. */
typedef struct {
    ContextCost held_bytes, whole_bytes;
    ContextCost read_bytes, decode_s; /* to decode one token: the memory moved, and the arithmetic */
    ContextCost prompt_s;             /* the arithmetic for one token of a prompt */
} ContextCosts;

ContextCosts context_costs(const Serving *serving, uint32_t tp);
void context_cost_scale(ContextCost *cost, double factor);
/* With a context of `tokens`. Beyond its first chunk, a cost that restarts counts its mean. */
double context_cost_at(const ContextCost *cost, double tokens);
/* Summed over `tokens` that follow the first `done`. */
double context_cost_over(const ContextCost *cost, double done, double tokens);
