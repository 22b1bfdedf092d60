/* Which column of a request trace holds what, and which published format the headings are those of. */
#pragma once

#include "sim/input/sheet.h"

typedef enum {
    COLUMN_TIME,
    COLUMN_INPUT,
    COLUMN_OUTPUT,
    COLUMN_BLOCKS,
    COLUMN_BLOCK_SIZE,
    COLUMN_DAY, /* the date, if it stands apart from the time of day */
    TRACE_COLUMNS
} TraceColumn;

/* What a format's own documents fix, and its files do not say. */
typedef struct {
    const char *headings[4]; /* by which it is known; the first is that of the time */
    double unit_s;           /* 0 if it fixes none */
    uint32_t block_tokens;
    bool is_imitated; /* other tools write its headings with other units, so the values must look like its own too */
} TraceFormat;

typedef struct {
    size_t at[TRACE_COLUMNS]; /* SIZE_MAX for one that the trace lacks */
    const TraceFormat *format;
} TraceColumns;

bool trace_columns_is_header(const char *line);
/* Fails unless there are a time and two lengths. */
bool trace_columns_find(const Sheet *sheet, TraceColumns *columns, Error *error);
