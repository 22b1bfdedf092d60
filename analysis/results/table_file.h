/* Writing CSV that a spreadsheet opens safely, and reading it back. */
#pragma once

#include "sim/base/text.h"

#include <stdio.h>

/* A cell that a spreadsheet would take for a formula gets a leading apostrophe. */
void table_file_write_row(FILE *file, const char *const *cells, size_t count);

typedef void RowHandler(void *reader, const char *const *cells, size_t count);
/* Calls `handler` for each row, the header included, without the apostrophes that `table_file_write_row` added. */
bool table_file_read(const char *path, RowHandler *handler, void *reader, Error *error);
