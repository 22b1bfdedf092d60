#include "sim/base/max_tree.h"

#include "sim/base/memory.h"

MaxTree max_tree_create(size_t count) {
    size_t leaves = 1;
    while (leaves < count)
        leaves *= 2;
    return (MaxTree){.leaves = leaves, .nodes = NEW(double, 2 * leaves)};
}

void max_tree_destroy(MaxTree *tree) {
    free(tree->nodes);
}

void max_tree_set(MaxTree *tree, size_t index, double value) {
    for (size_t node = tree->leaves + index; node > 0 && tree->nodes[node] != value; node /= 2) {
        tree->nodes[node] = value;
        if (node > 1 && tree->nodes[node ^ 1] > value)
            value = tree->nodes[node ^ 1];
    }
}

size_t max_tree_index(const MaxTree *tree) {
    size_t node = 1;
    while (node < tree->leaves)
        node = 2 * node + (tree->nodes[2 * node] < tree->nodes[node]);
    return node - tree->leaves;
}
