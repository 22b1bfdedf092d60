/* Raw logs of Megatron and Megatron-DeepSpeed: the list of arguments, and the iterations. */
#include "analysis/calibration/training_log.h"

#include <ctype.h>
#include <string.h>

#define BATCH_FIELD "global batch size:"
#define DEEPSPEED_SETTING ":print]" /* DeepSpeed lists settings of its own, with some of the same names */

enum { MOST_ARGUMENTS = 4096 };

/* The line is `name ........ value`, and `dots` is where the name ends. */
static bool read_argument(Arena *arena, const char *text, const char *dots, cJSON *arguments, Error *error) {
    const char *name = dots, *start = dots + strspn(dots, " .");
    while (name > text && (isalnum((unsigned char)name[-1]) || name[-1] == '_'))
        name--;
    const Label key = label_format("%.*s", (int)(dots - name), name);
    const bool has_spaces = *start == '[' || *start == '(';
    const char *value = arena_format(arena, "%.*s", (int)strcspn(start, has_spaces ? "\t" : " \t"), start);
    const cJSON *earlier = json_get(arguments, key.text);
    if (!*value && megatron_shapes_the_job(key.text))
        return error_set(error, "%s has no value, as if its line had been split\nput the value back on this line",
                         key.text);
    if (earlier && megatron_shapes_the_job(key.text) && !text_equal(earlier->valuestring, value))
        return error_set(error, "a run with another %s starts here\ngive each run a file of its own", key.text);
    if (!earlier && cJSON_GetArraySize(arguments) < MOST_ARGUMENTS)
        cJSON_AddStringToObject(arguments, key.text, value);
    return true;
}

/* Megatron lists its arguments again when it restarts. */
static bool read_arguments(Arena *arena, const Lines *lines, cJSON *arguments, size_t *line, Error *error) {
    for (size_t next = 0; next < lines->count; next++) {
        const char *text = lines->items[next], *dots = strstr(text, " ...");
        if (dots && !strstr(text, DEEPSPEED_SETTING) && !read_argument(arena, text, dots, arguments, error)) {
            *line = next;
            return false;
        }
    }
    for (cJSON *argument = arguments->child, *next; argument; argument = next) {
        next = argument->next;
        if (text_equal(argument->valuestring, "None"))
            cJSON_Delete(cJSON_DetachItemViaPointer(arguments, argument));
    }
    return true;
}

/* The padded vocabulary is known only after the arguments are listed. */
static void add_vocabulary(const Lines *lines, cJSON *arguments) {
    LIST_EACH (line, *lines) {
        const char *size = strstr(*line, "padded vocab") ? strstr(*line, "(new size: ") : NULL;
        if (size && !json_get(arguments, "padded_vocab_size"))
            cJSON_AddStringToObject(arguments, "padded_vocab_size",
                                    label_format("%.0f", strtod(size + strlen("(new size: "), NULL)).text);
    }
}

/* While the batch ramps up, only the iterations at its last size count. */
static bool read_iterations(const Lines *lines, TrainingLog *log, size_t *line, Error *error) {
    for (size_t next = 0; next < lines->count; next++) {
        const char *field = strstr(lines->items[next], ITERATION_TIME);
        const char *batch = strstr(lines->items[next], BATCH_FIELD);
        if (!field)
            continue;
        char *end;
        const double time_s = strtod(field + strlen(ITERATION_TIME), &end) / 1e3;
        const double size = batch ? strtod(batch + strlen(BATCH_FIELD), NULL) : log->batch;
        *line = next;
        if (!(time_s > 0 && isfinite(time_s) && end[strspn(end, " ")] == '|'))
            return error_set(error, "the iteration's time is cut short or garbled\ncorrect it, or remove the line");
        if (size != log->batch) {
            log->times_s.count = 0;
            log->batch = size;
        }
        LIST_PUSH(log->times_s, time_s);
    }
    return true;
}

bool megatron_log_read(Measurements *set, const char *name, const Lines *lines, size_t *line, Error *error) {
    Arena arena = {0};
    Lines whole = {.items = arena_adopt(&arena, memory_copy(lines->items, lines->count, sizeof *lines->items)),
                   .count = lines->count};
    TrainingLog log = {.arguments = memory_checked(cJSON_CreateObject())};
    split_lines_rejoin(&arena, &whole);
    bool good =
        read_iterations(&whole, &log, line, error) && read_arguments(&arena, &whole, log.arguments, line, error);
    add_vocabulary(&whole, log.arguments);
    good = good && training_log_add(set, name, &whole, &log, line, error);
    training_log_destroy(&log);
    arena_clear(&arena);
    return good;
}
