#include "models/demand/history_file.h"

#include "models/demand/sacct_lines.h"
#include "models/demand/swf.h"

#include <math.h>
#include <string.h>

enum { MOST_TITLE_LINES = 50, LONGEST_HEADER_BYTES = 1 << 14, FEWEST_COLUMNS = 3 };

static const char separators[] = "|\t;,";

/* Where the rows begin, and how they are split. */
typedef struct {
    Sheet sheet; /* with its header, whose list is to be freed */
    size_t first_row;
    size_t found; /* fields that its headings give */
} Layout;

/* Headings hold no separators, so their quotes only need taking off. */
static Sheet split_header(const char *line, char separator, Arena *arena) {
    Sheet sheet = {.arena = arena, .separator = (unsigned char)separator};
    for (const char *at = line, *end; at; at = *end ? end + 1 : NULL) {
        at += strspn(at, " ");
        const char *quote = *at == '"' && separator != '|' ? strchr(at + 1, '"') : NULL;
        end = quote ? quote : at;
        end += strcspn(end, (char[]){separator, '\0'});
        const char *last = end;
        at += *at == '"';
        while (last > at && strchr("\" ,", last[-1]))
            last--;
        LIST_PUSH(sheet.header, arena_format(arena, "%.*s", (int)(last - at), at));
    }
    return sheet;
}

/* The line, and the separator, that give the most headings that mean something. */
static Layout find_header(const Lines *lines, const cJSON *key, Arena *arena) {
    Layout best = {0};
    for (size_t line = 0; line < lines->count && line <= MOST_TITLE_LINES; line++)
        for (const char *separator = separators; *separator; separator++) {
            if (!strchr(lines->items[line], *separator) || strlen(lines->items[line]) > LONGEST_HEADER_BYTES)
                continue;
            Layout tried = {.sheet = split_header(lines->items[line], *separator, arena), .first_row = line + 1};
            const Columns columns = columns_find(&tried.sheet, key);
            tried.found = columns_count_found(&columns);
            free(tried.found > best.found ? best.sheet.header.items : tried.sheet.header.items);
            best = tried.found > best.found ? tried : best;
        }
    return best;
}

static size_t count_of(const char *line, char mark) {
    size_t count = 0;
    for (; *line; line++)
        count += *line == mark;
    return count;
}

/* For a file whose columns the scenario lists. A first line without a digit is a header in other words. */
static bool lay_out_listed(const Lines *lines, Layout *layout, Error *error) {
    const size_t columns = layout->sheet.header.count;
    size_t most = 0;
    for (size_t line = 0; line < lines->count && line <= MOST_TITLE_LINES; line++)
        for (const char *separator = separators; *separator && strpbrk(lines->items[line], "0123456789"); separator++) {
            const size_t cells = count_of(lines->items[line], *separator) + 1;
            if (cells > 1 && (cells >= columns || (*separator == '|' && cells > FEWEST_COLUMNS))) {
                layout->sheet.separator = (unsigned char)*separator;
                layout->first_row = line;
                return true;
            }
            most = cells > most ? cells : most;
        }
    return error_set(
        error, "\"columns\" lists %zu, but its rows have at most %s\nlist the columns that it has; sacct needs -P",
        columns, label_plural((double)most, "cell").text);
}

