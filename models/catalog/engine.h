/* How close serving engines come to the roofline, and the memory and time that they take for themselves.
 *
 * None of it belongs to a model or a GPU count. The fitted figures compensate for one another, so change them together.
 */
#pragma once

#include "models/catalog/catalog.h"

typedef struct {
    const char *basis;
    double weight_efficiency, expert_weight_efficiency, cache_efficiency;
    double matmul_efficiency, fp4_efficiency, expert_efficiency, attention_efficiency, decode_attention_efficiency;
    double activation_traffic, link_efficiency;
    double layer_s, expert_layer_s, reduce_s, exchange_s, frontend_s;
    double reserved_bytes, cache_share, memory_power, load_Bps;
} Engine;

extern const CatalogKind engine_kind;
