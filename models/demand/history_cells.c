#include "models/demand/history_cells.h"

#include "models/demand/text_pool.h"
#include "sim/input/units.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"
#define DAY_S 86400.0
/* A bare number from here on is a Unix time (1985), and from the next on one in milliseconds. */
#define FIRST_UNIX_S 5e8
#define FIRST_UNIX_MS 5e11
/* A spreadsheet counts days from the end of 1899. These are 1970, 2000 and 2100. */
enum { SERIAL_1970 = 25569, FIRST_SERIAL = 36526, LAST_SERIAL = 73051 };
enum { SLURM_K = 1024 };

static bool is_one_of(const char *cell, const char *const *words) {
    while (*words && strcasecmp(cell, *words) != 0)
        words++;
    return *words != NULL;
}

bool cell_is_blank(const char *cell) {
    static const char *const blanks[] = {
        "",     "Unknown", "None", "Partition_Limit", "INVALID", "N/A", "#N/A", "NA", "NaN", "NaT",
        "null", "-",       "-1",   "\u2013",          "\u2014",  NULL};
    return !isdigit((unsigned char)*cell) && is_one_of(cell, blanks);
}

static bool is_digits(const char *cell) {
    return *cell && !cell[strspn(cell, DIGITS)];
}

/* As `sheet_number`, but quick for whole numbers. */
static double number_in(const Sheet *sheet, const char *cell) {
    if (!is_digits(cell))
        return sheet_number(sheet, cell);
    double number = 0;
    for (; *cell; cell++)
        number = 10 * number + (*cell - '0');
    return number;
}

const char *cell_doubtful_mark(const char *cell) {
    const size_t digits = strspn(cell, DIGITS);
    const char *mark = cell + digits;
    const bool is_doubtful = digits >= 1 && digits <= 3 && *cell != '0' && (*mark == '.' || *mark == ',') &&
                             strlen(mark) == strlen(".000") && is_digits(mark + 1);
    return is_doubtful ? mark : NULL;
}

/* Spreadsheets that part cells with semicolons write 7200 as 7.200, and others as 7,200. */
static bool check_mark(const Sheet *sheet, const char *cell, Error *error) {
    const char thousands = sheet->separator == ';' ? '.' : ',';
    const char *mark = strchr(cell, thousands);
    return !mark || mark != cell_doubtful_mark(cell) ||
           error_set(
               error,
               "the %s in \"%s\" could mark decimals or thousands\nsave the numbers with nothing between thousands",
               thousands == '.' ? "point" : "comma", cell);
}

static bool parse_date(const MomentReader *reader, const char *text, double *time_s, Error *error) {
    struct tm moment;
    if (!dates_parse(text, reader->order, &moment, error))
        return false;
    const double offset_s = (double)moment.tm_gmtoff;
    *time_s = (double)timegm(&moment) - offset_s;
    return true;
}

/* Takes the two digits after a colon out of the text, and returns them; 0 if they are not there. */
static int take_sixtieths(char *colon) {
    if (colon[0] != ':' || colon[1] < '0' || colon[1] > '5' || !isdigit((unsigned char)colon[2]))
        return 0;
    const int value = 10 * (colon[1] - '0') + colon[2] - '0';
    colon[1] = colon[2] = '0';
    return value;
}

static bool read_date(MomentReader *reader, const char *cell, double *time_s, Error *error) {
    const size_t length = strlen(cell), colon = strcspn(cell, ":");
    if (length >= LONGEST_DATE_BYTES || colon + strlen(":00") > length)
        return parse_date(reader, cell, time_s, error);
    char hour[LONGEST_DATE_BYTES];
    memcpy(hour, cell, length + 1);
    const int past_hour_s = 60 * take_sixtieths(hour + colon) + take_sixtieths(hour + colon + strlen(":00"));
    const size_t slot = text_pool_hash(hour) % KNOWN_HOURS;
    if (text_equal(reader->hours[slot].text, hour)) {
        *time_s = reader->hours[slot].time_s + past_hour_s;
        return true;
    }
    if (!parse_date(reader, cell, time_s, error))
        return false;
    memcpy(reader->hours[slot].text, hour, length + 1);
    reader->hours[slot].time_s = *time_s - past_hour_s;
    return true;
}

