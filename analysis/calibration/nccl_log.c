/* Raw logs of nccl-tests, with whatever mpirun, srun and NCCL_DEBUG put between and before their lines. */
#include "analysis/calibration/measurements.h"

#include <ctype.h>
#include <string.h>

enum { MOST_WORDS = 24 };

typedef struct {
    char *items[MOST_WORDS];
    size_t count;
} Words;

static Words split(Label *line) {
    Words words = {0};
    char *rest = line->text;
    while (rest && words.count < MOST_WORDS) {
        char *word = strsep(&rest, " \t");
        if (*word)
            words.items[words.count++] = word;
    }
    return words;
}

/* NaN unless the whole word is a number. */
static double number_in(const char *word) {
    char *end;
    const double value = strtod(word, &end);
    return end > word && !*end && isfinite(value) ? value : NAN;
}

static bool is_type(const char *word) {
    return text_equal(word, "half") || text_equal(word, "double") || text_starts_with(word, "float") ||
           text_starts_with(word, "bfloat") || text_starts_with(word, "int") || text_starts_with(word, "uint") ||
           text_starts_with(word, "f8e");
}

/* The position of the type in a row of results, which follows the size and the count; 0 in any other line. */
static size_t type_position(const Words *words) {
    for (size_t i = 2; i < words->count; i++)
        if (is_type(words->items[i]) && isdigit((unsigned char)*words->items[i - 1]) &&
            isfinite(number_in(words->items[i - 1])))
            return i;
    return 0;
}

typedef struct {
    const char *op; /* where its name starts, or NULL */
    uint32_t ranks;
    bool has_root, has_rows, in_table;
} Run;

static void note_header(const char *line, Run *run) {
    const char *rank = strstr(line, " Rank "), *started = strstr(line, "Collective test starting: ");
    if (run->has_rows && (started || strstr(line, "nThread")))
        *run = (Run){0};
    if (started)
        run->op = started + strlen("Collective test starting: ");
    if (rank && strstr(line, " Pid "))
        run->ranks = (uint32_t)fmax(run->ranks, fmin(MOST_GPUS, strtod(rank + strlen(" Rank "), NULL) + 1));
    if (strstr(line, "algbw") && strstr(line, "size")) {
        run->has_root = strstr(line, "root") != NULL;
        run->in_table = true;
    }
    run->in_table = run->in_table && !strstr(line, "Avg bus bandwidth");
}

/* Older logs do not name their operation, but their files often do. */
static bool find_op(const Measurements *set, const Run *run, const char *name, CollectiveOp *op, Error *error) {
    const char *logged = run->op ? run->op : name;
    const char *said = set->options.op ? set->options.op : logged;
    for (*op = 0; collective_op_names[*op]; ++*op)
        if (strstr(said, collective_op_names[*op]))
            return true;
    if (said == run->op)
        return error_set(error, "rackcast does not model the operation of %.40s\nleave this log out", said);
    return error_set(error,
                     "the log does not name an operation that rackcast models\nadd --op, such as --op all_reduce");
}

static bool garbled(Error *error) {
    return error_set(error, "this row of results is cut short or garbled\ncorrect it, or remove the line");
}

static size_t time_position(const Run *run, const Words *words, size_t type) {
    const bool has_reduction = type + 1 < words->count && isalpha((unsigned char)*words->items[type + 1]);
    return type + 1 + has_reduction + run->has_root;
}

/* The first word after a launcher's prefix. */
static size_t first_position(const Words *words) {
    return words->count && text_ends_with(words->items[0], ":");
}

static bool starts_like_a_row(const Words *words) {
    const size_t first = first_position(words);
    return first < words->count && isfinite(number_in(words->items[first])) &&
           (first + 1 == words->count || isdigit((unsigned char)*words->items[first + 1]));
}

/* A row is begun before its test runs, so NCCL_DEBUG can break in. Its times then start the next line of the test's
 * own, which is split into `copy`. */
static void rejoin(const Lines *lines, size_t *line, size_t time, Words *words, Label *copy) {
    if (time > words->count || (time < words->count && number_in(words->items[time]) > 0))
        return;
    for (size_t next = *line + 1; next < lines->count; next++) {
        *copy = label_format("%s", lines->items[next]);
        const Words rest = split(copy);
        if (strstr(lines->items[next], "NCCL ") || !starts_like_a_row(&rest))
            continue;
        if (type_position(&rest))
            return;
        words->count = time - (*rest.items[first_position(&rest)] == '-'); /* the root may come with them */
        for (size_t i = first_position(&rest); i < rest.count && words->count < MOST_WORDS; i++)
            words->items[words->count++] = rest.items[i];
        *line = next;
        return;
    }
}

static bool read_result(Measurements *set, const char *name, const Run *run, const Words *words, size_t type,
                        Error *error) {
    const size_t time = time_position(run, words, type);
    const char *size = strrchr(words->items[type - 2], ':');
    const Measurement measurement = {.series = name,
                                     .measured_s = time + 2 < words->count ? number_in(words->items[time]) * 1e-6 : NAN,
                                     .bytes = number_in(size ? size + 1 : words->items[type - 2])};
    CollectiveRun collective = {.algorithm = ALGORITHM_FASTEST,
                                .gpus = set->options.gpus ? set->options.gpus : run->ranks,
                                .per_domain = set->options.per_domain};
    if (!(measurement.measured_s > 0 && measurement.bytes >= 0))
        return garbled(error);
    if (!collective.gpus)
        return error_set(error, "the log does not list its ranks\nadd --gpus");
    if (measurement.bytes == 0)
        return true;
    if (!find_op(set, run, name, &collective.op, error))
        return false;
    Recipe recipe = {.arena = &set->arena};
    recipe_remove(&recipe, "jobs");
    const bool added = measurements_add_collective(set, measurement, &recipe, collective, error);
    free(recipe.overrides.items);
    return added;
}

bool nccl_log_read(Measurements *set, const char *name, const Lines *lines, size_t *line, Error *error) {
    Run run = {0};
    const size_t before = set->all.count;
    for (*line = 0; *line < lines->count; ++*line) {
        Label copy = label_format("%s", lines->items[*line]), continuation;
        Words words = split(&copy);
        const bool debug = strstr(lines->items[*line], "NCCL "), is_row = run.in_table && starts_like_a_row(&words);
        const size_t type = debug && !is_row ? 0 : type_position(&words);
        if (is_row && !type)
            return garbled(error);
        if (debug && type)
            rejoin(lines, line, time_position(&run, &words, type), &words, &continuation);
        if (!type)
            note_header(lines->items[*line], &run);
        else if (!read_result(set, name, &run, &words, type, error))
            return false;
        run.has_rows = run.has_rows || type;
    }
    *line = 0;
    return set->all.count > before ||
           error_set(error, "this nccl-tests log has no results\ngive one of a test that finished");
}
