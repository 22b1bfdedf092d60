/* Users' JSON records as the rows of a table: a list of them, an object that holds one, or a record to a line. */
#pragma once

#include "sim/input/sheet.h"

/* The lines as one text, less those that are comments, if they begin as JSON does; and otherwise NULL. */
const char *records_json(Arena *arena, const Lines *lines);
/* Each row has a header of its own. `*record` counts them, and after a failure is that of the one at fault. */
bool records_read(const char *text, size_t *record, SheetRowHandler *handler, void *reader, Error *error);
