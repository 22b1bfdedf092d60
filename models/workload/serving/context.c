#include "models/workload/serving/context.h"

enum { FP32_BYTES = 4 };

/* Should a model have more reaches than there is room for, the last stands for the rest, at the same cost when full. */
static void add_cost(ContextCost *cost, LimitedCost term) {
    if (term.reach == 0) {
        cost->per_token += term.per_token;
        return;
    }
    LimitedCost *like = cost->limited;
    while (like < cost->limited + cost->limited_count && (like->reach != term.reach || like->restarts != term.restarts))
        like++;
    if (like == cost->limited + COUNT_OF(cost->limited))
        like[-1].per_token += term.per_token * term.reach / like[-1].reach;
    else if (like == cost->limited + cost->limited_count)
        cost->limited[cost->limited_count++] = term;
    else
        like->per_token += term.per_token;
}

static double prompt_flop_s(const Serving *serving, const Layer *kind) {
    return serving->platform->bf16_flop_s * serving->engine->attention_efficiency *
           llm_mixer_speed(&serving->llm, kind);
}

/* A rank holds whole heads of the cache, so with more ranks than heads they are copied. */
static void add_span(ContextCosts *costs, const Serving *serving, const Layer *kind, const Span *span, uint32_t tp) {
    const Platform *platform = serving->platform;
    const bool narrow = serving->formats.cache != CACHE_BF16;
    const double entries = kind->count / span->entry_tokens;
    const double head_bytes = entries * span->cache_width * formats_cache_bytes(serving->formats.cache);
    const double rank_bytes = ceil(span->cache_heads / tp) * head_bytes, kept = span->forgets ? span->reach : 0;
    const double rank_flop = 2 * entries * span->heads / tp;
    const double decode_flop_s = fmax(platform->bf16_flop_s, narrow * platform->fp8_flop_s) *
                                 serving->engine->decode_attention_efficiency * llm_mixer_speed(&serving->llm, kind);
    if (!span->borrowed) {
        add_cost(&costs->held_bytes, (LimitedCost){.per_token = rank_bytes, .reach = kept});
        add_cost(&costs->whole_bytes, (LimitedCost){.per_token = span->cache_heads * head_bytes, .reach = kept});
    }
    LimitedCost term = {.per_token = rank_bytes, .reach = span->reach, .restarts = span->restarts};
    add_cost(&costs->read_bytes, term);
    term.per_token = rank_flop * span->decode_width / decode_flop_s;
    add_cost(&costs->decode_s, term);
    term.per_token = rank_flop * (span->qk_dim + span->v_dim) / prompt_flop_s(serving, kind);
    term.reach = span->prompt_reach;
    add_cost(&costs->prompt_s, term);
}

/* Decoding a token reads the whole state, and writes it back. */
static void add_recurrence(ContextCosts *costs, const Serving *serving, const Layer *kind, uint32_t tp) {
    const Recurrence *recurrence = &kind->mixer.recurrence;
    const double bytes =
        kind->count * (FP32_BYTES * recurrence->state_elements + BF16_BYTES * recurrence->conv_elements);
    const double time_s = kind->count * recurrence->flop / tp / prompt_flop_s(serving, kind);
    costs->whole_bytes.fixed += bytes;
    costs->held_bytes.fixed += bytes / tp;
    costs->read_bytes.fixed += 2 * bytes / tp;
    costs->decode_s.fixed += time_s;
    costs->prompt_s.fixed += time_s;
}

ContextCosts context_costs(const Serving *serving, uint32_t tp) {
    ContextCosts costs = {0};
    LLM_EACH_KIND (kind, &serving->llm) {
        for (size_t span = 0; span < kind->mixer.span_count; span++)
            add_span(&costs, serving, kind, &kind->mixer.spans[span], tp);
        add_recurrence(&costs, serving, kind, tp);
    }
    return costs;
}

void context_cost_scale(ContextCost *cost, double factor) {
    cost->fixed *= factor;
    cost->per_token *= factor;
    for (size_t term = 0; term < cost->limited_count; term++)
        cost->limited[term].per_token *= factor;
}

double context_cost_at(const ContextCost *cost, double tokens) {
    double sum = cost->fixed + cost->per_token * tokens;
    for (const LimitedCost *term = cost->limited; term < cost->limited + cost->limited_count; term++) {
        const double beyond = term->restarts ? term->reach / 2 : term->reach;
        sum += term->per_token * (tokens <= term->reach ? tokens : beyond);
    }
    return sum;
}

/* The token in the middle stands for all, except where a cost restarts. */
double context_cost_over(const ContextCost *cost, double done, double tokens) {
    const double middle = done + tokens / 2;
    double sum = tokens * (cost->fixed + cost->per_token * middle);
    for (const LimitedCost *term = cost->limited; term < cost->limited + cost->limited_count; term++)
        sum += term->per_token *
               (term->restarts ? span_chunked_pairs(term->reach, done + tokens) - span_chunked_pairs(term->reach, done)
                               : tokens * fmin(middle, term->reach));
    return sum;
}
