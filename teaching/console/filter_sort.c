/* sort and uniq, as GNU's are in the C locale. Checked: against those, in tests/teaching/console/filters_test.c. */
#include "teaching/console/call.h"

#include <ctype.h>
#include <string.h>

#define BLANKS " \t"
#define MANNERS "bfghnrV"

typedef struct {
    size_t first, last; /* fields, from 1 */
    Label manner;       /* letters of MANNERS */
} Key;

typedef struct {
    Key keys[MOST_WORDS];
    size_t key_count;
    char separator; /* 0 where blanks part the fields */
    bool reverses, stable;
} Ordering;

/* A line, and the text of each of its keys. */
typedef struct {
    const char *text;
    const char **keys;
    size_t position;
} Line;

/* Where the field that starts at `at` ends. The blanks before a field belong to it. */
static const char *field_end(const char *at, char separator) {
    if (separator)
        return at + strcspn(at, (char[]){separator, '\0'});
    at += strspn(at, BLANKS);
    return at + strcspn(at, BLANKS);
}

static const char *field_start(const char *line, size_t field, char separator) {
    for (; field > 1 && *line; field--) {
        line = field_end(line, separator);
        line += separator && *line;
    }
    return line;
}

static const char *key_text(const char *line, const Key *key, char separator, Arena *arena) {
    const char *start = field_start(line, key->first, separator);
    const char *end = field_end(field_start(line, key->last, separator), separator);
    start += strchr(key->manner.text, 'b') ? strspn(start, BLANKS) : 0;
    return arena_format(arena, "%.*s", end > start ? (int)(end - start) : 0, start);
}

/* Text that is no number counts as 0, or with -g as less than any. */
static double number_of(const char *text, const char *manner) {
    static const char suffixes[] = "KMGTP";
    char *end;
    text += strspn(text, BLANKS);
    if (strchr(manner, 'g')) {
        const double value = strtod(text, &end);
        return end > text && !isnan(value) ? value : -INFINITY;
    }
    char digits[32];
    snprintf(digits, sizeof digits, "%.*s", (int)strspn(text, "-.0123456789"), text);
    const double value = strtod(digits, &end);
    const char after = text[end - digits];
    const char *suffix = after && strchr(manner, 'h') ? strchr(suffixes, after) : NULL;
    return suffix ? value * pow(1024, (double)(suffix - suffixes + 1)) : value;
}

static int compare_key(const char *a, const char *b, const char *manner) {
    if (strpbrk(manner, "ghn")) {
        const double first = number_of(a, manner), second = number_of(b, manner);
        return (first > second) - (first < second);
    }
    if (strchr(manner, 'V'))
        return strverscmp(a, b);
    while (strchr(manner, 'f') && *a && toupper((unsigned char)*a) == toupper((unsigned char)*b))
        a++, b++;
    return strchr(manner, 'f') ? toupper((unsigned char)*a) - toupper((unsigned char)*b) : strcmp(a, b);
}

static int compare_keys(const Line *a, const Line *b, const Ordering *ordering) {
    for (size_t at = 0; at < ordering->key_count; at++) {
        const char *manner = ordering->keys[at].manner.text;
        const int order = compare_key(a->keys[at], b->keys[at], manner);
        if (order)
            return strchr(manner, 'r') ? -order : order;
    }
    return 0;
}

static int compare_lines(const void *first, const void *second, void *context) {
    const Line *a = first, *b = second;
    const Ordering *ordering = context;
    int order = compare_keys(a, b, ordering);
    if (!order && !ordering->stable)
        order = ordering->reverses ? strcmp(b->text, a->text) : strcmp(a->text, b->text);
    return order ? order : (a->position > b->position) - (a->position < b->position);
}

