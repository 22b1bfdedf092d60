/* The weight matrices of a layer. */
#pragma once

#include <stddef.h>

/* Tensor parallelism splits one side of a matrix, or neither. */
typedef struct {
    double inputs, outputs;
    enum { SPLIT_OUTPUTS, SPLIT_INPUTS, SPLIT_NONE } split;
} Matrix;

typedef struct {
    Matrix items[12];
    size_t count;
} Matrices;

/* Leaves out a matrix that is empty. */
void matrices_add(Matrices *matrices, Matrix matrix);
double matrices_parameters(const Matrices *matrices);
/* The parameters that one of `tp` tensor-parallel ranks holds. */
double matrices_held(const Matrices *matrices, double tp);
