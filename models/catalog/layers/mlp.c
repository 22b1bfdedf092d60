#include "models/catalog/layers/mlp.h"

Matrices mlp_block_matrices(bool gated, double hidden, double width) {
    Matrices matrices = {0};
    matrices_add(&matrices, (Matrix){.inputs = hidden, .outputs = gated ? 2 * width : width, .split = SPLIT_OUTPUTS});
    matrices_add(&matrices, (Matrix){.inputs = width, .outputs = hidden, .split = SPLIT_INPUTS});
    return matrices;
}

Matrices mlp_common_matrices(const Mlp *mlp, double hidden) {
    Matrices matrices = mlp_block_matrices(mlp->gated, hidden, mlp->experts ? mlp->shared_width : mlp->width);
    matrices_add(&matrices, (Matrix){.inputs = hidden, .outputs = mlp->experts, .split = SPLIT_NONE});
    if (mlp->expert_hidden != hidden) {
        matrices_add(&matrices, (Matrix){.inputs = hidden, .outputs = mlp->expert_hidden, .split = SPLIT_NONE});
        matrices_add(&matrices, (Matrix){.inputs = mlp->expert_hidden, .outputs = hidden, .split = SPLIT_NONE});
    }
    return matrices;
}

double mlp_expert_parameters(const Mlp *mlp) {
    const Matrices matrices = mlp_block_matrices(mlp->gated, mlp->expert_hidden, mlp->width);
    return matrices_parameters(&matrices);
}