/* Whether it has the two marks of a date, or a month's name and a year. */
static bool looks_like_date(const char *cell) {
    const char *mark = cell + strspn(cell, DIGITS);
    if (mark == cell)
        return isalpha((unsigned char)*cell);
    if (*mark && strchr("-/.", *mark) && mark[1 + strspn(mark + 1, DIGITS)] == *mark)
        return true;
    return (*mark == ' ' || *mark == '-') && isalpha((unsigned char)mark[1]) && strpbrk(mark, DIGITS);
}

bool cell_moment(MomentReader *reader, const Sheet *sheet, const char *cell, double unit_s, double *time_s,
                 Error *error) {
    *time_s = NAN;
    if (cell_is_blank(cell))
        return true;
    if (!check_mark(sheet, cell, error))
        return false;
    const bool has_date = looks_like_date(cell);
    const double number = has_date && strpbrk(cell, "-/:") ? NAN : number_in(sheet, cell);
    const bool is_serial = unit_s == 0 && number >= FIRST_SERIAL && number < LAST_SERIAL;
    reader->saw_seconds |= !is_serial;
    reader->saw_day_fractions |= is_serial && number != floor(number);
    bool is_date = true;
    if (has_date && isnan(number)) {
        if (!read_date(reader, cell, time_s, error))
            return false;
    } else if (isnan(number)) {
        is_date = false;
        if (!cell_duration(sheet, cell, 1, false, time_s, error))
            return false;
    } else if (reader->is_sacct && is_serial) {
        *time_s = round((number - SERIAL_1970) * DAY_S);
    } else {
        *time_s = unit_s > 0 ? number * unit_s : number >= FIRST_UNIX_MS ? number / 1000 : number;
        is_date = *time_s >= FIRST_UNIX_S;
    }
    if (!(fabs(*time_s) < 3 * LONGEST_TIME_S))
        return error_set(error, "\"%s\" is too far off to be a time\ncheck it, and its unit", text_tidy(cell).text);
    *(is_date ? &reader->saw_dates : &reader->saw_offsets) = true;
    return !(reader->saw_dates && reader->saw_offsets) ||
           error_set(error,
                     "\"%s\" is %s, unlike the times before it\nwrite all as dates, or all as times from the start",
                     text_tidy(cell).text, is_date ? "a date" : "not a date");
}

bool cell_check_moments(const MomentReader *reader, Error *error) {
    return reader->is_sacct || reader->saw_seconds || !reader->saw_day_fractions ||
           error_set(error, "its times could be seconds, or a spreadsheet's numbers for dates\nformat them as dates, "
                            "or add the unit to their headings, as in \"submit (s)\"");
}

/* [D-]HH:MM:SS and its shorter forms; NaN for any other text. sacct leaves out hours, where sbatch leaves out seconds.
 */
static double clock_length_s(const char *cell, bool is_sacct, bool *is_ambiguous) {
    const size_t day_digits = strspn(cell, DIGITS);
    const bool has_days = day_digits && cell[day_digits] == '-';
    const char *at = has_days ? cell + day_digits : cell - 1;
    double parts[3] = {0};
    size_t count = 0;
    do {
        if (!isdigit((unsigned char)*++at))
            return NAN;
        for (; isdigit((unsigned char)*at); at++)
            parts[count] = 10 * parts[count] + (*at - '0');
    } while (++count < COUNT_OF(parts) && *at == ':');
    char *rest = NULL;
    parts[count - 1] += *at == '.' ? strtod(at, &rest) : 0;
    at = rest ? rest : at;
    if (count == COUNT_OF(parts) && (text_equal(at, " AM") || text_equal(at, " PM")))
        parts[0] = fmod(parts[0], 12) + (at[1] == 'P' ? 12 : 0); /* a spreadsheet took it for a time of day */
    else if (*at || (count == 1 && !has_days))
        return NAN;
    *is_ambiguous = count == 2 && !has_days && !is_sacct;
    const double length_s =
        count == 2 && is_sacct ? 60 * parts[0] + parts[1] : 3600 * parts[0] + 60 * parts[1] + parts[2];
    return length_s + (has_days ? strtod(cell, NULL) * DAY_S : 0);
}

