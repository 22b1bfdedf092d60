#include "teaching/console/filters.h"

#include <ctype.h>
#include <string.h>

const char *const filter_names[FILTER_KINDS] = {"grep", "sort", "head", "tail", "wc"};

static const char *const flags[FILTER_KINDS] = {"vicEFe", "nrkg", "n", "n", "l"};
static const char *const usages[FILTER_KINDS] = {"grep [-v] [-i] [-c] TEXT", "sort [-n] [-r] [-k FIELD]",
                                                 "head [-n LINES]", "tail [-n LINES]", "wc -l"};

typedef struct {
    const char *text, *key;
    double value;
    size_t position;
} Line;

typedef LIST(Line) Screen;

/* Letters, which may be followed by a number. */
static bool read_flags(const char *word, Filter *filter) {
    for (; *word && !isdigit((unsigned char)*word); word++) {
        if (!strchr(flags[filter->kind], *word))
            return false;
        filter->inverts |= *word == 'v' || *word == 'r';
        filter->folds_case |= *word == 'i';
        filter->counts |= *word == 'c';
        filter->numeric |= *word == 'n' || *word == 'g';
    }
    char *end;
    const unsigned long number = strtoul(word, &end, 10);
    filter->number = *word ? number : filter->number;
    return !*word || (filter->kind != FILTER_GREP && (!*end || *end == ','));
}

bool filters_read(const Words *words, Filter *filter, Error *error) {
    Suggestion suggestion = {.typed = words->words[0]};
    FilterKind kind = 0;
    for (; kind < FILTER_KINDS && !text_equal(filter_names[kind], suggestion.typed); kind++)
        suggestion_offer(&suggestion, filter_names[kind]);
    if (kind == FILTER_KINDS)
        return error_set(error, "there is no filter \"%s\"\n%s", suggestion.typed, suggestion_remedy(&suggestion).text);
    *filter = (Filter){.kind = kind, .number = kind == FILTER_SORT ? 1 : 10, .counts = kind == FILTER_WC};
    for (size_t at = 1; at < words->count; at++) {
        const char *word = words->words[at];
        if (kind == FILTER_GREP && !filter->pattern && (*word != '-' || !word[1]))
            filter->pattern = word;
        else if ((*word != '-' && !isdigit((unsigned char)*word)) || !read_flags(word + (*word == '-'), filter))
            return error_set(error, "%s does not take \"%s\"\nusage: %s; put text with spaces in quotes",
                             filter_names[kind], word, usages[kind]);
    }
    if (kind == FILTER_GREP && filter->pattern && (strstr(filter->pattern, ".*") || strstr(filter->pattern, "[0-9")))
        return error_set(error, "grep takes plain text here, with ^, $ and |\nuse one grep after another");
    return kind != FILTER_GREP || filter->pattern || error_set(error, "grep needs a text\nusage: %s", usages[kind]);
}

static bool begins_with(const char *text, const char *piece, size_t length, bool folds_case) {
    return (folds_case ? strncasecmp(text, piece, length) : strncmp(text, piece, length)) == 0;
}

static bool holds(const char *line, const char *piece, size_t length, bool folds_case) {
    const bool at_start = length && *piece == '^';
    const bool at_end = length > at_start && piece[length - 1] == '$';
    const size_t size = strlen(line);
    length -= (size_t)at_start + at_end;
    for (size_t at = at_end && size > length ? size - length : 0; at + length <= size && !(at_start && at); at++)
        if (begins_with(line + at, piece + at_start, length, folds_case))
            return true;
    return false;
}

static bool matches(const Filter *filter, const char *line) {
    for (const char *piece = filter->pattern;; piece++) {
        const size_t length = strcspn(piece, "|");
        if (holds(line, piece, length - (length && piece[length] && piece[length - 1] == '\\'), filter->folds_case))
            return true;
        if (!*(piece += length))
            return false;
    }
}

static int compare_lines(const void *first, const void *second, void *context) {
    const Line *a = first, *b = second;
    const Filter *filter = context;
    const int order = filter->numeric ? (a->value > b->value) - (a->value < b->value) : strverscmp(a->key, b->key);
    if (!order)
        return (a->position > b->position) - (a->position < b->position);
    return filter->inverts ? -order : order;
}

static void sort(Filter filter, Screen *screen) {
    LIST_EACH (line, *screen) {
        const char *key = line->text + strspn(line->text, " ");
        for (size_t field = 1; field < filter.number && *key; field++) {
            key += strcspn(key, " ");
            key += strspn(key, " ");
        }
        char *end;
        const double value = strtod(key, &end);
        const bool heading = line == screen->items;
        /* Without a number, a heading sorts first and any other line last. */
        const double otherwise = heading == filter.inverts ? INFINITY : -INFINITY;
        *line = (Line){.text = line->text,
                       .key = key,
                       .value = end > key && !isnan(value) ? value : otherwise,
                       .position = (size_t)(line - screen->items)};
    }
    if (screen->count)
        qsort_r(screen->items, screen->count, sizeof(Line), compare_lines, &filter);
}

static bool keeps(const Filter *filter, const Screen *screen, size_t at) {
    if (filter->kind == FILTER_GREP)
        return matches(filter, screen->items[at].text) != filter->inverts;
    if (filter->kind == FILTER_HEAD)
        return at < filter->number;
    return filter->kind != FILTER_TAIL || screen->count - at <= filter->number;
}

static void apply(const Filter *filter, Screen *screen, Arena *arena) {
    size_t kept = 0;
    if (filter->kind == FILTER_SORT)
        sort(*filter, screen);
    for (size_t at = 0; at < screen->count; at++)
        if (keeps(filter, screen, at))
            screen->items[kept++] = screen->items[at];
    screen->count = filter->counts ? 0 : kept;
    if (filter->counts)
        LIST_PUSH(*screen, (Line){.text = arena_format(arena, "%zu", kept)});
}

void filters_apply(const Filter *filters, size_t count, char *text, bool end, FILE *out) {
    Screen screen = {0};
    Arena arena = {0};
    size_t most = USUAL_LINES;
    while (strchr(text, '\n')) {
        char *line = strsep(&text, "\n");
        LIST_PUSH(screen, (Line){.text = line});
    }
    for (size_t at = 0; at < count; at++) {
        apply(&filters[at], &screen, &arena);
        most = filters[at].kind == FILTER_HEAD || filters[at].kind == FILTER_TAIL ? MOST_LINES_SHOWN : most;
        end = end && filters[at].kind != FILTER_SORT && filters[at].kind != FILTER_HEAD;
    }
    const size_t hidden = screen.count > most ? screen.count - most : 0;
    const Label note = label_format("... %s %s: narrow it down with a part or with | grep, sort, head or tail\n",
                                    label_count((double)hidden).text, end ? "earlier" : "more");
    fputs(hidden && end ? note.text : "", out);
    for (size_t at = 0; at < screen.count - hidden; at++)
        fprintf(out, "%s\n", screen.items[at + (end ? hidden : 0)].text);
    fputs(hidden && !end ? note.text : "", out);
    free(screen.items);
    arena_clear(&arena);
}
