#include "analysis/results/table_file.h"

#include "sim/base/files.h"

#include <csv.h>
#include <math.h>
#include <string.h>

static bool needs_guard(const char *cell) {
    cell += strspn(cell, "' ");
    return *cell && strchr("=+-@", *cell);
}

static void write_text(FILE *file, const char *text) {
    Arena arena = {0};
    const char *cell = needs_guard(text) ? arena_format(&arena, "'%s", text) : text;
    if (strpbrk(cell, " ,;\"\t\r\n"))
        csv_fwrite(file, cell, strlen(cell));
    else
        fputs(cell, file);
    arena_clear(&arena);
}

void table_file_write_header(FILE *file, const TableSchema *table) {
    for (const TableField *field = table->fields; field->name; field++)
        fprintf(file, "%s%c", field->name, field[1].name ? ',' : '\n');
}

FILE *table_file_create(const char *path, const TableSchema *table, Error *error) {
    FILE *file = files_create(path, error);
    if (file)
        table_file_write_header(file, table);
    return file;
}

/* Numbers do not go through the guard against formulas, which would turn a negative one into text. */
void table_file_write_row(FILE *file, const TableSchema *table, const char *const *cells, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const TableField *field = &table->fields[i];
        REQUIRE(field->name);
        if (field->type == FIELD_NUMBER || field->type == FIELD_INTEGER)
            fputs(cells[i], file);
        else
            write_text(file, cells[i]);
        fputc(i + 1 < count ? ',' : '\n', file);
    }
    REQUIRE(!table->fields[count].name);
}

/* A list or an object is written as JSON, on one line. */
static void write_value(FILE *file, const cJSON *value) {
    if (cJSON_IsNull(value) || cJSON_IsNumber(value)) {
        fputs(isfinite(cJSON_GetNumberValue(value)) ? json_digits(value->valuedouble).text : "", file);
        return;
    }
    char *text = cJSON_IsString(value) ? memory_checked(strdup(value->valuestring)) : json_print(value, false);
    if (!cJSON_IsString(value))
        text[strlen(text) - 1] = '\0';
    for (char *at = text; (at = strpbrk(at, "\t\r\n"));)
        *at = ' ';
    write_text(file, text);
    free(text);
}

void table_file_write_values(FILE *file, const cJSON *row) {
    for (const cJSON *value = row->child; value; value = value->next) {
        write_value(file, value);
        fputc(value->next ? ',' : '\n', file);
    }
}

typedef struct {
    RowHandler *handler;
    void *reader;
    Arena arena;
    LIST(const char *) cells;
    size_t row_bytes; /* read since a row last ended, to within a buffer */
} Parse;

enum { LONGEST_ROW_BYTES = 16000000 };

static void on_cell(void *text, size_t length, void *context) {
    Parse *parse = context;
    const char *cell = arena_format(&parse->arena, "%.*s", (int)length, length ? (const char *)text : "");
    LIST_PUSH(parse->cells, cell + (*cell == '\'' && needs_guard(cell)));
}

static void on_row(int terminator, void *context) {
    Parse *parse = context;
    (void)terminator;
    parse->handler(parse->reader, parse->cells.items, parse->cells.count);
    parse->cells.count = parse->row_bytes = 0;
    arena_clear(&parse->arena);
}

/* NULL if the file was read whole. */
static const char *find_flaw(FILE *file, const Parse *parse) {
    if (ferror(file))
        return files_cause();
    if (parse->row_bytes > LONGEST_ROW_BYTES)
        return "it is damaged, with a row of over 16 MB\nrun the scenario again";
    return fseek(file, -1, SEEK_END) != 0 || fgetc(file) != '\n' ? "it is cut short" : NULL;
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
    csv_set_blk_size(&parser, sizeof buffer); /* libcsv would grow a long cell by 128 bytes at a time */
    for (size_t length; parse.row_bytes <= LONGEST_ROW_BYTES && (length = fread(buffer, 1, sizeof buffer, file));) {
        parse.row_bytes += length;
        csv_parse(&parser, buffer, length, on_cell, on_row, &parse);
    }
    const char *flaw = find_flaw(file, &parse);
    if (!flaw)
        csv_fini(&parser, on_cell, on_row, &parse);
    const bool good = !flaw || error_set(error, "cannot read %s: %s", path, flaw);
    arena_clear(&parse.arena);
    csv_free(&parser);
    free(parse.cells.items);
    fclose(file);
    return good;
}
