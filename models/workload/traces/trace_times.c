#include "models/workload/traces/trace_times.h"

#include "sim/input/units.h"

#include <float.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#define DIGITS "0123456789"
/* Unix time has had ten digits since 2001. */
#define UNIX_TIMES_FROM_S 1e9
#define UNIX_TIMES_UNTIL_S 1e10

/* The lines at the top may all be of days up to the 12th. A pipe cannot be read again. */
static DateOrder search_for_order(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return DATES_UNKNOWN;
    DateOrder order = DATES_UNKNOWN;
    TextStream *stream = text_stream_open(path);
    for (TextPiece piece; order == DATES_UNKNOWN && text_stream_next(stream, &piece);)
        order = dates_order_in(piece.text);
    text_stream_close(stream, &(Error){0});
    return order;
}

static bool parse_date(TraceTimes *times, const char *typed, time_t *second, Error *error) {
    struct tm moment;
    if (times->order == DATES_UNKNOWN && !times->has_searched && !dates_parse(typed, times->order, &moment, error)) {
        times->order = search_for_order(times->path);
        times->has_searched = true;
    }
    if (!dates_parse(typed, times->order, &moment, error))
        return false;
    const long offset_s = moment.tm_gmtoff;
    *second = timegm(&moment) - offset_s;
    return true;
}

/* The mark and the digits that follow the seconds of a time of day. Without them, it is empty and at the end. */
typedef struct {
    size_t start, end;
    double seconds;
} Fraction;

static Fraction fraction_of(const char *typed) {
    const char *clock = typed + strcspn(typed, ":"), *mark = clock + strcspn(clock, ".,");
    const size_t digits = *mark ? strspn(mark + 1, DIGITS) : 0, start = (size_t)(mark - typed);
    double whole = 0, scale = 1;
    for (size_t digit = 1; digit <= digits && digit <= DBL_DIG; digit++) {
        whole = 10 * whole + (mark[digit] - '0');
        scale *= 10;
    }
    return (Fraction){.start = start, .end = start + (*mark != '\0') + digits, .seconds = whole / scale};
}

static bool is_in_last_second(const TraceTimes *times, const char *typed, Fraction fraction) {
    const char *last = times->last_date.text;
    return times->has_begun && strncmp(typed, last, fraction.start) == 0 &&
           text_equal(typed + fraction.end, last + fraction.start);
}

static bool read_date(TraceTimes *times, const char *typed, double *at_s, Error *error) {
    const Fraction fraction = fraction_of(typed);
    if (!is_in_last_second(times, typed, fraction)) {
        if (!parse_date(times, typed, &times->last_second, error))
            return false;
        times->last_date = label_format("%.*s%s", (int)fraction.start, typed, typed + fraction.end);
    }
    times->zero = times->has_begun ? times->zero : times->last_second;
    *at_s = (double)(times->last_second - times->zero) + fraction.seconds;
    return true;
}

static bool read_dated(TraceTimes *times, const Sheet *sheet, const TraceColumns *columns, double *at_s, Error *error) {
    const char *typed = sheet_cell(sheet, columns->at[COLUMN_TIME]), *day = sheet_cell(sheet, columns->at[COLUMN_DAY]);
    return *day ? read_date(times, label_format("%s %s", day, typed).text, at_s, error)
                : read_date(times, typed, at_s, error);
}

static bool is_like_a_date(const char *typed) {
    return strpbrk(typed, DIGITS) && strpbrk(typed + 1, "-/:. ");
}

bool trace_times_read(TraceTimes *times, const Sheet *sheet, const TraceColumns *columns, double *at, Error *error) {
    const char *typed = sheet_cell(sheet, columns->at[COLUMN_TIME]);
    const char *heading = sheet->header.items[columns->at[COLUMN_TIME]];
    if (!*typed)
        return error_set(error, "\"%.60s\" is empty\ngive every request its time, or remove this one", heading);
    *at = strchr(typed, ':') ? NAN : sheet_number(sheet, typed);
    if (isnan(*at) && !is_like_a_date(typed))
        return error_set(error, "\"%.40s\" is neither a plain number nor a date\nwrite one, or remove the row", typed);
    if (!times->has_begun) {
        times->is_dated = isnan(*at);
        times->heading = label_format("%s", heading);
    }
    if (times->is_dated != (isnan(*at) != 0))
        return error_set(error, "\"%.40s\" is not a %s, as the first time is\nwrite every time in the same way", typed,
                         times->is_dated ? "date" : "plain number");
    if (!times->is_dated && sheet->is_new_header &&
        dates_heading_unit_s(heading) != dates_heading_unit_s(times->heading.text))
        return error_set(error, "\"%.40s\" is not in the unit of \"%.40s\"\nwrite every time in the same way", heading,
                         times->heading.text);
    if (times->is_dated && !read_dated(times, sheet, columns, at, error))
        return false;
    times->has_fractions = times->has_fractions || *at != floor(*at);
    times->earliest = times->has_begun ? fmin(times->earliest, *at) : *at;
    times->latest = times->has_begun ? fmax(times->latest, *at) : *at;
    times->has_begun = true;
    return true;
}

/* Whole numbers that count from the start, or that are a Unix time in the format's unit. */
static bool looks_like_own(const TraceTimes *times, const TraceFormat *format) {
    const double earliest_s = times->earliest * format->unit_s;
    return !times->has_fractions && (times->earliest < UNIX_TIMES_FROM_S ||
                                     (earliest_s >= UNIX_TIMES_FROM_S && earliest_s < UNIX_TIMES_UNTIL_S));
}

static bool lacks_unit(const TraceTimes *times, Error *error) {
    const double span = times->latest - times->earliest;
    return error_set(error,
                     "\"%.60s\" has plain numbers, and no unit: the trace would last %s if they are seconds, %s if "
                     "milliseconds, %s if microseconds, or %s if nanoseconds\nset \"time_unit\" to \"1 s\", \"1 ms\", "
                     "\"1 us\" or \"1 ns\"; or end the heading in _s, _ms, _us or _ns",
                     times->heading.text, dates_describe_span(span).text, dates_describe_span(span * 1e-3).text,
                     dates_describe_span(span * 1e-6).text, dates_describe_span(span * 1e-9).text);
}

bool trace_times_find_unit(const TraceTimes *times, const TraceFormat *format, double *unit_s, Error *error) {
    if (times->is_dated)
        *unit_s = 1;
    if (*unit_s == 0)
        *unit_s = dates_heading_unit_s(times->heading.text);
    if (*unit_s == 0 && format && (!format->is_imitated || looks_like_own(times, format)))
        *unit_s = format->unit_s;
    if (*unit_s == 0 && times->latest == times->earliest) /* all come at once, in any unit */
        *unit_s = 1;
    if (*unit_s == 0)
        return lacks_unit(times, error);
    return (times->latest - times->earliest) * *unit_s <= LONGEST_TIME_S / 2 ||
           error_set(error, "the last request is more than 50 years after the first\ncheck the times, and their unit");
}
