/* How close training comes to the roofline: constants of a GPU generation, and of the training software.
 *
 * None belongs to a model or a GPU count. They compensate for one another, so change them together. */
#pragma once

#include "models/catalog/catalog.h"

typedef struct {
    double matmul_efficiency, attention_efficiency, softmax_width;
    bool block_scaling;
    double fused_expert_share, fp4_efficiency;
} Generation;

typedef struct {
    const char *oldest_release, *reference_release, *newest_release, *fused_expert_release, *fused_attention_release;
    const char *expert_kernel;
    double yearly_gain;
    double fp8_efficiency, mxfp8_efficiency;
    double matmul_traffic, elementwise_traffic, optimizer_traffic, expert_traffic, score_traffic;
    double tp_exposed, cp_exposed, pp_exposed, ep_exposed, fsdp_exposed, dp_exposed;
    double jitter_per_doubling;
} Framework;

extern const CatalogKind generation_kind, framework_kind;

/* Reads a release month such as "2025.04" as months since year 0. */
bool release_parse(Document *document, const cJSON *node, int32_t *month);
/* For a release that has been parsed before. */
int32_t release_month(const char *release);
