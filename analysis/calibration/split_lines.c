/* With --label, srun starts each piece of a task's output with the task's number, even a piece that starts in the
 * middle of a line. Nothing marks such a piece, so it is known by the shape of the lines on either side. */
#include "analysis/calibration/training_log.h"

#include <string.h>

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

enum { MOST_LINES_BETWEEN = 64, MOST_PIECES = 8 };

/* Of a label such as " 12: "; 0 if the line has none. */
static size_t label_length(const char *text) {
    const size_t spaces = strspn(text, " "), digits = strspn(text + spaces, "0123456789");
    return digits && text_starts_with(text + spaces + digits, ": ") ? spaces + digits + strlen(": ") : 0;
}

/* The next line from the same task, or NULL. */
static char **next_of_task(const Lines *lines, size_t line) {
    const size_t label = label_length(lines->items[line]);
    for (size_t next = line + 1; label && next < lines->count && next <= line + MOST_LINES_BETWEEN; next++)
        if (strncmp(lines->items[next], lines->items[line], label) == 0)
            return &lines->items[next];
    return NULL;
}

/* As in "  seq_length ....", with or without a prefix of torchrun's such as "[default0]:". */
static bool starts_argument(const char *text) {
    if (*text == '[' && strstr(text, "]:"))
        text = strstr(text, "]:") + strlen("]:");
    const size_t name = text_starts_with(text, "  ") ? strspn(text + 2, NAME_LETTERS) : 0;
    return name && text_starts_with(text + 2 + name, " .");
}

static bool continues_argument(const char *first, const char *second) {
    const char *dots = strstr(first, " ..."), *value = dots ? dots + strspn(dots, " .") : "";
    if (starts_argument(second) || strstr(first, "arguments ---") || strstr(second, ITERATION_TIME))
        return false;
    if (!*value || (*value == '[' && !strchr(value, ']')))
        return true;
    return *second != '[' && !strchr(second, ' ');
}

static bool continues_iteration(const char *first, const char *second) {
    const char *bar = strrchr(first, '|');
    return (!bar || bar[1 + strspn(bar + 1, " ")]) && strchr(second, '|') && !strstr(second, ITERATION_TIME);
}

void split_lines_rejoin(Arena *arena, Lines *lines) {
    bool listing = false;
    for (size_t line = 0; line < lines->count; line++) {
        char **text = &lines->items[line];
        const size_t label = label_length(*text);
        const bool iteration = strstr(*text, ITERATION_TIME);
        listing = (listing || strstr(*text, "arguments ---") || starts_argument(*text + label)) && !iteration &&
                  !strstr(*text, "end of arguments");
        for (int piece = 1; piece < MOST_PIECES && (listing || iteration); piece++) {
            char **next = next_of_task(lines, line);
            if (!next || !(iteration ? continues_iteration : continues_argument)(*text + label, *next + label))
                break;
            *text = arena_format(arena, "%s%s", *text, *next + label);
            *next += strlen(*next);
        }
    }
}
