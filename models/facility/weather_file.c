/* Weather files: EPW as EnergyPlus defines it, or a table with a column of hours or times and one of the dry bulb. */
#include "models/facility/weather.h"
#include "sim/input/dates.h"
#include "sim/input/sheet.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#define EPW_LAST_HEADER "DATA PERIODS"
#define EPW_MISSING_C 99.9

enum { EPW_MONTH = 1, EPW_DAY, EPW_HOUR, EPW_DRY_BULB = 6, FIRST_OF_MARCH_HOUR = 59 * 24, MOST_TITLES = 50 };

typedef struct {
    Weather *weather;
    bool is_epw;
    size_t air, hour, month, day, date; /* columns; SIZE_MAX for none */
    char unit;                          /* C, F or K */
    DateOrder order;
    double first_hour, last_hour; /* of the year, where the file has dates */
} Reader;

static bool is_epw_header(const char *line) {
    return strncasecmp(line + (*line == '"'), EPW_LAST_HEADER, strlen(EPW_LAST_HEADER)) == 0;
}

static bool names_air(const char *word) {
    return strstr(word, "drybulb") || (strstr(word, "temp") && !strstr(word, "dew") && !strstr(word, "wet"));
}

/* A title may speak of temperatures too, but fills only one cell. */
static bool is_table_header(const char *line) {
    const Label words = text_letters(line);
    const char *second = strpbrk(line, ",;\t|");
    return (strstr(words.text, "drybulb") || strstr(words.text, "temp")) && second && text_letters(second).text[0] &&
           (strstr(words.text, "hour") || strstr(words.text, "time") || strstr(words.text, "date"));
}

static char unit_in(const char *word) {
    static const char *const names[] = {"celsius", "fahrenheit", "kelvin"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strstr(word, names[i]) || word[strlen(word) - 1] == names[i][0])
            return (char)toupper(names[i][0]);
    return 0;
}

static bool find_air(Reader *reader, const Sheet *sheet, Error *error) {
    size_t rivals = 0;
    for (size_t column = 0, best = 0; column < sheet->header.count; column++) {
        const Label word = text_letters(sheet->header.items[column]);
        const size_t rank = (size_t)names_air(word.text) + (strstr(word.text, "drybulb") != NULL);
        rivals = rank > best ? 1 : rivals + (rank && rank == best);
        reader->air = rank > best ? column : reader->air;
        best = rank > best ? rank : best;
    }
    if (rivals != 1)
        return error_set(error, "%s column could be the dry bulb\nhead that one alone \"drybulb_C\"",
                         rivals ? "more than one" : "no");
    reader->unit = unit_in(text_letters(sheet->header.items[reader->air]).text);
    return reader->unit || error_set(error,
                                     "the column \"%.60s\" has no unit, so it could be Celsius or Fahrenheit\nhead it "
                                     "\"drybulb_C\" or \"drybulb_F\"",
                                     sheet->header.items[reader->air]);
}

/* Where the reader keeps the position of a column with this heading; NULL unless the column tells the time. */
static size_t *time_column_for(Reader *reader, const char *heading) {
    if (names_air(heading))
        return NULL;
    if (strstr(heading, "date"))
        return &reader->date;
    if (strstr(heading, "hour") || strstr(heading, "time"))
        return &reader->hour;
    if (text_equal(heading, "month"))
        return &reader->month;
    return text_equal(heading, "day") ? &reader->day : NULL;
}

static bool find_columns(Reader *reader, const Sheet *sheet, Error *error) {
    reader->hour = reader->month = reader->day = reader->date = SIZE_MAX;
    for (size_t column = sheet->header.count; column-- > 0;) {
        const Label word = text_letters(sheet->header.items[column]);
        size_t *role = time_column_for(reader, word.text);
        if (role)
            *role = column;
    }
    return find_air(reader, sheet, error) &&
           (reader->hour != SIZE_MAX || reader->date != SIZE_MAX ||
            error_set(error, "no column gives the time\nadd one headed \"hour\", counted from 0, or \"time\""));
}

/* Counted as in a leap year, because a typical year is made of months from different years. */
static double hour_in_year(double month, double day, double hour) {
    static const int days_before[] = {0, 31, 60, 91, 121, 152, 182, 213, 244, 274, 305, 335};
    return month >= 1 && month <= 12 && day >= 1 && day <= 31 && fabs(hour) <= 24 * 366
               ? 24 * (days_before[(int)month - 1] + day - 1) + hour
               : NAN;
}

static bool read_hour(Reader *reader, const Sheet *sheet, double *hour, bool *dated, Error *error) {
    const char *typed = sheet_cell(sheet, reader->hour), *date = sheet_cell(sheet, reader->date);
    const double number = sheet_number(sheet, typed);
    if (!*date && number > HOURS_IN_YEAR && number != floor(number))
        return error_set(error, "\"%.40s\" is not a whole hour\nin a spreadsheet, format dates as dates", typed);
    *dated = *date || isnan(number) || (reader->month != SIZE_MAX && reader->day != SIZE_MAX);
    if (*date || isnan(number)) {
        struct tm moment;
        if (!dates_parse(label_format("%s %s", date, isnan(number) ? typed : "").text, reader->order, &moment, error))
            return false;
        *hour = hour_in_year(moment.tm_mon + 1, moment.tm_mday,
                             isnan(number) ? moment.tm_hour + moment.tm_min / 60.0 : number);
    } else {
        *hour = !*dated ? number
                        : hour_in_year(sheet_number(sheet, sheet_cell(sheet, reader->month)),
                                       sheet_number(sheet, sheet_cell(sheet, reader->day)), number - reader->is_epw);
    }
    return !isnan(*hour) || error_set(error, "this row has no valid month, day and hour\nwrite them as numbers");
}

