#include "models/catalog/layers/matrix.h"

#include "sim/base/memory.h"

void matrices_add(Matrices *matrices, Matrix matrix) {
    REQUIRE(matrices->count < COUNT_OF(matrices->items));
    if (matrix.inputs > 0 && matrix.outputs > 0)
        matrices->items[matrices->count++] = matrix;
}

double matrices_parameters(const Matrices *matrices) {
    return matrices_held(matrices, 1);
}

double matrices_held(const Matrices *matrices, double tp) {
    double sum = 0;
    for (const Matrix *matrix = matrices->items; matrix < matrices->items + matrices->count; matrix++)
        sum += matrix->inputs * matrix->outputs / (matrix->split == SPLIT_NONE ? 1 : tp);
    return sum;
}
