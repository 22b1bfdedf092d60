#include "sim/input/dates.h"

#include "sim/input/units.h"

#include <ctype.h>
#include <string.h>

#define YEAR_S (365.25 * 86400)

enum { MONTHS = 12 };

/* The first two numbers of a text such as 03/04/2027 or 3.4.27. */
static bool starts_with_short_date(const char *text, long numbers[2]) {
    char mark = 0;
    for (int i = 0; i < 2; i++) {
        const size_t digits = strspn(text, "0123456789");
        if (digits < 1 || digits > 2 || !text[digits] || !strchr("/.-", text[digits]) || (mark && text[digits] != mark))
            return false;
        numbers[i] = strtol(text, NULL, 10);
        mark = text[digits];
        text += digits + 1;
    }
    const size_t year = strspn(text, "0123456789");
    return (year == 2 || year == 4) && text[year] != mark;
}

DateOrder dates_order_in(const char *line) {
    long numbers[2];
    for (const char *at = line; *at; at++)
        if ((at == line || strchr(",;|\t\" ", at[-1])) && starts_with_short_date(at, numbers) &&
            (numbers[0] > MONTHS) != (numbers[1] > MONTHS))
            return numbers[0] > MONTHS ? DATES_DAY_FIRST : DATES_MONTH_FIRST;
    return DATES_UNKNOWN;
}

DateOrder dates_guess_order(const Lines *lines) {
    DateOrder order = DATES_UNKNOWN;
    for (size_t line = 0; line < lines->count && order == DATES_UNKNOWN; line++)
        order = dates_order_in(lines->items[line]);
    return order;
}

static const char *parse_first(const char *text, const char *const *formats, struct tm *moment) {
    for (; *formats; formats++) {
        struct tm tried = *moment;
        const char *rest = strptime(text, *formats, &tried);
        if (rest && !isdigit((unsigned char)*rest)) {
            *moment = tried;
            return rest;
        }
    }
    return NULL;
}

static const char *parse_time(const char *text, struct tm *moment) {
    static const char *const times[] = {"%I:%M:%S %p", "%I:%M %p", "%H:%M:%S", "%H:%M", NULL};
    static const char *const zones[] = {" UTC", " GMT", " %z", NULL};
    text += strspn(text, "Tt, ");
    if (text_starts_with(text, "24:00")) {
        moment->tm_hour = 24;
        return text + strspn(text, "024:");
    }
    const char *rest = *text ? parse_first(text, times, moment) : text;
    if (rest && (*rest == '.' || *rest == ','))
        rest += 1 + strspn(rest + 1, "0123456789");
    const char *zoned = rest ? parse_first(rest, zones, moment) : NULL;
    return zoned ? zoned : rest;
}

bool dates_parse(const char *text, DateOrder order, struct tm *moment, Error *error) {
    static const char *const plain[] = {"%Y-%m-%d", "%Y/%m/%d",  "%Y.%m.%d", "%d %b %Y",     "%d-%b-%y",
                                        "%d-%b-%Y", "%b %d, %Y", "%b %d %Y", "%a, %d %b %Y", NULL};
    static const char *const day_first[] = {"%d/%m/%y", "%d/%m/%Y", "%d.%m.%y", "%d.%m.%Y",
                                            "%d-%m-%y", "%d-%m-%Y", NULL};
    static const char *const month_first[] = {"%m/%d/%y", "%m/%d/%Y", "%m.%d.%y", "%m.%d.%Y",
                                              "%m-%d-%y", "%m-%d-%Y", NULL};
    long numbers[2];
    text += text_space_length(text);
    if (!*text)
        return error_set(error, "the time is missing\nfill it in, or remove the row");
    const bool is_short = starts_with_short_date(text, numbers);
    if (is_short && order == DATES_UNKNOWN && text[strspn(text, "0123456789")] == '.')
        order = DATES_DAY_FIRST; /* nobody writes the month first with points */
    if (is_short && order == DATES_UNKNOWN && numbers[0] != numbers[1])
        return error_set(
            error, "\"%.40s\" is ambiguous: the day or the month could come first\nwrite dates as 2027-03-04", text);
    *moment = (struct tm){0};
    const char *const *short_forms = order == DATES_DAY_FIRST ? day_first : month_first;
    const char *rest = parse_first(text, is_short ? short_forms : plain, moment);
    struct tm day = *moment;
    timegm(&day); /* which carries 30 February into March */
    rest = rest && day.tm_mday == moment->tm_mday ? parse_time(rest, moment) : NULL;
    return (rest && !rest[text_space_length(rest)]) ||
           error_set(error, "\"%.40s\" is not a date\nwrite it as 2027-03-04 15:00", text);
}

Label dates_format(time_t moment) {
    Label label;
    strftime(label.text, sizeof label.text, "%F", gmtime_r(&moment, &(struct tm){0}));
    return label;
}

Label dates_describe_span(double span_s) {
    if (span_s > LONGEST_TIME_S)
        return label_format("over 100 years");
    return span_s > 2 * YEAR_S ? label_format("%.0f years", span_s / YEAR_S) : units_format(span_s, UNIT_TIME);
}

/* Words are parted by marks, or by a capital as in "arrivalMs". */
static bool starts_word(const char *at) {
    return strchr(" _-([/.", at[-1]) || (islower((unsigned char)at[-1]) && isupper((unsigned char)*at));
}

/* `*word` is where the heading's last word starts. */
static double find_unit_s(const char *heading, size_t *word) {
    static const struct {
        const char *words;
        double unit_s;
    } units[] = {{.words = " d day days ", .unit_s = 86400},
                 {.words = " h hr hrs hour hours ", .unit_s = 3600},
                 {.words = " min mins minute minutes ", .unit_s = 60},
                 {.words = " s sec secs second seconds unix epoch ", .unit_s = 1},
                 {.words = " ms msec msecs millis millisecond milliseconds ", .unit_s = 1e-3},
                 {.words = " us \u00b5s \u03bcs usec usecs micros microsecond microseconds ", .unit_s = 1e-6},
                 {.words = " ns nsec nsecs nano nanos nanosecond nanoseconds ", .unit_s = 1e-9}};
    size_t end = strlen(heading);
    end -= end && strchr(")]", heading[end - 1]);
    size_t start = end;
    while (start && !starts_word(heading + start))
        start--;
    *word = start;
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (strcasestr(units[i].words, label_format(" %.*s ", (int)(end - start), heading + start).text))
            return units[i].unit_s;
    return 0;
}

double dates_heading_unit_s(const char *heading) {
    return find_unit_s(heading, &(size_t){0});
}

size_t dates_heading_stem_length(const char *heading) {
    size_t word;
    return find_unit_s(heading, &word) > 0 ? word : strlen(heading);
}
