/* The times of a trace's requests: dates, or plain numbers with a unit that is never guessed.
 *
 * Checked: in tests/models/workload/traces/request_trace_test.c. */
#pragma once

#include "models/workload/traces/trace_columns.h"
#include "sim/input/dates.h"

/* Start from one that is zero but for `path` and `order`. */
typedef struct {
    const char *path;
    DateOrder order;
    bool has_searched; /* the whole file, for the order of day and month */
    bool has_begun, is_dated, has_fractions;
    Label heading;           /* of the first request's time */
    double earliest, latest; /* as `trace_times_read` gives them */
    time_t zero;             /* dates count from the first, which keeps their fractions exact */
    Label last_date;         /* without its fraction: a busy trace has many requests in each second */
    time_t last_second;
} TraceTimes;

/* Gives seconds for a date, and a plain number as it is. */
bool trace_times_read(TraceTimes *times, const Sheet *sheet, const TraceColumns *columns, double *at, Error *error);
/* After the last request: the seconds that 1 stands for. `*unit_s` comes in as the user's own unit, or 0. `format` is
 * NULL if the rest of the file shows that it only borrows a format's headings. */
bool trace_times_find_unit(const TraceTimes *times, const TraceFormat *format, double *unit_s, Error *error);
