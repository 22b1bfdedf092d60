/* The largest of many values, kept current in logarithmic time as single values change. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    size_t leaves; /* a power of two */
    double *nodes;
} MaxTree;

/* Every value starts at 0, and none may be negative. */
MaxTree max_tree_create(size_t count);
void max_tree_destroy(MaxTree *tree);
void max_tree_set(MaxTree *tree, size_t index, double value);
/* The largest value. */
static inline double max_tree_value(const MaxTree *tree) {
    return tree->nodes[1];
}
/* The lowest index that holds the largest value. */
size_t max_tree_index(const MaxTree *tree);
