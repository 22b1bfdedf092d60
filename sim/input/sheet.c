#include "sim/input/sheet.h"

#include "sim/base/files.h"
#include "sim/input/marks.h"

#include <csv.h>
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <zlib.h>

enum {
    LARGEST_FILE_BYTES = 1 << 29,
    MOST_LINES = 20000000,
    MOST_TITLE_LINES = 50,
    LONGEST_HEADER_BYTES = 1 << 16,
    LONGEST_ROW_BYTES = 1000000,
};

/* It stops at the first block that breaks a limit, so a device or a gzip bomb costs no more than a file may. */
static bool copy_text(const char *path, gzFile file, FILE *copy, Error *error) {
    char block[BUFSIZ], last = '\0';
    size_t lines = 0;
    int count;
    while ((count = gzread(file, block, sizeof block)) > 0) {
        if (memchr(block, '\0', (size_t)count))
            return error_set(
                error, "%s is not UTF-8 text; it may be UTF-16 or a workbook\nsave it as UTF-8 text or CSV", path);
        for (int at = 0; at < count; last = block[at++])
            lines += block[at] == '\r' || (block[at] == '\n' && last != '\r');
        if (lines > MOST_LINES || ftell(copy) + count > LARGEST_FILE_BYTES)
            return error_set(error, "%s is past the limit of %s lines or 512 MiB of text\ngive a part of it", path,
                             label_count(MOST_LINES).text);
        fwrite(block, 1, (size_t)count, copy);
    }
    int status;
    gzerror(file, &status);
    if (status == Z_MEM_ERROR)
        memory_exhausted();
    return status == Z_OK || error_set(error, "cannot read %s: %s\ncheck the path and the file", path,
                                       status == Z_ERRNO ? files_cause() : "it is damaged or cut short");
}

static bool read_text(const char *path, char **text, Error *error) {
    size_t length;
    FILE *copy = memory_stream(text, &length);
    gzFile file = gzopen(path, "rb");
    const bool good = file ? copy_text(path, file, copy, error)
                           : error_set(error, "cannot read %s: %s\ncheck the path and the file", path, files_cause());
    gzclose(file);
    fclose(copy);
    return good;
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

size_t sheet_find_header(const Lines *lines, bool (*is_header)(const char *line)) {
    for (size_t line = 0; line < lines->count && line <= MOST_TITLE_LINES; line++)
        if (strlen(lines->items[line]) <= LONGEST_HEADER_BYTES && is_header(lines->items[line]))
            return line;
    return lines->count;
}

typedef struct {
    Sheet sheet;
    Arena row;
    bool row_ended;
} Parse;

static void on_cell(void *bytes, size_t length, void *context) {
    Parse *parse = context;
    Sheet *sheet = &parse->sheet;
    Arena *owner = sheet->header.count ? &parse->row : sheet->arena;
    char *cell = arena_adopt(owner, strndup(length ? bytes : "", length)), *end;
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
        sheet->is_new_header = true;
        return true;
    }
    if (!sheet->ragged && *sheet_cell(sheet, sheet->header.count))
        return error_set(error,
                         "this row has more cells than the header\nput a cell that holds the separator in quotes");
    const bool good = blank || handler(reader, sheet, error);
    sheet->is_new_header = sheet->is_new_header && blank;
    return good;
}

/* A comma may stand inside a heading when another mark separates the cells, so it comes last. */
static unsigned char separator_in(const char *header) {
    const char *mark = strpbrk(header, ";\t|");
    return mark ? (unsigned char)*mark : ',';
}

bool sheet_read_rows(Sheet sheet, const Lines *lines, size_t *line, SheetRowHandler *handler, void *reader,
                     Error *error) {
    Parse parse = {.sheet = sheet};
    Sheet *own = &parse.sheet;
    own->separator = separator_in(lines->items[*line]);
    struct csv_parser parser;
    csv_init(&parser, CSV_REPALL_NL);
    csv_set_realloc_func(&parser, memory_resize);
    csv_set_blk_size(&parser, BUFSIZ);
    csv_set_delim(&parser, own->separator);
    bool good = true;
    size_t row_bytes = 0;
    for (size_t next = *line; good && next < lines->count; next++) {
        const size_t length = strlen(lines->items[next]);
        *line = row_bytes ? *line : next;
        if ((row_bytes += length + 1) > LONGEST_ROW_BYTES) {
            good =
                error_set(error, "this row is longer than 1 MB\nclose its quote, or check that it is the right file");
            break;
        }
        csv_parse(&parser, lines->items[next], length, on_cell, on_row, &parse);
        csv_parse(&parser, "\n", 1, on_cell, on_row, &parse);
        if (!parse.row_ended)
            continue;
        good = take_row(own, handler, reader, error);
        arena_clear(&parse.row);
        own->cells.count = row_bytes = 0;
        parse.row_ended = false;
    }
    good = good && (!row_bytes || error_set(error, "a quote that starts on this line never ends\nclose it"));
    arena_clear(&parse.row);
    csv_free(&parser);
    free(own->header.items);
    free(own->cells.items);
    return good;
}

static bool same_words(const char *a, const char *b) {
    static const char marks[] = " _-()[]";
    for (;; a++, b++) {
        a += strspn(a, marks);
        b += strspn(b, marks);
        if (!*a || tolower((unsigned char)*a) != tolower((unsigned char)*b))
            return *a == *b;
    }
}

size_t sheet_column(const Sheet *sheet, const char *name) {
    for (size_t column = 0; column < sheet->header.count; column++)
        if (same_words(sheet->header.items[column], name))
            return column;
    return SIZE_MAX;
}

const char *sheet_cell(const Sheet *sheet, size_t column) {
    return column < sheet->cells.count ? sheet->cells.items[column] : "";
}

double sheet_number(const Sheet *sheet, const char *cell) {
    Label digits =
        text_starts_with(cell, "\u2212") ? label_format("-%s", cell + strlen("\u2212")) : label_format("%s", cell);
    digits = marks_remove(digits.text);
    char *comma = strchr(digits.text, ','), *end;
    if (comma && sheet->separator != ',')
        *comma = '.';
    const double value = strtod(digits.text, &end);
    return *cell && !*end && isfinite(value) ? value : NAN;
}
