/* Speculative decoding: something cheap drafts a few tokens, and one pass of the model checks them all.
 *
 * The drafter is the model's own layer for multi-token prediction, a head of one layer as in EAGLE, or a smaller model.
 *
 * Ignores: that some requests accept more of their drafts than others.
 * Checked: in tests/models/workload/serving/speculation_test.c. */
#pragma once

#include "models/catalog/llm.h"

enum { MOST_DRAFTS = 16 };

typedef struct {
    cJSON *model;
    uint32_t draft_tokens; /* as given, or 0 */
    double accepted;       /* as given, or 0 */
    /* A pass drafts whichever number in this range is fastest. Both are 0 if the service does not speculate. */
    uint32_t least_drafts, most_drafts;
    Llm llm;       /* of a draft model; with no layers if the drafter is one layer of the model's own size */
    bool predicts; /* the drafter is the model's multi-token prediction layer */
} Speculation;

extern const Param speculation_params[];

/* `node` is the job's key, or NULL. `target` is the model that is served. */
bool speculation_read(Document *document, Catalog *catalog, cJSON *node, const Llm *target, Speculation *speculation);
/* The mean tokens that a request gains in a pass, the model's own included. */
double speculation_gain(const Speculation *speculation, uint32_t drafts);
