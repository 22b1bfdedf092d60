#include "models/workload/serving/request_trace.h"

#include "sim/engine/clock.h"
#include "sim/input/dates.h"
#include "sim/input/records.h"

#include <string.h>

#define MOONCAKE_UNIT_S 1e-3

enum { MOST_BLOCKS = 30000000 };

typedef enum { FIELD_TIME, FIELD_INPUT, FIELD_OUTPUT, FIELD_BLOCKS, FIELDS } Field;

/* As the letters that a heading begins with. */
static const char *const headings[FIELDS][8] = {
    [FIELD_TIME] = {"time", "arriv", "date"},
    [FIELD_INPUT] = {"contexttokens", "input", "prompttokens", "promptlen", "requesttokens"},
    [FIELD_OUTPUT] = {"generatedtokens", "output", "completiontokens", "responsetokens"},
    [FIELD_BLOCKS] = {"hashids"},
};

typedef struct {
    RequestTrace *trace;
    const size_t *line;
    double unit_s;
    DateOrder order;
    bool is_json, dated;
    size_t columns[FIELDS];
    time_t zero; /* dates count from the first, which keeps their fractions exact */
    LIST(uint64_t) hashes;
} Reader;

static bool names_field(const char *heading, Field field) {
    const Label letters = text_letters(heading);
    for (const char *const *word = headings[field]; *word; word++)
        if (text_starts_with(letters.text, *word))
            return true;
    return false;
}

static bool is_header(const char *line) {
    unsigned found = 0;
    for (const char *cell = line; *cell; cell += *cell != '\0') {
        const size_t length = strcspn(cell, ",;\t|");
        for (Field field = 0; field < FIELD_BLOCKS; field++)
            found |= (unsigned)names_field(label_format("%.*s", (int)length, cell).text, field) << field;
        cell += length;
    }
    return found == (1U << FIELD_BLOCKS) - 1;
}

static bool find_columns(Reader *reader, const Sheet *sheet, Error *error) {
    for (Field field = 0; field < FIELDS; field++) {
        size_t *found = &reader->columns[field];
        *found = SIZE_MAX;
        for (size_t column = 0; column < sheet->header.count; column++) {
            if (!names_field(sheet->header.items[column], field))
                continue;
            if (*found != SIZE_MAX)
                return error_set(error, "\"%.40s\" and \"%.40s\" could be the same column\nrename or remove one",
                                 sheet->header.items[*found], sheet->header.items[column]);
            *found = column;
        }
        if (*found == SIZE_MAX && field != FIELD_BLOCKS)
            return error_set(
                error, "this record lacks its time or its lengths\ngive timestamp, input_length and output_length");
    }
    return true;
}

/* What follows the seconds of a time of day. */
static double fraction_s(const char *typed) {
    const char *mark = strchr(typed, ':');
    mark = mark ? strpbrk(mark, ".,") : NULL;
    return mark ? strtod(label_format("0.%.*s", (int)strspn(mark + 1, "0123456789"), mark + 1).text, NULL) : 0;
}

static bool read_time(Reader *reader, const Sheet *sheet, double *at_s, Error *error) {
    const char *typed = sheet_cell(sheet, reader->columns[FIELD_TIME]);
    const char *heading = sheet->header.items[reader->columns[FIELD_TIME]];
    const double number = sheet_number(sheet, typed);
    const bool first = !reader->trace->requests.count;
    reader->dated = first ? isnan(number) : reader->dated;
    if (!*typed)
        return error_set(error, "\"%.60s\" is empty\ngive every request its time, or remove this one", heading);
    if (reader->dated != (isnan(number) != 0))
        return error_set(error, "\"%.40s\" is not a %s, as the first time is\nwrite every time in the same way", typed,
                         reader->dated ? "date" : "plain number");
    if (reader->dated) {
        struct tm moment;
        if (!dates_parse(typed, reader->order, &moment, error))
            return false;
        const long offset_s = moment.tm_gmtoff;
        const time_t whole = timegm(&moment) - offset_s;
        reader->zero = first ? whole : reader->zero;
        *at_s = (double)(whole - reader->zero) + fraction_s(typed);
        return true;
    }
    if (reader->unit_s == 0)
        reader->unit_s = dates_heading_unit_s(heading);
    if (reader->unit_s == 0 && sheet_column(sheet, "input_length") != SIZE_MAX && reader->is_json)
        reader->unit_s = MOONCAKE_UNIT_S;
    *at_s = number * reader->unit_s;
    return reader->unit_s > 0 || error_set(error,
                                           "\"%.60s\" has plain numbers, and no unit\nadd \"time_unit\": \"1 ms\" or "
                                           "the like, or end the heading in _s or _ms",
                                           heading);
}