bool cell_duration(const Sheet *sheet, const char *cell, double unit_s, bool is_sacct, double *length_s, Error *error) {
    static const char *const endless[] = {"UNLIMITED", "INFINITE", "inf", NULL};
    *length_s = cell_is_blank(cell) ? NAN : INFINITY;
    if (isnan(*length_s) || (!isdigit((unsigned char)*cell) && is_one_of(cell, endless)))
        return true;
    if (!check_mark(sheet, cell, error))
        return false;
    bool is_ambiguous = false;
    *length_s = clock_length_s(cell, is_sacct, &is_ambiguous);
    if (is_ambiguous)
        return error_set(
            error, "\"%.40s\" could be hours and minutes, or minutes and seconds\nwrite it as 02:30:00, or as 2.5 h",
            cell);
    if (isnan(*length_s))
        *length_s = number_in(sheet, cell) * (unit_s > 0 ? unit_s : 1);
    if (isnan(*length_s) && !units_parse(text_tidy(cell).text, UNIT_TIME, length_s, error))
        return false;
    return (*length_s >= 0 && *length_s <= LONGEST_TIME_S) ||
           error_set(error, "\"%s\" is not a length of time from 0 s to 100 years\ncheck it, and its unit",
                     text_tidy(cell).text);
}

/* A number that may end in K. `*end` is what follows it. */
static double slurm_number(const char *text, const char **end) {
    char *rest;
    const size_t digits = strspn(text, DIGITS);
    const double number = text[digits] == '.' ? strtod(text, &rest) : (double)strtoull(text, &rest, 10);
    *end = rest + (*rest == 'K');
    return !digits ? NAN : *rest == 'K' ? round(number * SLURM_K) : number;
}

bool cell_count(const Sheet *sheet, const char *cell, double *count, Error *error) {
    if (!check_mark(sheet, cell, error))
        return false;
    const char *end = "";
    *count = cell_is_blank(cell) ? 0 : text_ends_with(cell, "K") ? slurm_number(cell, &end) : number_in(sheet, cell);
    return (*count >= 0 && !*end) ||
           error_set(error, "\"%s\" is not a count\nwrite a plain number, such as 8", text_tidy(cell).text);
}

bool cell_tres(const char *cell, Resources *resources, Error *error) {
    double typed_gpus = 0, gpus = 0;
    *resources = (Resources){0};
    for (const char *at = cell; *at; at += strspn(at, ",; ")) {
        const size_t length = strcspn(at, ",;"), name = strcspn(at, "=,;");
        double *sum = text_starts_with(at, "gres/gpu=")   ? &gpus
                      : text_starts_with(at, "gres/gpu:") ? &typed_gpus
                      : text_starts_with(at, "cpu=")      ? &resources->cpus
                      : text_starts_with(at, "node=")     ? &resources->nodes
                                                          : NULL;
        const char *end = at + length;
        const double count = name == length ? NAN : sum ? slurm_number(at + name + 1, &end) : 0;
        if (isnan(count) || end != at + length || end[-1] == '+')
            return error_set(error,
                             "\"%s\" is not a whole list of resources, such as cpu=8,gres/gpu=1\n"
                             "check the order of the columns, and run sacct with -P",
                             text_tidy(cell).text);
        if (sum)
            *sum += count;
        at += length;
    }
    resources->gpus = gpus > 0 ? gpus : typed_gpus;
    return true;
}

double cell_gres_gpus(const char *cell) {
    double gpus = 0;
    for (const char *at = cell; (at = strstr(at, "gpu"));) {
        const size_t length = strcspn(at, ",(");
        const char *last = NULL, *end = NULL;
        for (size_t i = 0; i < length; i++)
            last = at[i] == ':' ? at + i : last;
        const double count = last ? slurm_number(last + 1, &end) : NAN;
        if (length == strlen("gpu") || at[strlen("gpu")] == ':')
            gpus += !isnan(count) && end == at + length ? count : 1;
        at += length;
    }
    return gpus;
}
