/* Writing CSV that a spreadsheet opens safely, and reading it back. */
#pragma once

#include "analysis/results/table_schema.h"

#include <stdio.h>

void table_file_write_header(FILE *file, const TableSchema *table);
/* Like `files_create`, and writes the header. */
FILE *table_file_create(const char *path, const TableSchema *table, Error *error);
/* There must be a cell for each field. A text that a spreadsheet would take for a formula gets a leading apostrophe. */
void table_file_write_row(FILE *file, const TableSchema *table, const char *const *cells, size_t count);
/* The same for a list of JSON values, in a table whose columns depend on the study. Null is an empty cell. */
void table_file_write_values(FILE *file, const cJSON *row);

typedef void RowHandler(void *reader, const char *const *cells, size_t count);
/* Calls `handler` for each row, the header included, without the apostrophes that `table_file_write_row` added. */
bool table_file_read(const char *path, RowHandler *handler, void *reader, Error *error);