static bool read_length(const Reader *reader, const Sheet *sheet, Field field, uint32_t *tokens, Error *error) {
    const char *typed = sheet_cell(sheet, reader->columns[field]), *mark = strpbrk(typed, ".,");
    const double number = sheet_number(sheet, typed);
    if (!(number >= 0 && number <= MOST_REQUEST_TOKENS && number == floor(number)) ||
        (mark && strlen(mark) == strlen(".000")))
        return error_set(error,
                         "\"%.40s\" has \"%.40s\" where a count of tokens belongs\nwrite a whole number up to %d, with "
                         "nothing between thousands",
                         sheet->header.items[reader->columns[field]], typed, MOST_REQUEST_TOKENS);
    *tokens = (uint32_t)fmax(1, number);
    return true;
}

static bool read_hashes(Reader *reader, const char *typed, Error *error) {
    for (const char *at = typed; *(at += strspn(at, "[], \""));) {
        char *end;
        LIST_PUSH(reader->hashes, strtoull(at, &end, 10));
        if (end == at)
            return error_set(error, "hash_ids has \"%.20s\"\nwrite a list of whole numbers", at);
        at = end;
    }
    return reader->hashes.count <= MOST_BLOCKS ||
           error_set(error, "the trace has more than %s hash_ids\ngive a part of it", label_count(MOST_BLOCKS).text);
}

static bool take_row(void *context, const Sheet *sheet, Error *error) {
    Reader *reader = context;
    TracedRequest request = {.first_block = (uint32_t)reader->hashes.count, .line = (uint32_t)*reader->line + 1};
    if (sheet->is_new_header && !find_columns(reader, sheet, error))
        return false;
    if (text_starts_with(text_letters(sheet_cell(sheet, 0)).text, "total"))
        return true;
    if (!read_time(reader, sheet, &request.at_s, error) ||
        !read_length(reader, sheet, FIELD_INPUT, &request.input, error) ||
        !read_length(reader, sheet, FIELD_OUTPUT, &request.output, error) ||
        !read_hashes(reader, sheet_cell(sheet, reader->columns[FIELD_BLOCKS]), error))
        return false;
    request.blocks = (uint32_t)reader->hashes.count - request.first_block;
    LIST_PUSH(reader->trace->requests, request);
    return fabs(request.at_s - reader->trace->requests.items[0].at_s) <= LONGEST_TIME_S / 2 ||
           error_set(error, "this request is more than 50 years from the first\ncheck its time, and the unit");
}

static int by_value(const void *first, const void *second) {
    const uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

static void number_blocks(const Reader *reader) {
    RequestTrace *trace = reader->trace;
    if (!reader->hashes.count)
        return;
    uint64_t *sorted = memory_copy(reader->hashes.items, reader->hashes.count, sizeof *sorted);
    qsort(sorted, reader->hashes.count, sizeof *sorted, by_value);
    for (size_t at = 0; at < reader->hashes.count; at++)
        if (!at || sorted[at] != sorted[trace->distinct_blocks - 1])
            sorted[trace->distinct_blocks++] = sorted[at];
    LIST_EACH (hash, reader->hashes)
        LIST_PUSH(
            trace->blocks,
            (uint32_t)((uint64_t *)bsearch(hash, sorted, trace->distinct_blocks, sizeof *sorted, by_value) - sorted));
    free(sorted);
}

static int by_time(const void *first, const void *second) {
    const TracedRequest *a = first, *b = second;
    return a->at_s != b->at_s ? (a->at_s > b->at_s) - (a->at_s < b->at_s) : (a->line > b->line) - (a->line < b->line);
}

static void put_in_order(RequestTrace *trace) {
    qsort(trace->requests.items, trace->requests.count, sizeof(TracedRequest), by_time);
    const double first_s = trace->requests.items[0].at_s;
    LIST_EACH (request, trace->requests)
        request->at_s -= first_s;
}

bool request_trace_read(const char *path, double unit_s, Arena *arena, RequestTrace *trace, Error *error) {
    Arena texts = {0};
    Lines lines = {0};
    Error cause;
    bool good = sheet_read_lines(path, &texts, &lines, error);
    const char *json = records_json(&texts, &lines);
    size_t line = json ? 0 : sheet_find_header(&lines, is_header);
    Reader reader = {
        .trace = trace, .line = &line, .unit_s = unit_s, .order = dates_guess_order(&lines), .is_json = json != NULL};
    good = good && (json || line < lines.count ||
                    error_set(error,
                              "%s has no header that names a time and two lengths\nstart it with the line "
                              "\"TIMESTAMP,ContextTokens,GeneratedTokens\"",
                              path));
    if (good && !(json ? records_read(json, &line, take_row, &reader, &cause)
                       : sheet_read_rows((Sheet){.arena = &texts}, &lines, &line, take_row, &reader, &cause)))
        good = error_set(error, json ? "%s, record %zu: %s" : "%s:%zu: %s", path, line + 1, cause.text);
    if (good && !trace->requests.count)
        good = error_set(error, "%s has no requests\nadd a row for each", path);
    else if (good) {
        number_blocks(&reader);
        put_in_order(trace);
    }
    if (trace->requests.items)
        arena_adopt(arena, trace->requests.items);
    if (trace->blocks.items)
        arena_adopt(arena, trace->blocks.items);
    free(reader.hashes.items);
    free(lines.items);
    arena_clear(&texts);
    return good;
}
