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

void max_tree_set_many(MaxTree *tree, const uint32_t *indices, const double *values, size_t count) {
    enum { NODES_PER_SET = 8 }; /* that can be worked out afresh in the time of one `max_tree_set` */
    double *nodes = tree->nodes;
    if (count * NODES_PER_SET < tree->leaves) {
        for (size_t i = 0; i < count; i++)
            max_tree_set(tree, indices[i], values[i]);
        return;
    }
    for (size_t i = 0; i < count; i++)
        nodes[tree->leaves + indices[i]] = values[i];
    for (size_t node = tree->leaves - 1; node > 0; node--)
        nodes[node] = nodes[2 * node] > nodes[2 * node + 1] ? nodes[2 * node] : nodes[2 * node + 1];
}

size_t max_tree_index(const MaxTree *tree) {
    size_t node = 1;
    while (node < tree->leaves)
        node = 2 * node + (tree->nodes[2 * node] < tree->nodes[node]);
    return node - tree->leaves;
}
