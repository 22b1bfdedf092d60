#include "models/workload/traces/trace_columns.h"

#include "sim/input/dates.h"

#include <string.h>

/* docs/request-traces.md names the sources. The first that matches is taken, and the last matches any trace. */
static const TraceFormat formats[] = {
    {.headings = {"timestamp", "chat_id", "parent_chat_id"}, .unit_s = 1, .block_tokens = 16}, /* Qwen-Bailian */
    {.headings = {"arrived_at", "num_prefill_tokens", "num_decode_tokens"},
     .unit_s = 1,
     .block_tokens = 16},                                                                               /* Vidur */
    {.headings = {"Timestamp", "Request tokens", "Response tokens"}, .unit_s = 1, .block_tokens = 512}, /* BurstGPT */
    {.headings = {"timestamp", "input_length", "output_length"},                                        /* Mooncake */
     .unit_s = 1e-3,
     .block_tokens = 512,
     .is_imitated = true},
    {.block_tokens = 512},
};

/* From the weakest: "input_text"; "input" or "isl"; "input_tokens". */
typedef enum { MATCH_NONE, MATCH_START, MATCH_LOOSE, MATCH_WHOLE } Match;

/* Headings are compared as lower-case letters only. */
typedef struct {
    const char *stems;   /* a heading must begin with one, perhaps after "num" */
    const char *endings; /* a stem and one of these is a sure match */
    const char *loose;   /* whole headings that match as well as a bare stem does */
} Naming;

#define COUNTS "token tokens toks len length size tokencount tokenscount tokenlen tokenlength seqlen"

static const Naming namings[TRACE_COLUMNS] = {
    [COLUMN_TIME] = {.stems = "time arriv date",
                     .endings = "stamp al altime altimestamp edat time",
                     .loose = "ts t start starttime requesttime submittime sendtime created createdat offset"},
    [COLUMN_INPUT] = {.stems = "input contexttok prompttok promptlen requesttok prefilltok prefilllen",
                      .endings = COUNTS " ens s gth encount",
                      .loose = "isl tokensin intokens"},
    [COLUMN_OUTPUT] = {.stems = "output generatedtok completiontok responsetok decodetok decodelen",
                       .endings = COUNTS " ens s gth encount",
                       .loose = "osl tokensout outtokens"},
    [COLUMN_BLOCKS] = {.stems = "hashids blockhashids", .endings = "", .loose = ""},
    [COLUMN_BLOCK_SIZE] = {.stems = "", .endings = "", .loose = "blocksize"},
    [COLUMN_DAY] = {.stems = "", .endings = "", .loose = ""},
};

/* The letters of a heading, without "num" before them or, for a time, a unit after them. */
static Label core_of(const char *heading, TraceColumn column) {
    const size_t length = column == COLUMN_TIME ? dates_heading_stem_length(heading) : strlen(heading);
    const Label letters = text_letters(label_format("%.*s", (int)length, heading).text);
    return label_format("%s", letters.text + (text_starts_with(letters.text, "num") ? strlen("num") : 0));
}

/* Such as "time_to_first_token" or "arrival_interval_ms" for the time, and "input_cost" for a length. */
static bool is_another_quantity(const char *letters, TraceColumn column) {
    static const char *const spans[] = {"timeto", "timeout", "timeper", "since",    "delta", "interval", "gap", "zone",
                                        "taken",  "queue",   "latency", "duration", "spent", "wait",     NULL};
    static const char *const rates[] = {"cost", "price", "pers", "throughput", NULL};
    for (const char *const *word = column == COLUMN_TIME ? spans : rates; *word; word++)
        if (strstr(letters, *word))
            return true;
    return false;
}

static Match match(const char *heading, TraceColumn column) {
    const Naming *naming = &namings[column];
    const Label core = core_of(heading, column);
    if (!*core.text || is_another_quantity(core.text, column))
        return MATCH_NONE;
    for (const char *stem = naming->stems; *stem; stem += strspn(stem, " ")) {
        const size_t length = strcspn(stem, " ");
        if (strncmp(core.text, stem, length) == 0 && !core.text[length])
            return MATCH_LOOSE;
        if (strncmp(core.text, stem, length) == 0)
            return text_has_word(naming->endings, core.text + length) ? MATCH_WHOLE : MATCH_START;
        stem += length;
    }
    return text_has_word(naming->loose, core.text) ? MATCH_LOOSE : MATCH_NONE;
}

static bool line_names(const char *line, TraceColumn column) {
    for (const char *cell = line; *cell; cell += *cell != '\0') {
        cell += strspn(cell, "\" ");
        if (match(label_format("%.*s", (int)strcspn(cell, ",;\t|\""), cell).text, column))
            return true;
        cell += strcspn(cell, ",;\t|");
    }
    return false;
}

bool trace_columns_is_header(const char *line) {
    return line_names(line, COLUMN_TIME) && line_names(line, COLUMN_INPUT) && line_names(line, COLUMN_OUTPUT);
}

static bool find_column(const Sheet *sheet, TraceColumn column, TraceColumns *columns, Error *error) {
    size_t *found = &columns->at[column];
    *found = SIZE_MAX;
    for (Match wanted = MATCH_WHOLE; wanted > MATCH_NONE && *found == SIZE_MAX; wanted--)
        for (size_t at = 0; at < sheet->header.count; at++) {
            if (at == columns->at[COLUMN_DAY] || match(sheet->header.items[at], column) != wanted)
                continue;
            if (*found != SIZE_MAX)
                return error_set(error, "\"%.40s\" and \"%.40s\" could be the same column\nrename or remove one",
                                 sheet->header.items[*found], sheet->header.items[at]);
            *found = at;
        }
    return true;
}

/* A heading that ends in "date", if another is the same but for ending in "time". */
static size_t find_day(const Sheet *sheet) {
    for (size_t at = 0; at < sheet->header.count; at++) {
        const Label letters = text_letters(sheet->header.items[at]);
        const int stem = (int)strlen(letters.text) - (int)strlen("date");
        if (text_ends_with(letters.text, "date") && match(letters.text, COLUMN_TIME) &&
            sheet_column(sheet, label_format("%.*stime", stem, letters.text).text) != SIZE_MAX)
            return at;
    }
    return SIZE_MAX;
}

static bool has_format(const Sheet *sheet, const TraceColumns *columns, const TraceFormat *format) {
    for (const char *const *heading = format->headings; *heading; heading++)
        if (sheet_column(sheet, *heading) == SIZE_MAX)
            return false;
    return !format->headings[0] || sheet_column(sheet, format->headings[0]) == columns->at[COLUMN_TIME];
}

bool trace_columns_find(const Sheet *sheet, TraceColumns *columns, Error *error) {
    columns->at[COLUMN_DAY] = find_day(sheet);
    for (TraceColumn column = 0; column < COLUMN_DAY; column++) {
        if (!find_column(sheet, column, columns, error))
            return false;
        if (columns->at[column] == SIZE_MAX && column <= COLUMN_OUTPUT)
            return error_set(
                error, "this record lacks its time or its lengths\ngive timestamp, input_length and output_length");
    }
    for (columns->format = formats; !has_format(sheet, columns, columns->format);)
        columns->format++;
    return true;
}
