/* A table for the terminal, as narrow as its cells allow. */
#pragma once

#include "sim/base/text.h"

typedef struct {
    const char *heading;
    bool left;      /* aligned to the left, as words are; numbers go to the right */
    bool is_pinned; /* it is in each part of a table that is split */
    int width;
} TableColumn;

typedef struct {
    LIST(const char *) cells;
    const char *note; /* or NULL */
} TableRow;

/* A zeroed table is empty. */
typedef struct {
    LIST(TableColumn) columns;
    LIST(TableRow) rows;
    Arena arena;
} Table;

void table_add_column(Table *table, const char *heading, bool left);
/* The same, for a column of words without which the others cannot be read. */
void table_add_pinned_column(Table *table, const char *heading);
void table_add_row(Table *table);
/* Adds a cell to the last row. A cell that is too long loses its middle. */
void table_add_cell(Table *table, const char *text);
/* Starts a row with a name. One that is too long for a first column takes further lines. */
void table_add_named_row(Table *table, const char *name);
/* Free text after the last row's cells, which goes on to further lines if it must. */
void table_add_note(Table *table, const char *text);
/* If the table is too wide for the terminal, moves its last columns into a new one, which also has the pinned columns.
 * Rows with a note stay behind. The new table has no columns if there was no need, or no way. */
Table table_split(Table *table);
/* Prints it on standard output, and empties it. */
void table_print(Table *table);

/* A paragraph on standard output, without any control characters of the user's. */
void table_say(const char *format, ...) PRINTF_LIKE(1);
