#include "sim/base/max_rows.h"

#include "sim/base/extremes.h"

#include <string.h>

enum { GROUP = 4 }; /* of columns. Rows are padded to whole groups, so that the compiler can vectorise. */

MaxRows max_rows_create(size_t rows, size_t columns) {
    const size_t stride = (columns + GROUP - 1) / GROUP * GROUP;
    size_t leaves = 1;
    while (leaves < rows)
        leaves *= 2;
    return (MaxRows){.leaves = leaves,
                     .stride = stride,
                     .nodes = NEW(double, 2 * leaves * stride),
                     .stale = worklist_create(leaves)};
}

void max_rows_destroy(MaxRows *table) {
    free(table->nodes);
    worklist_destroy(&table->stale);
}

static void note_change(MaxRows *table, size_t node) {
    if (node > 1)
        worklist_add(&table->stale, (uint32_t)(node / 2));
}

double *max_rows_edit(MaxRows *table, size_t row) {
    note_change(table, table->leaves + row);
    return table->nodes + (table->leaves + row) * table->stride;
}

static void take_greater(double *restrict greater, const double *restrict left, const double *restrict right,
                         size_t stride) {
    for (size_t first = 0; first < stride; first += GROUP)
        for (size_t column = 0; column < GROUP; column++)
            greater[first + column] = greatest_of(left[first + column], right[first + column]);
}

/* All rows are at one depth, so the list holds one level of nodes after another. Node 0 is no part of the tree, and
 * serves as scratch. */
void max_rows_settle(MaxRows *table) {
    const size_t stride = table->stride, bytes = stride * sizeof(double);
    for (size_t at = 0; at < table->stale.pending.count; at++) {
        const size_t node = table->stale.pending.items[at];
        double *own = table->nodes + node * stride;
        const double *left = table->nodes + 2 * node * stride;
        take_greater(table->nodes, left, left + stride, stride);
        if (memcmp(own, table->nodes, bytes) == 0)
            continue;
        memcpy(own, table->nodes, bytes);
        note_change(table, node);
    }
    worklist_clear(&table->stale);
}

size_t max_rows_index(const MaxRows *table, size_t column) {
    const double *values = table->nodes + column;
    size_t node = 1;
    while (node < table->leaves)
        node = 2 * node + (values[2 * node * table->stride] < values[node * table->stride]);
    return node - table->leaves;
}
