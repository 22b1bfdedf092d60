#include "sim/input/records.h"

#include "sim/input/json.h"

#include <string.h>

enum { LARGEST_RECORD_BYTES = 64 * 1000 * 1000, QUOTED_BYTES = 40 };

typedef struct {
    Sheet sheet;
    size_t *record;
    SheetRowHandler *handler;
    void *reader;
    Lines headings; /* of the last record */
    Arena kept;     /* which owns them */
} Parse;

static const char *as_cell(Arena *arena, const cJSON *value) {
    if (cJSON_IsNumber(value))
        return arena_adopt(arena, strdup(json_digits(value->valuedouble).text));
    if (cJSON_IsString(value))
        return value->valuestring;
    return cJSON_IsNull(value) ? "" : arena_adopt(arena, cJSON_PrintUnformatted(value));
}

/* The members of nested objects count as the record's own. */
static void flatten(Sheet *sheet, const cJSON *object) {
    for (const cJSON *member = object->child; member; member = member->next) {
        if (cJSON_IsObject(member)) {
            flatten(sheet, member);
            continue;
        }
        LIST_PUSH(sheet->header, member->string);
        LIST_PUSH(sheet->cells, as_cell(sheet->arena, member));
    }
}

/* Whether they differ from the last record's. */
static bool remember_headings(Parse *parse) {
    const Sheet *sheet = &parse->sheet;
    bool same = *parse->record && parse->headings.count == sheet->header.count;
    for (size_t at = 0; same && at < sheet->header.count; at++)
        same = text_equal(parse->headings.items[at], sheet->header.items[at]);
    if (same)
        return false;
    arena_clear(&parse->kept);
    parse->headings.count = 0;
    LIST_EACH (heading, sheet->header)
        LIST_PUSH(parse->headings, arena_format(&parse->kept, "%s", *heading));
    return true;
}

static bool take_record(Parse *parse, const cJSON *record, Error *error) {
    Sheet *sheet = &parse->sheet;
    sheet->header.count = sheet->cells.count = 0;
    if (cJSON_IsObject(record))
        flatten(sheet, record);
    sheet->is_new_header = remember_headings(parse);
    const bool good = parse->handler(parse->reader, sheet, error);
    arena_clear(sheet->arena);
    *parse->record += good;
    return good;
}

/* A record; or, if it stands alone in the file, perhaps an object that holds the list of them. */
static bool take_value(Parse *parse, const cJSON *value, bool alone, Error *error) {
    const cJSON *list = alone && cJSON_IsObject(value) ? value->child : NULL;
    while (list && !(cJSON_IsArray(list) && cJSON_IsObject(list->child)))
        list = list->next;
    bool good = true;
    for (const cJSON *record = list ? list->child : value; good && record; record = record->next)
        good = take_record(parse, record, error);
    return good;
}

static const char *skip(const char *text, const char *marks) {
    return text + strspn(text, marks);
}

/* It quotes what leads up to `at`. */
static bool reject_syntax(const char *start, const char *at, Error *error) {
    if (at - start + QUOTED_BYTES >= LARGEST_RECORD_BYTES)
        return error_set(error, "this JSON object is larger than 64 MB\ngive a plain list, or a record to a line");
    const char *from = at - start > QUOTED_BYTES ? at - QUOTED_BYTES : start;
    Label near = label_format("%.*s", (int)(at - from + (ptrdiff_t)strnlen(at, 4)), from);
    for (char *end = near.text; (end = strchr(end, '\n'));)
        *end = ' ';
    return error_set(error, "this is not valid JSON, at the end of \"%s\"\ncorrect it; if it is cut short, remove it",
                     text_tidy(near.text).text);
}

static bool holds_data(const char *line) {
    line = skip(line, " \t");
    return *line && *line != '#' && !text_starts_with(line, "//") && !text_starts_with(line, "```");
}

/* The text that is still to be parsed: all of it, or a part that a stream tops up. */
typedef struct {
    const char *at, *end;
    TextStream *stream; /* NULL once there is no more */
    char *buffer;
    bool in_comment;
} Source;

