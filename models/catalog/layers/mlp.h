/* An MLP: the half of a layer that works on each token alone. */
#pragma once

#include "models/catalog/layers/matrix.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint32_t width;          /* of a dense MLP, or of each routed expert; 0 if the layer has no MLP */
    uint32_t experts, top_k; /* 0 if it is dense */
    uint32_t shared_width;   /* of the shared experts together, which every token passes through */
    uint32_t expert_hidden;  /* the width of a token at a routed expert: `hidden`, unless it is projected down first */
    bool gated;              /* three matrices, and not two */
    bool biased;             /* the routed experts add biases */
} Mlp;

/* Of a block that takes tokens of `hidden` elements up to `width`, and back. */
Matrices mlp_block_matrices(bool gated, double hidden, double width);
/* Those that every token passes through: a dense MLP; or the router, the shared experts and any projections. */
Matrices mlp_common_matrices(const Mlp *mlp, double hidden);
/* Of one routed expert; 0 for a dense MLP. */
double mlp_expert_parameters(const Mlp *mlp);
