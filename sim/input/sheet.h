/* Users' text files and tables, as programs and spreadsheets save them: plain or gzipped, with any line ends, and with
 * commas, semicolons, tabs or bars between the cells. */
#pragma once

#include "sim/base/text.h"

typedef LIST(char *) Lines;

/* The arena owns the text, and the caller the list. */
bool sheet_read_lines(const char *path, Arena *arena, Lines *lines, Error *error);
/* The first line that `is_header` accepts, below any titles; or the number of lines. */
size_t sheet_find_header(const Lines *lines, bool (*is_header)(const char *line));

/* Cells are trimmed, and last only until the next row. */
typedef struct {
    Arena *arena; /* for the header, and for what a reader keeps */
    bool ragged;  /* rows may be longer than the header */
    unsigned char separator;
    bool is_new_header; /* this is the first row under it */
    LIST(const char *) header, cells;
} Sheet;

typedef bool SheetRowHandler(void *reader, const Sheet *sheet, Error *error);

/* `*line` is that of the header, and after a failure that of the row at fault. Blank rows are skipped. */
bool sheet_read_rows(Sheet sheet, const Lines *lines, size_t *line, SheetRowHandler *handler, void *reader,
                     Error *error);

/* In any letter case, and with any marks between the words. SIZE_MAX if there is none. */
size_t sheet_column(const Sheet *sheet, const char *name);
/* "" if the row is too short. */
const char *sheet_cell(const Sheet *sheet, size_t column);
/* NaN unless the whole cell is one. A decimal comma is taken only where commas do not separate the cells. */
double sheet_number(const Sheet *sheet, const char *cell);
