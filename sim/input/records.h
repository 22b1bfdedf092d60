/* Reads a user's JSON records as the rows of a table. The file may be a list of records, an object that holds such a
 * list, or one record on each line. */
#pragma once

#include "sim/input/sheet.h"

/* Joins the lines into one text, without the comment lines. NULL if they do not begin as JSON does. */
const char *records_json(Arena *arena, const Lines *lines);
/* Calls `handler` for each record, with its keys as the header. `*record` counts the records, so after a failure it is
 * the number of the bad one. */
bool records_read(const char *text, size_t *record, SheetRowHandler *handler, void *reader, Error *error);
/* The same for a file of any size, from which no piece has been taken yet. */
bool records_stream(TextStream *stream, size_t *record, SheetRowHandler *handler, void *reader, Error *error);
