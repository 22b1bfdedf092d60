#include "sim/input/dates.h"

#include <ctype.h>
#include <string.h>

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

DateOrder dates_guess_order(const Lines *lines) {
    long numbers[2];
    LIST_EACH (line, *lines)
        for (const char *at = *line; *at; at++)
            if ((at == *line || strchr(",;|\t\" ", at[-1])) && starts_with_short_date(at, numbers) &&
                (numbers[0] > MONTHS) != (numbers[1] > MONTHS))
                return numbers[0] > MONTHS ? DATES_DAY_FIRST : DATES_MONTH_FIRST;
    return DATES_UNKNOWN;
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

double dates_heading_unit_s(const char *heading) {
    static const struct {
        const char *words;
        double unit_s;
    } units[] = {{.words = " d day days ", .unit_s = 86400},
                 {.words = " h hr hour hours ", .unit_s = 3600},
                 {.words = " min minute minutes ", .unit_s = 60},
                 {.words = " s sec second seconds unix epoch ", .unit_s = 1},
                 {.words = " ms ", .unit_s = 1e-3}};
    size_t end = strlen(heading);
    end -= end && strchr(")]", heading[end - 1]);
    size_t start = end;
    while (start && !strchr(" _-([", heading[start - 1]))
        start--;
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (strcasestr(units[i].words, label_format(" %.*s ", (int)(end - start), heading + start).text))
            return units[i].unit_s;
    return 0;
}