/* "2", "2,3" or "2nr,2". A key with no letters of its own takes those of the options. */
static bool read_key(const Call *call, const char *text, Label usual, Key *key) {
    char *end;
    *key = (Key){.first = strtoul(text, &end, 10), .last = SIZE_MAX};
    key->manner = label_format("%.*s", (int)strspn(end, MANNERS), end);
    end += strspn(end, MANNERS);
    if (*end == ',')
        key->last = strtoul(end + 1, &end, 10);
    key->manner = label_format("%s%s", key->manner.text, end);
    key->manner = key->manner.text[0] ? key->manner : usual;
    return (isdigit((unsigned char)*text) && key->first && key->last && !end[strspn(end, MANNERS)]) ||
           call_reject(call, "\"%s\" is not a key here; write whole fields, from 1, as in -k2 or -k2,2nr", text);
}

static bool read_ordering(const Call *call, Ordering *ordering) {
    const char *separator = call_option(call, "-t");
    if (separator && strlen(separator) != 1)
        return call_reject(call, "the separator is one character");
    Label usual = {.text = {0}};
    for (const char *letter = MANNERS; *letter; letter++)
        if (call_option(call, (const char[]){'-', *letter, '\0'}))
            usual = label_format("%s%c", usual.text, *letter);
    *ordering = (Ordering){.keys = {{.first = 1, .last = SIZE_MAX, .manner = usual}},
                           .separator = (char)(separator ? *separator : '\0'),
                           .reverses = call_option(call, "-r"),
                           .stable = call_option(call, "-s") || call_option(call, "-u")};
    for (const TypedOption *option = call->options.items; option < call->options.items + call->options.count; option++)
        if (text_equal(option->name, "-k") &&
            !read_key(call, option->value, usual, &ordering->keys[ordering->key_count++]))
            return false;
    ordering->key_count += !ordering->key_count;
    return call_takes_no_file(call);
}

static bool sort(Call *call) {
    Ordering ordering = {0};
    if (!read_ordering(call, &ordering))
        return false;
    const size_t count = call->input.count;
    Line *lines = arena_adopt(call->arena, NEW(Line, count + 1));
    const char **keys = arena_adopt(call->arena, NEW(const char *, (count + 1) * ordering.key_count));
    for (size_t at = 0; at < count; at++) {
        lines[at] = (Line){.text = call->input.items[at], .keys = keys + at * ordering.key_count, .position = at};
        for (size_t key = 0; key < ordering.key_count; key++)
            lines[at].keys[key] = key_text(lines[at].text, &ordering.keys[key], ordering.separator, call->arena);
    }
    qsort_r(lines, count, sizeof(Line), compare_lines, &ordering);
    for (size_t at = 0; at < count; at++)
        if (!at || !call_option(call, "-u") || compare_keys(&lines[at - 1], &lines[at], &ordering))
            fprintf(call->out, "%s\n", lines[at].text);
    call->shows_end = false;
    return true;
}

static bool uniq(Call *call) {
    const Pieces *lines = &call->input;
    for (size_t first = 0, end = 0; first < lines->count; first = end) {
        while (end < lines->count && text_equal(lines->items[first], lines->items[end]))
            end++;
        if (call_option(call, end - first > 1 ? "-u" : "-d"))
            continue;
        if (call_option(call, "-c"))
            fprintf(call->out, "%7zu ", end - first);
        fprintf(call->out, "%s\n", lines->items[first]);
    }
    return call_takes_no_file(call);
}

const Verb sort_filters[] = {
    {.name = "sort",
     .usage = "[-nghVrfu] [-t SEPARATOR] [-k FIELD[,FIELD]]",
     .summary = "The lines in order",
     .details = "The hottest GPUs: dcgmi dmon | sort -nrk 2 | head. -V puts rack2 before rack10.",
     .options = "-n|--numeric-sort -g|--general-numeric-sort -h|--human-numeric-sort -V|--version-sort -r|--reverse "
                "-f|--ignore-case -b -u|--unique -s|--stable -k|--key: -t|--field-separator: ",
     .run = sort},
    {.name = "uniq",
     .usage = "[-c] [-d | -u]",
     .summary = "One of each run of equal lines",
     .details = "Xids by number: dmesg | grep -oE ': [0-9]+,' | sort | uniq -c",
     .options = "-c|--count -d|--repeated -u|--unique ",
     .run = uniq},
    {0},
};