static bool check_sequence(Reader *reader, const Sheet *sheet, Error *error) {
    double hour = 0;
    bool dated = false;
    if (!read_hour(reader, sheet, &hour, &dated, error))
        return false;
    const double year = 24 * 366;
    const double jump = hour - reader->last_hour;
    const double step = dated && jump < -year / 2 ? jump + year : jump;
    const bool is_first = !reader->weather->hours_c.count;
    const bool skips_leap_day = dated && fabs(step - 25) < 1e-6 && fabs(hour - FIRST_OF_MARCH_HOUR - 24.5) < 1.5;
    reader->first_hour = is_first && dated ? floor(hour) : reader->first_hour;
    reader->last_hour = hour;
    if (is_first || fabs(step - 1) < 1e-6 || skips_leap_day)
        return true;
    return step > 1 ? error_set(error, "there is a gap of %g h before this row\nfill in every hour", step - 1)
                    : error_set(error,
                                "this row is %g h after the one before\ngive one row for each hour, in order and "
                                "without clock changes",
                                step);
}

static double in_celsius(const Reader *reader, double value) {
    if (reader->unit == 'F')
        return (value - 32) / 1.8;
    return reader->unit == 'K' ? value - 273.15 : value;
}

static bool take_row(void *context, const Sheet *sheet, Error *error) {
    Reader *reader = context;
    if ((sheet->is_new_header && !reader->is_epw && !find_columns(reader, sheet, error)) ||
        !check_sequence(reader, sheet, error))
        return false;
    const char *typed = sheet_cell(sheet, reader->air);
    const double value = sheet_number(sheet, typed);
    const double air_c = in_celsius(reader, value);
    if (isnan(value) || (reader->is_epw && value >= EPW_MISSING_C))
        return error_set(error, "there is a gap: the dry bulb is \"%.40s\"\nwrite a plain number for every hour",
                         typed);
    if (air_c < COLDEST_AIR_C || air_c > HOTTEST_AIR_C)
        return error_set(error,
                         "a dry bulb of %.40s %c is outside %g to %g C\ncheck the unit, and fill in missing values",
                         typed, reader->unit, COLDEST_AIR_C, HOTTEST_AIR_C);
    LIST_PUSH(reader->weather->hours_c, air_c);
    return reader->weather->hours_c.count <= MOST_WEATHER_HOURS ||
           error_set(error, "the file is too long\ngive at most 30 years");
}

static void turn_to_january(Weather *weather, double first_hour) {
    const size_t count = weather->hours_c.count;
    const bool lacks_leap_day = count < HOURS_IN_YEAR + 24 && first_hour >= FIRST_OF_MARCH_HOUR + 24;
    const size_t shift = (size_t)fmax(0, first_hour - 24 * lacks_leap_day);
    double *before_c = memory_copy(weather->hours_c.items, count, sizeof(double));
    for (size_t hour = 0; hour < count; hour++)
        weather->hours_c.items[(hour + shift) % count] = before_c[hour];
    free(before_c);
}

bool weather_read_file(const char *path, Weather *weather, Error *error) {
    Arena arena = {0};
    Lines lines = {0};
    Error cause;
    bool good = sheet_read_lines(path, &arena, &lines, error);
    size_t line = sheet_find_header(&lines, is_epw_header);
    Reader reader = {.weather = weather,
                     .is_epw = true,
                     .air = EPW_DRY_BULB,
                     .hour = EPW_HOUR,
                     .month = EPW_MONTH,
                     .day = EPW_DAY,
                     .date = SIZE_MAX,
                     .unit = 'C'};
    if (line == lines.count) {
        line = sheet_find_header(&lines, is_table_header);
        for (size_t later = line + 1;
             later < lines.count && later <= line + MOST_TITLES && !isdigit((unsigned char)*lines.items[later]);
             later++)
            line = is_table_header(lines.items[later]) ? later : line; /* what came before was a title */
        reader = (Reader){.weather = weather, .order = dates_guess_order(&lines)};
    }
    good = good && (line < lines.count || error_set(error,
                                                    "%s is not EPW, and has no header that names the time and the dry "
                                                    "bulb\nstart it with the line \"hour,drybulb_C\"",
                                                    path));
    if (good &&
        !sheet_read_rows((Sheet){.arena = &arena, .ragged = reader.is_epw}, &lines, &line, take_row, &reader, &cause))
        good = error_set(error, "%s:%zu: %s", path, line + 1, cause.text);
    good = good && (weather->hours_c.count || error_set(error, "%s has no rows\nadd one for each hour", path));
    if (good && weather->hours_c.count >= HOURS_IN_YEAR)
        turn_to_january(weather, reader.first_hour);
    free(lines.items);
    arena_clear(&arena);
    return good;
}
