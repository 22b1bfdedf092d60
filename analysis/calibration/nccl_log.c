/* Text logs of nccl-tests, with whatever mpirun, srun and NCCL_DEBUG put before, between and into their lines. */
#include "analysis/calibration/nccl_run.h"

#include <ctype.h>
#include <string.h>

#define STARTING "Collective test starting: "
#define TIME_DIGITS 0.06 /* a time may be printed with as few as two digits */

enum { MOST_WORDS = 48 };

/* The test's own words in a line. They point into `copy`, so a `Words` must not be moved. */
typedef struct {
    Label copy;
    char *items[MOST_WORDS];
    size_t count;
} Words;

typedef struct {
    NcclFile file;
    const Lines *lines;
    NcclRun run;
    const char *command; /* the programs that lines have mentioned since the last run began; or NULL */
    bool has_settings;   /* the run has printed its "nThread" line */
    bool in_table, has_root;
    double time_unit_s;
} Reader;

/* Blanks the tags that launchers put even into the middle of a row, such as "[1,0]<stdout>:", and colour codes. */
static void blank_tags(char *text) {
    for (char *at = text; *at; at++) {
        const char *closers = *at == '[' ? "]" : *at == '<' ? ">" : *at == '\033' ? "m" : NULL;
        const char *end = closers ? strpbrk(at, closers) : NULL;
        if (end)
            memset(at, ' ', (size_t)(end - at) + 1 + (end[1] == ':'));
    }
}

/* A log that has been through a web page or a word processor has other kinds of space. */
static Label with_plain_spaces(const char *line) {
    Label plain = {.text = {0}};
    for (size_t length = 0; *line && length + 1 < sizeof plain.text; length++) {
        const size_t space = text_space_length(line);
        plain.text[length] = (char)(space ? ' ' : *line);
        line += space ? space : 1;
    }
    return plain;
}

/* NCCL's own messages run to the end of the line. The host's name that leads one may stay, stuck to the last word. */
static void split(const char *line, Words *words) {
    words->copy = with_plain_spaces(line);
    words->count = 0;
    char *rest = words->copy.text, *message = strstr(rest, "NCCL ");
    if (message)
        *message = '\0';
    blank_tags(rest);
    while (rest && words->count < MOST_WORDS) {
        char *word = strsep(&rest, " ");
        if (*word)
            words->items[words->count++] = word;
    }
}

static const char *word_at(const Words *words, size_t position) {
    return position < words->count ? words->items[position] : "";
}

/* `words->count` if the line lacks the word. */
static size_t position_of(const Words *words, const char *word) {
    size_t position = 0;
    while (position < words->count && !text_equal(words->items[position], word))
        position++;
    return position;
}

/* NaN unless the whole word is a number, after any label such as srun's "0:". */
static double number_at(const Words *words, size_t position) {
    const char *word = word_at(words, position);
    const char *label_end = strchr(word, ':');
    const char *digits = label_end && position == 0 ? label_end + 1 : word;
    char *end;
    const double value = strtod(digits, &end);
    return end > digits && !*end && isfinite(value) ? value : NAN;
}

/* 0 if the line lacks the word, or a count after it. */
static uint32_t count_after(const Words *words, const char *word, uint32_t most) {
    return (uint32_t)fmin(fmax(number_at(words, position_of(words, word) + 1), 0), most);
}

