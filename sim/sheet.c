#include "sim/sheet.h"

#include <csv.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <zlib.h>

enum { LARGEST_FILE_BYTES = 1 << 29, MOST_TITLE_LINES = 50 };

static bool read_text(const char *path, char **text, Error *error) {
    char block[BUFSIZ];
    size_t length;
    gzFile file = gzopen(path, "rb");
    const int cause = errno;
    FILE *copy = memory_checked(open_memstream(text, &length));
    int count = -1;
    while (file && ftell(copy) <= LARGEST_FILE_BYTES && (count = gzread(file, block, sizeof block)) > 0)
        fwrite(block, 1, (size_t)count, copy);
    const bool whole = file && gzclose(file) == Z_OK && count == 0;
    memory_checked(fclose(copy) == 0 ? *text : NULL);
    if (!whole)
        return error_set(error, "cannot read %s: %s\ncheck the path and the file", path,
                         file ? "it is damaged, a folder, or over 512 MiB" : strerror(cause));
    return strlen(*text) == length ||
           error_set(error, "%s is not UTF-8 text; it may be UTF-16 or a workbook\nsave it as UTF-8 text or CSV", path);
}

bool sheet_read_lines(const char *path, Arena *arena, Lines *lines, Error *error) {
    char *text = NULL;
    const bool good = read_text(path, &text, error);
    arena_adopt(arena, text);
    for (char *at = text + (text_starts_with(text, "\ufeff") ? strlen("\ufeff") : 0); good && *at;) {
        LIST_PUSH(*lines, at);
        at += strcspn(at, "\r\n");
        const size_t ending = text_starts_with(at, "\r\n") ? 2 : *at != '\0';
        *at = '\0';
        at += ending;
    }
    return good;
}

char *sheet_join(Arena *arena, const Lines *lines) {
    size_t length = 1;
    LIST_EACH (line, *lines)
        length += strlen(*line) + 1;
    char *text = arena_adopt(arena, NEW(char, length)), *end = text;
    LIST_EACH (line, *lines)
        end = stpcpy(stpcpy(end, *line), "\n");
    return text;
}

size_t sheet_find_header(const Lines *lines, bool (*is_header)(const char *line)) {
    for (size_t line = 0; line < lines->count && line <= MOST_TITLE_LINES; line++)
        if (is_header(lines->items[line]))
            return line;
    return lines->count;
}

typedef struct {
    Sheet sheet;
    bool row_ended;
} Parse;

static void on_cell(void *bytes, size_t length, void *context) {
    Sheet *sheet = &((Parse *)context)->sheet;
    char *cell = arena_format(sheet->arena, "%.*s", (int)length, length ? (const char *)bytes : ""), *end;
    cell += text_space_length(cell);
    for (char *at = end = cell; *at; at += text_space_length(at))
        end = ++at;
    *end = '\0';
    LIST_PUSH(sheet->cells, cell);
}

static void on_row(int terminator, void *context) {
    (void)terminator;
    ((Parse *)context)->row_ended = true;
}

static bool take_row(Sheet *sheet, SheetRowHandler *handler, void *reader, Error *error) {
    bool blank = true;
    LIST_EACH (cell, sheet->cells)
        blank = blank && !**cell;
    if (!sheet->header.count) {
        LIST_EACH (cell, sheet->cells)
            LIST_PUSH(sheet->header, *cell);
        return true;
    }
    if (!sheet->ragged && *sheet_cell(sheet, sheet->header.count))
        return error_set(error,
                         "this row has more cells than the header\nput a cell that holds the separator in quotes");
    return blank || handler(reader, sheet, error);
}

/* A comma may stand inside a heading when another mark separates the cells, so it comes last. */
static unsigned char separator_in(const char *header) {
    const char *mark = strpbrk(header, ";\t|");
    return mark ? (unsigned char)*mark : ',';
}

bool sheet_read_rows(Sheet sheet, const Lines *lines, size_t *line, SheetRowHandler *handler, void *reader,
                     Error *error) {
    Parse parse = {sheet};
    Sheet *own = &parse.sheet;
    own->separator = separator_in(lines->items[*line]);
    struct csv_parser parser;
    csv_init(&parser, 0);
    csv_set_delim(&parser, own->separator);
    bool good = true;
    for (size_t next = *line; good && next < lines->count; next++) {
        *line = own->cells.count ? *line : next;
        csv_parse(&parser, lines->items[next], strlen(lines->items[next]), on_cell, on_row, &parse);
        csv_parse(&parser, "\n", 1, on_cell, on_row, &parse);
        good = !parse.row_ended || take_row(own, handler, reader, error);
        own->cells.count = parse.row_ended ? 0 : own->cells.count;
        parse.row_ended = false;
    }
    good = good && (!own->cells.count || error_set(error, "a quote that starts on this line never ends\nclose it"));
    csv_free(&parser);
    free(own->header.items);
    free(own->cells.items);
    return good;
}

size_t sheet_column(const Sheet *sheet, const char *name) {
    for (size_t column = 0; column < sheet->header.count; column++)
        if (strcasecmp(sheet->header.items[column], name) == 0)
            return column;
    return SIZE_MAX;
}

const char *sheet_cell(const Sheet *sheet, size_t column) {
    return column < sheet->cells.count ? sheet->cells.items[column] : "";
}

double sheet_number(const Sheet *sheet, const char *cell) {
    Label digits =
        text_starts_with(cell, "\u2212") ? label_format("-%s", cell + strlen("\u2212")) : label_format("%s", cell);
    char *comma = strchr(digits.text, ','), *end;
    if (comma && sheet->separator != ',')
        *comma = '.';
    const double value = strtod(digits.text, &end);
    return *cell && !*end && isfinite(value) ? value : NAN;
}
