#include "analysis/results/table_file.h"

#include "sim/base/files.h"

#include <csv.h>
#include <string.h>

static bool needs_guard(const char *cell) {
    cell += strspn(cell, "' ");
    return *cell && strchr("=+-@", *cell);
}

void table_file_write_row(FILE *file, const char *const *cells, size_t count) {
    for (size_t i = 0; i < count; i++) {
        Label guarded;
        const char *cell = cells[i];
        if (needs_guard(cell)) {
            guarded = label_format("'%s", cell);
            cell = guarded.text;
        }
        if (strpbrk(cell, " ,;\""))
            csv_fwrite(file, cell, strlen(cell));
        else
            fputs(cell, file);
        fputc(i + 1 < count ? ',' : '\n', file);
    }
}

typedef struct {
    RowHandler *handler;
    void *reader;
    Arena arena;
    LIST(const char *) cells;
} Parse;

static void on_cell(void *text, size_t length, void *context) {
    Parse *parse = context;
    const char *cell = arena_format(&parse->arena, "%.*s", (int)length, length ? (const char *)text : "");
    LIST_PUSH(parse->cells, cell + (*cell == '\'' && needs_guard(cell)));
}

static void on_row(int terminator, void *context) {
    Parse *parse = context;
    (void)terminator;
    parse->handler(parse->reader, parse->cells.items, parse->cells.count);
    parse->cells.count = 0;
    arena_clear(&parse->arena);
}

bool table_file_read(const char *path, RowHandler *handler, void *reader, Error *error) {
    FILE *file = fopen(path, "rb");
    if (!file)
        return error_set(error, "cannot read %s: %s", path, files_cause());
    Parse parse = {.handler = handler, .reader = reader};
    struct csv_parser parser;
    csv_init(&parser, 0);
    csv_set_realloc_func(&parser, memory_resize);
    char buffer[1 << 16];
    for (size_t length; (length = fread(buffer, 1, sizeof buffer, file));)
        csv_parse(&parser, buffer, length, on_cell, on_row, &parse);
    const bool cut_short = fseek(file, -1, SEEK_END) != 0 || fgetc(file) != '\n';
    if (!cut_short)
        csv_fini(&parser, on_cell, on_row, &parse);
    const bool good = (!ferror(file) && !cut_short) ||
                      error_set(error, "cannot read %s: %s", path, cut_short ? "it is cut short" : files_cause());
    arena_clear(&parse.arena);
    csv_free(&parser);
    free(parse.cells.items);
    fclose(file);
    return good;
}