static bool is_type(const char *word) {
    static const char *const starts[] = {"half", "double", "float", "bfloat", "int", "uint", "char", "f8e", "fp8"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (text_starts_with(word, starts[i]))
            return true;
    return false;
}

/* The position of the type in a row of results, which follows the size and the count; 0 in any other line. */
static size_t type_position(const Words *words) {
    for (size_t i = 2; i < words->count; i++)
        if (is_type(words->items[i]) && number_at(words, i - 1) >= 0 && number_at(words, i - 2) >= 0)
            return i;
    return 0;
}

static bool is_header(const Words *words) {
    return position_of(words, "algbw") < words->count && position_of(words, "busbw") < words->count &&
           position_of(words, "type") < words->count;
}

/* What is left of a row that has lost its type: a size and a count, perhaps after srun's label. */
static bool is_broken_row(const Words *words) {
    const size_t first = text_ends_with(word_at(words, 0), ":");
    return number_at(words, first) >= 0 && (first + 1 == words->count || number_at(words, first + 1) >= 0);
}

static bool take_timing(const Reader *reader, const Words *words, size_t time, NcclRow *row) {
    row->time_s = number_at(words, time) * reader->time_unit_s;
    row->algbw_Bps = number_at(words, time + 1) * 1e9;
    row->busbw_Bps = number_at(words, time + 2) * 1e9;
    return row->time_s >= 0 && row->algbw_Bps >= 0 && row->busbw_Bps >= 0;
}

/* Among other numbers, a time is known by the bandwidth that follows from it. */
static bool find_timing(const Reader *reader, const Words *words, size_t first, NcclRow *row) {
    for (size_t time = first; time < words->count; time++)
        if (take_timing(reader, words, time, row) && row->time_s > 0 &&
            fabs(row->bytes / row->time_s - row->algbw_Bps) <= TIME_DIGITS * row->algbw_Bps + 1e7)
            return true;
    return false;
}

/* A row is printed in parts, before and after its test runs, so other output can break in. The times are then on a
 * later line, before the next row. */
static bool find_later_timing(const Reader *reader, size_t *line, NcclRow *row) {
    Words words;
    for (size_t next = *line + 1; next < reader->lines->count; next++) {
        split(reader->lines->items[next], &words);
        if (type_position(&words) || is_header(&words))
            break;
        if (find_timing(reader, &words, 0, row)) {
            *line = next;
            return true;
        }
    }
    return false;
}

static bool garbled(const Reader *reader, size_t line) {
    *reader->file.line = line;
    return error_set(reader->file.error, "this row of results is cut short or garbled\ncorrect it, or remove the line");
}

/* The out-of-place time comes first. Older releases print no reduction, or no root, where a test has none. */
static bool read_row(Reader *reader, const Words *words, size_t type, size_t *line) {
    const char *reduction = word_at(words, type + 1);
    const bool has_reduction = isalpha((unsigned char)*reduction);
    const size_t root = type + 1 + has_reduction;
    NcclRow row = {.bytes = number_at(words, type - 2),
                   .reduces = has_reduction && !text_starts_with(reduction, "none"),
                   .has_root = reader->has_root && isdigit((unsigned char)*word_at(words, root)),
                   .line = *line};
    if (!take_timing(reader, words, root + reader->has_root, &row) && !find_timing(reader, words, root, &row) &&
        !find_later_timing(reader, line, &row))
        return garbled(reader, row.line);
    if (row.bytes > 0 && row.time_s == 0)
        return garbled(reader, row.line);
    if (row.bytes > 0)
        LIST_PUSH(reader->run.rows, row);
    return true;
}

static bool begin_run(Reader *reader) {
    const bool added = nccl_file_add(&reader->file, &reader->run);
    reader->run.command = reader->command;
    reader->command = NULL;
    reader->has_settings = reader->in_table = false;
    return added;
}

/* "#  Rank  0 Group  0 Pid 71 on node1 device  0 [0000:1b:00] NVIDIA H100". Older releases lack the group and the pid.
 */
static bool is_rank(const Words *words) {
    const size_t rank = position_of(words, "Rank"), on = position_of(words, "on");
    return number_at(words, rank + 1) >= 0 && rank < on && text_equal(word_at(words, on + 2), "device");
}

static bool read_rank(Reader *reader, const Words *words, size_t line) {
    Arena *arena = &reader->file.set->arena;
    const size_t on = position_of(words, "on");
    Label gpu = {.text = {0}};
    for (size_t i = on + 4; i < words->count; i++)
        gpu = label_format("%s%s%s", gpu.text, *gpu.text ? " " : "", words->items[i]);
    if (reader->run.rows.count && !begin_run(reader))
        return false;
    LIST_PUSH(reader->run.ranks, (NcclRank){.rank = count_after(words, "Rank", MOST_GPUS),
                                            .group = count_after(words, "Group", UINT32_MAX),
                                            .device = count_after(words, "device", MOST_GPUS),
                                            .host = arena_format(arena, "%s", words->items[on + 1]),
                                            .gpu = arena_format(arena, "%s", gpu.text),
                                            .line = line});
    return true;
}

/* The first releases headed the size "bytes", and gave milliseconds. */
static bool read_header(Reader *reader, const Words *words, size_t line) {
    if (reader->run.rows.count && reader->command && !begin_run(reader))
        return false;
    reader->in_table = true;
    reader->has_root = position_of(words, "root") < words->count;
    reader->time_unit_s = position_of(words, "bytes") < words->count ? 1e-3 : 1e-6;
    reader->run.command = reader->run.command ? reader->run.command : reader->command;
    reader->command = NULL;
    *reader->file.line = line;
    return position_of(words, "cputime") == words->count || error_set(reader->file.error, NCCL_CPU_TIME);
}

static const char *program_in(const Reader *reader, const char *word) {
    const char *slash = strrchr(word, '/');
    return arena_format(&reader->file.set->arena, "%s", slash ? slash + 1 : word);
}

/* A program such as all_gather_perf, or the test that a wrapper script is given with -t. */
static void note_commands(Reader *reader, const Words *words) {
    for (size_t i = 0; i < words->count; i++) {
        if (!strstr(words->items[i], "_perf") && !(i && text_equal(words->items[i - 1], "-t")))
            continue;
        const char *program = program_in(reader, words->items[i]), *before = reader->command ? reader->command : "";
        if (!strstr(before, label_format(" %s ", program).text))
            reader->command =
                arena_format(&reader->file.set->arena, "%s", label_format("%s %s ", before, program).text);
    }
}

/* A run opens with its name, in newer releases, and then its settings. One that failed before its rows is dropped. */
static bool read_other(Reader *reader, const Words *words, const char *text) {
    if (strstr(text, STARTING)) {
        const bool begun = begin_run(reader);
        reader->run.program = program_in(reader, word_at(words, position_of(words, "starting:") + 1));
        return begun;
    }
    if (strstr(text, "nThread")) {
        const bool begun = (reader->run.program && !reader->has_settings) || begin_run(reader);
        reader->has_settings = true;
        return begun;
    }
    reader->in_table = reader->in_table && !strstr(text, "Avg bus bandwidth") && !strstr(text, "Out of bounds");
    if (!strstr(text, "Collective test"))
        note_commands(reader, words);
    return true;
}

/* What is left of a row after its out-of-place half, when other output has broken in there. */
static bool is_rest_of_row(const Reader *reader, const Words *words) {
    const NcclRun *run = &reader->run;
    NcclRow row = {.bytes = run->rows.count ? run->rows.items[run->rows.count - 1].bytes : 0};
    return find_timing(reader, words, 0, &row);
}

/* For a line outside any table. */
static bool check_is_no_row(const Reader *reader, const Words *words, size_t type, size_t line) {
    NcclRow row = {.bytes = number_at(words, type - 2)};
    *reader->file.line = line;
    return !find_timing(reader, words, type, &row) ||
           error_set(reader->file.error, "this row of results has no headings above it\nrestore the line that names "
                                         "the columns, or remove the row");
}

static bool read_line(Reader *reader, size_t *line) {
    const char *text = reader->lines->items[*line];
    Words words;
    split(text, &words);
    const size_t type = type_position(&words);
    if (type && reader->in_table)
        return read_row(reader, &words, type, line);
    if (type && !check_is_no_row(reader, &words, type, *line))
        return false;
    if (is_rank(&words))
        return read_rank(reader, &words, *line);
    if (is_header(&words))
        return read_header(reader, &words, *line);
    if (reader->in_table && is_broken_row(&words) && !is_rest_of_row(reader, &words))
        return garbled(reader, *line);
    return read_other(reader, &words, with_plain_spaces(text).text);
}

bool nccl_log_read(Measurements *set, const char *name, const Lines *lines, size_t *line, Error *error) {
    Reader reader = {
        .file = {.set = set, .name = name, .line = line, .error = error}, .lines = lines, .time_unit_s = 1e-6};
    bool good = true;
    *line = 0;
    for (size_t at = 0; good && at < lines->count; at++)
        good = read_line(&reader, &at);
    good = good && nccl_file_add(&reader.file, &reader.run) && nccl_file_finish(&reader.file);
    nccl_run_clear(&reader.run);
    return good;
}
