/* A table that keeps the largest value of each column current as whole rows change.
 *
 * It is a `MaxTree` whose nodes are rows, so a changed row climbs one tree and not one for each column. */
#pragma once

#include "sim/base/worklist.h"

typedef struct {
    size_t leaves; /* a power of two */
    size_t stride; /* from one row to the next */
    double *nodes;
    Worklist stale; /* nodes with a child that has changed */
} MaxRows;

/* Every value starts at 0, and none may be negative. */
MaxRows max_rows_create(size_t rows, size_t columns);
void max_rows_destroy(MaxRows *table);
/* The row, to be written to. Call `max_rows_settle` before asking for the largest values again. */
double *max_rows_edit(MaxRows *table, size_t row);
void max_rows_settle(MaxRows *table);

static inline const double *max_rows_row(const MaxRows *table, size_t row) {
    return table->nodes + (table->leaves + row) * table->stride;
}

/* The largest value of each column. */
static inline const double *max_rows_largest(const MaxRows *table) {
    return table->nodes + table->stride;
}

/* The first row that holds the column's largest value. */
size_t max_rows_index(const MaxRows *table, size_t column);