/* Adds lines, but not comments, until `wanted` bytes are at hand or the stream ends. */
static void top_up(Source *source, size_t wanted) {
    size_t length = (size_t)(source->end - source->at);
    if (!source->stream || length >= wanted)
        return;
    char *buffer = memory_resize(NULL, wanted + TEXT_PIECE_BYTES + sizeof "\n");
    memcpy(buffer, source->at, length);
    TextPiece piece;
    while (length < wanted && text_stream_next(source->stream, &piece)) {
        source->in_comment = piece.starts_line ? !holds_data(piece.text) : source->in_comment;
        if (source->in_comment)
            continue;
        memcpy(buffer + length, piece.text, piece.length);
        length += piece.length;
        if (piece.ends_line)
            buffer[length++] = '\n';
    }
    buffer[length] = '\0';
    free(source->buffer);
    source->at = source->buffer = buffer;
    source->end = buffer + length;
    source->stream = length < wanted ? NULL : source->stream;
}

/* Returns the first byte that is not one of the marks, or NUL at the end. */
static char pass_over(Source *source, const char *marks) {
    while (!*(source->at = skip(source->at, marks)) && source->stream)
        top_up(source, TEXT_PIECE_BYTES);
    return *source->at;
}

/* A value that fails may only be cut short by the end of the text at hand, so it is tried again with more. */
static cJSON *parse_value(Source *source, Error *error) {
    for (;;) {
        const size_t at_hand = (size_t)(source->end - source->at);
        const char *rest = source->at;
        cJSON *value = cJSON_ParseWithLengthOpts(
            source->at, at_hand < LARGEST_RECORD_BYTES ? at_hand + 1 : LARGEST_RECORD_BYTES, &rest, false);
        if (value) {
            source->at = rest;
            return value;
        }
        if (!source->stream || at_hand >= LARGEST_RECORD_BYTES) {
            reject_syntax(source->at, rest, error);
            return NULL;
        }
        top_up(source, 2 * at_hand + TEXT_PIECE_BYTES);
    }
}

/* A list is parsed a record at a time, so that its tree is never in memory whole. */
static bool read_source(Source source, size_t *record, SheetRowHandler *handler, void *reader, Error *error) {
    Arena arena = {0};
    Parse parse = {
        .sheet = {.arena = &arena, .separator = ','}, .record = record, .handler = handler, .reader = reader};
    *record = 0;
    bool good = true, in_list = false;
    for (bool first = true; good && pass_over(&source, " \t\n,"); first = false) {
        if (*source.at == (in_list ? ']' : '[')) {
            in_list = !in_list;
            source.at++;
            continue;
        }
        cJSON *value = parse_value(&source, error);
        good = value && take_value(&parse, value, first && !pass_over(&source, " \t\n"), error);
        cJSON_Delete(value);
    }
    arena_clear(&parse.kept);
    free(source.buffer);
    free(parse.headings.items);
    free(parse.sheet.header.items);
    free(parse.sheet.cells.items);
    return good && (!in_list || error_set(error, "the list ends too early\nclose it with ], or get the whole file"));
}

bool records_read(const char *text, size_t *record, SheetRowHandler *handler, void *reader, Error *error) {
    return read_source((Source){.at = text, .end = text + strlen(text)}, record, handler, reader, error);
}

bool records_stream(TextStream *stream, size_t *record, SheetRowHandler *handler, void *reader, Error *error) {
    const char *nothing = "";
    return read_source((Source){.at = nothing, .end = nothing, .stream = stream}, record, handler, reader, error);
}

const char *records_json(Arena *arena, const Lines *lines) {
    size_t length = 0;
    LIST_EACH (line, *lines) {
        if (!holds_data(*line))
            continue;
        if (!length && !strchr("[{", *skip(*line, " \t")))
            return NULL;
        length += strlen(*line) + 1;
    }
    char *text = length ? arena_adopt(arena, NEW(char, length + 1)) : NULL;
    char *end = text;
    LIST_EACH (line, *lines)
        if (text && holds_data(*line))
            end = stpcpy(stpcpy(end, *line), "\n");
    return text;
}
