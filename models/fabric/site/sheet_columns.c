#include "models/fabric/site/sheet_columns.h"

#include <string.h>

enum { MOST_TITLE_LINES = 50, LONGEST_HEADER_BYTES = 1 << 16 };

/* Headings are compared by their letters alone. That of an end's column is a word for the end and a word for the
 * column, in either order: "StartDevice", "A-Node Name", "side_a_name", "Termination B". The first words are best. */
static const char *const end_words[2] = {"from start a sidea aside source src local",
                                         "to end z b sideb sidez zside bside destination dest dst remote peer"};
static const char *const column_words[END_COLUMNS] = {
    [END_DEVICE] = "device devicename nodename node hostname host switch side name",
    [END_PORT] = "port portname interface termination hcaport name",
    [END_TYPE] = "type role devicetype",
    [END_RACK] = "rack devicelocation",
};
static const char *const cable_words[CABLE_COLUMNS] = {
    [CABLE_RATE] = "rate speed linkspeed bandwidth rategbps speedgbps speedgbs speedmbps speedmbs speedkbps",
    [CABLE_LENGTH] = "length cablelength lengthm cablelengthm lengthft cablelengthft",
    [CABLE_LENGTH_UNIT] = "lengthunit",
    [CABLE_STATUS] = "status",
    [CABLE_PROTOCOL] = "protocol kind",
};

typedef struct {
    const SiteFileOptions *options;
    SheetColumns *columns;
    Lines letters; /* of each heading */
} Search;

static bool next_word(const char **words, Label *word) {
    const size_t length = strcspn(*words, " ");
    *word = label_format("%.*s", (int)length, *words);
    *words += length + ((*words)[length] == ' ');
    return length > 0;
}

static size_t find_any(const Search *search, const char *words, size_t from) {
    for (size_t column = from; column < search->letters.count; column++)
        if (*search->letters.items[column] && text_has_word(words, search->letters.items[column]))
            return column;
    return SIZE_MAX;
}

static bool is_pair(const char *heading, const char *word, const char *others) {
    const size_t length = strlen(heading), own = strlen(word);
    return length > own && ((text_starts_with(heading, word) && text_has_word(others, heading + own)) ||
                            (text_ends_with(heading, word) &&
                             text_has_word(others, label_format("%.*s", (int)(length - own), heading).text)));
}

static size_t find_end_column(const Search *search, size_t end, EndColumn kind) {
    const size_t device = kind == END_DEVICE ? SIZE_MAX : search->columns->ends[end][END_DEVICE];
    Label word;
    for (const char *words = column_words[kind]; next_word(&words, &word);)
        for (size_t column = 0; column < search->letters.count; column++)
            if (column != device && is_pair(search->letters.items[column], word.text, end_words[end]))
                return column;
    return kind == END_DEVICE ? find_any(search, end ? "to destination target" : "from source", 0) : SIZE_MAX;
}

static size_t find_named(const Search *search, const Sheet *sheet, const char *heading) {
    const size_t column = sheet_column(sheet, heading);
    if (column == SIZE_MAX)
        search->columns->missing = heading;
    return column;
}

/* The Cable Validation Tool's sheet for InfiniBand repeats its headings: Rack, U, Name, HCA/Port, Rack, U, Name, Port.
 * Each end's name is just before its port. */
static void find_by_position(const Search *search) {
    const size_t first = find_any(search, "hcaport", 1);
    const size_t second = first == SIZE_MAX ? SIZE_MAX : find_any(search, "port hcaport", first + 2);
    for (size_t end = 0; second != SIZE_MAX && end < 2; end++) {
        size_t *columns = search->columns->ends[end];
        columns[END_PORT] = end ? second : first;
        columns[END_DEVICE] = columns[END_PORT] - 1;
        const size_t rack = find_any(search, "rack", end ? first : 0);
        columns[END_RACK] = rack < columns[END_DEVICE] ? rack : SIZE_MAX;
        search->columns->dialect = SHEET_VALIDATION_TOOL;
    }
}

static void find_dialect(const Search *search) {
    SheetColumns *columns = search->columns;
    columns->pool = find_any(search, "pool", 0);
    columns->near_core = find_any(search, "nearcore", 0);
    columns->kind = find_any(search, "kind", 0);
    if (columns->ends[0][END_DEVICE] == SIZE_MAX)
        find_by_position(search);
    else if (columns->kind != SIZE_MAX && columns->ends[0][END_PORT] == SIZE_MAX)
        columns->dialect = SHEET_OURS;
    else if (find_any(search, "anodename anode", 0) != SIZE_MAX)
        columns->dialect = SHEET_VALIDATION_TOOL;
    /* UFM's field sheets have "rack #" for the first end, and may give its height as its location. */
    const size_t rack = find_any(search, "rack", 0);
    if (rack != SIZE_MAX && columns->ends[0][END_DEVICE] == find_any(search, "startdevice", 0) &&
        !search->options->end_headings[0][END_RACK])
        columns->ends[0][END_RACK] = rack;
}

static bool match_header(void *context, const Sheet *sheet, Error *error) {
    (void)error;
    Search *search = context;
    SheetColumns *columns = search->columns;
    LIST_EACH (heading, sheet->header) {
        const char *own = text_starts_with(*heading, "#Fields:") ? *heading + strlen("#Fields:") : *heading;
        LIST_PUSH(search->letters, arena_format(sheet->arena, "%s", text_letters(own).text));
    }
    for (size_t end = 0; end < 2; end++)
        for (EndColumn kind = 0; kind < END_COLUMNS; kind++) {
            const char *named = search->options->end_headings[end][kind];
            columns->ends[end][kind] = named ? find_named(search, sheet, named) : find_end_column(search, end, kind);
        }
    for (CableColumn kind = 0; kind < CABLE_COLUMNS; kind++) {
        const char *named = search->options->cable_headings[kind];
        columns->cable[kind] = named ? find_named(search, sheet, named) : find_any(search, cable_words[kind], 0);
    }
    find_dialect(search);
    return columns->ends[0][END_DEVICE] != SIZE_MAX && columns->ends[1][END_DEVICE] != SIZE_MAX;
}

/* The line is read as a header, with a copy of itself for a row. */
static bool is_header(const Lines *lines, size_t line, const SiteFileOptions *options, SheetColumns *columns) {
    Arena arena = {0};
    Search search = {.options = options, .columns = columns};
    const Lines twice = {.items = (char *[]){lines->items[line], lines->items[line]}, .count = 2};
    size_t first = 0;
    Error ignored;
    const bool found = sheet_read_rows((Sheet){.arena = &arena}, &twice, &first, match_header, &search, &ignored) &&
                       search.letters.count;
    free(search.letters.items);
    arena_clear(&arena);
    return found;
}

bool sheet_columns_find(const Lines *lines, const SiteFileOptions *options, SheetColumns *columns) {
    for (size_t line = 0; line < lines->count && line <= MOST_TITLE_LINES; line++) {
        *columns = (SheetColumns){.header_line = line};
        if (strlen(lines->items[line]) <= LONGEST_HEADER_BYTES && is_header(lines, line, options, columns))
            return true;
    }
    return false;
}