/* For a file in which no header was found. */
static bool explain_form(const Lines *lines, Error *error) {
    const char *first = "";
    for (size_t line = 0; line < lines->count && line <= MOST_TITLE_LINES; line++) {
        const char *text = lines->items[line];
        first = *first ? first : text + strspn(text, " \t");
        if (line && text_starts_with(text, "---") && strstr(text, "- -") && strstr(lines->items[line - 1], "NodeName"))
            return error_set(error, "this is a log of nodes' faults, and not a list of jobs\ngive it as faults.replay");
        if (text_starts_with(text, "---") && strstr(text, "- -"))
            return error_set(
                error,
                "it has columns of fixed width, in which sacct cuts values short\nadd -P, as in: " SACCT_COMMAND);
    }
    if (!*first)
        return error_set(error, "it is empty\ngive a row for each job, as from: " SACCT_COMMAND);
    if (*first == '[' || *first == '{')
        return error_set(error, "it is JSON, and not a table of jobs\ngive a CSV file, or the output of: " SACCT_COMMAND
                                ". A log of faults belongs in faults.replay");
    if (count_of(first, '|') >= FEWEST_COLUMNS)
        return error_set(error, "it has no header\nrun sacct without -n, or give what followed its -o as \"columns\"");
    return error_set(error, "no line names its columns\nstart it with a header such as submit,run,gpus, or list its "
                            "columns as \"columns\"");
}

static bool lay_out(const Lines *lines, const cJSON *key, Arena *arena, Layout *layout, Error *error) {
    Sheet listed = {.arena = arena};
    columns_list_headings(key, &listed);
    *layout = find_header(lines, key, arena);
    if (!listed.header.count)
        return layout->found > 1 ||
               (layout->found && layout->first_row == 1 && !strpbrk(lines->items[0], "0123456789")) ||
               explain_form(lines, error);
    const Columns own = columns_find(&layout->sheet, NULL);
    if (columns_check(&own, &layout->sheet, NULL, error)) {
        free(listed.header.items);
        return true;
    }
    free(layout->sheet.header.items);
    *layout = (Layout){.sheet = listed};
    return lay_out_listed(lines, layout, error);
}

/* A failure leaves the index of the bad line in `*line`, if there is one. */
static bool read_table(RowReader *reader, TextStream *stream, const Lines *preview, size_t *line, Error *error) {
    Arena arena = {0};
    Layout layout;
    const cJSON *key = reader->options->columns;
    bool good = lay_out(preview, key, &arena, &layout, error);
    reader->columns = columns_find(&layout.sheet, key);
    reader->moments.order = dates_guess_order(preview);
    reader->moments.is_sacct = reader->columns.is_sacct;
    good = good && columns_check(&reader->columns, &layout.sheet, key, error);
    *line = good ? layout.first_row : SIZE_MAX;
    if (good && layout.sheet.separator != '|') {
        good = sheet_stream_rows(layout.sheet, stream, line, history_rows_take, reader, error); /* frees the header */
    } else {
        good = good && sacct_lines_read(reader, layout.sheet, stream, preview, line, error);
        free(layout.sheet.header.items);
    }
    *line = good ? SIZE_MAX : *line;
    good = good && cell_check_moments(&reader->moments, error);
    History *history = reader->history;
    history->format = reader->columns.is_sacct ? HISTORY_SACCT : HISTORY_TABLE;
    history->is_dated = reader->moments.saw_dates;
    history->lacks_submit =
        reader->columns.at[FIELD_SUBMIT] == NO_COLUMN && reader->columns.at[FIELD_WAIT] == NO_COLUMN;
    arena_clear(&arena);
    return good;
}

bool history_file_read(const char *path, const HistoryOptions *options, History *history, Error *error) {
    Arena arena = {0};
    Lines preview = {0};
    TextStream *stream = text_stream_open(path);
    text_stream_preview(stream, &arena, &preview);
    RowReader *reader = arena_adopt(&arena, NEW(RowReader, 1));
    *reader = (RowReader){.path = path, .options = options, .history = history};
    history->latest_s = -INFINITY;
    size_t line = 0;
    Error cause;
    const bool good = !options->columns && swf_is_its_form(&preview)
                          ? swf_read(stream, options, history, &line, &cause)
                          : read_table(reader, stream, &preview, &line, &cause);
    if (!good)
        error_set(error, "%s%s: %s", path, line == SIZE_MAX ? "" : label_format(", line %zu", line + 1).text,
                  cause.text);
    free(preview.items);
    arena_clear(&arena);
    return text_stream_close(stream, error) && good;
}
