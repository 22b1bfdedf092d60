/* The filters that pick lines or fields by their place, or count them.
 *
 * Checked: against the machine's own, in tests/teaching/console/filters_test.c. */
#include "teaching/console/call.h"

#include <string.h>

#define BLANKS " \t"

enum { USUAL_COUNT = 10 };

static void print_range(Call *call, size_t first, size_t end) {
    for (size_t at = first; at < end && at < call->input.count; at++)
        fprintf(call->out, "%s\n", call->input.items[at]);
    call->most_lines = call->most_lines > MOST_LINES_ASKED ? call->most_lines : MOST_LINES_ASKED;
}

/* `sign` is the "+" or "-" before the number, or 0. */
static bool read_count(Call *call, size_t *count, char *sign) {
    const char *text = call_option(call, "-n");
    size_t bare;
    if (!text && call->word_count && words_number(call->words[0] + (*call->words[0] == '+'), &bare))
        text = call_take(call, 0);
    *sign = (char)(text && *text && strchr("+-", *text) ? *text : '\0');
    *count = USUAL_COUNT;
    return (!text || words_number(text + (*sign != '\0'), count) ||
            call_reject(call, "\"%s\" is not a number of lines", text)) &&
           call_takes_no_file(call);
}

static size_t all_but(const Call *call, size_t count) {
    return call->input.count > count ? call->input.count - count : 0;
}

static bool head(Call *call) {
    size_t count;
    char sign;
    if (!read_count(call, &count, &sign))
        return false;
    print_range(call, 0, sign == '-' ? all_but(call, count) : count);
    call->shows_end = false;
    return true;
}

static bool tail(Call *call) {
    size_t count;
    char sign;
    if (!read_count(call, &count, &sign))
        return false;
    print_range(call, sign == '+' ? count - (count > 0) : all_but(call, count), SIZE_MAX);
    return true;
}

static bool less(Call *call) {
    print_range(call, 0, SIZE_MAX);
    return call_takes_no_file(call);
}

/* With a separator of 0, the runs of characters between blanks. The caller frees the list. */
static Pieces fields_of(const char *line, char separator, Arena *arena) {
    Pieces fields = {0};
    for (char *rest = *line ? arena_format(arena, "%s", line) : NULL; rest;) {
        const char *field = strsep(&rest, separator ? (const char[]){separator, '\0'} : BLANKS);
        if (separator || *field)
            LIST_PUSH(fields, field);
    }
    return fields;
}

static bool wc(Call *call) {
    static const char *const options[] = {"-l", "-w", "-c"};
    size_t counts[COUNT_OF(options)] = {call->input.count}, shown = 0;
    LIST_EACH (line, call->input) {
        for (const char *at = *line; *(at += strspn(at, BLANKS)); at += strcspn(at, BLANKS))
            counts[1]++;
        counts[2] += strlen(*line) + 1;
    }
    for (size_t at = 0; at < COUNT_OF(options); at++)
        if (!call->options.count || call_option(call, options[at]))
            fprintf(call->out, "%s%*zu", shown++ ? " " : "", call->options.count == 1 ? 0 : 7, counts[at]);
    fputc('\n', call->out);
    return call_takes_no_file(call);
}

typedef struct {
    size_t first, last;
} Range;

typedef LIST(Range) Ranges;

/* Such as "1,3-5,7-". */
static bool read_ranges(const Call *call, const char *list, Ranges *ranges) {
    const Pieces items = words_cut(list, ',', call->arena);
    LIST_EACH (item, items) {
        const char *dash = strchr(*item, '-');
        Range range = {.first = 1, .last = SIZE_MAX};
        const bool good =
            (dash == *item || words_number(label_format("%.*s", (int)strcspn(*item, "-"), *item).text, &range.first)) &&
            (!dash || !dash[1] || words_number(dash + 1, &range.last));
        range.last = dash ? range.last : range.first;
        if (!good || !range.first || range.last < range.first)
            return call_reject(call, "\"%s\" is not a list such as 1,3-5", list);
        LIST_PUSH(*ranges, range);
    }
    return ranges->count || call_reject(call, "cut needs a list of fields or characters");
}

static bool ranges_hold(const Ranges *ranges, size_t number) {
    LIST_EACH (range, *ranges)
        if (number >= range->first && number <= range->last)
            return true;
    return false;
}

static void print_cut(const Call *call, const char *line, const Ranges *ranges, char separator) {
    const bool whole = separator && !strchr(line, separator);
    bool begun = false;
    if (whole && call_option(call, "-s"))
        return;
    for (size_t number = 1;; number++) {
        const size_t length = separator ? strcspn(line, (char[]){separator, '\0'}) : *line != '\0';
        if (whole || ranges_hold(ranges, number)) {
            fprintf(call->out, "%.*s%.*s", begun && separator, &separator, (int)length, line);
            begun = true;
        }
        if (!line[length])
            break;
        line += length + (separator != '\0');
    }
    fputc('\n', call->out);
}

static bool cut(Call *call) {
    const char *fields = call_option(call, "-f"), *characters = call_option(call, "-c");
    const char *separator = call_option(call, "-d") ? call_option(call, "-d") : "\t";
    if (!fields == !characters || strlen(separator) != 1)
        return call_reject(call, "cut needs either -f or -c, and a separator of one character");
    Ranges ranges = {0};
    const bool good = read_ranges(call, fields ? fields : characters, &ranges) && call_takes_no_file(call);
    for (size_t at = 0; good && at < call->input.count; at++)
        print_cut(call, call->input.items[at], &ranges, (char)(fields ? *separator : '\0'));
    free(ranges.items);
    return good;
}

/* The items of "{print $1, $NF}", or none for any other program. */
static Pieces read_program(const char *program, Arena *arena) {
    char *packed = arena_format(arena, "%s", program), *end = packed;
    for (; *program; program++)
        if (!strchr(BLANKS ";", *program))
            *end++ = *program;
    *end = '\0';
    if (!text_starts_with(packed, "{print$") || !text_ends_with(packed, "}"))
        return (Pieces){0};
    end[-1] = '\0';
    const Pieces items = words_cut(packed + strlen("{print"), ',', arena);
    size_t number;
    LIST_EACH (item, items)
        if (**item != '$' || (!text_equal(*item, "$NF") && !words_number(*item + 1, &number)))
            return (Pieces){0};
    return items;
}

static bool awk(Call *call) {
    const char *separator = call_option(call, "-F") ? call_option(call, "-F") : " ";
    const Pieces items = read_program(call->word_count ? call_take(call, 0) : "", call->arena);
    if (!items.count || strlen(separator) != 1)
        return call_reject(call, "awk only prints fields here, with a separator of one character; grep picks lines");
    LIST_EACH (line, call->input) {
        const Pieces fields = fields_of(*line, (char)(*separator == ' ' ? '\0' : *separator), call->arena);
        LIST_EACH (item, items) {
            const size_t number = text_equal(*item, "$NF") ? fields.count : strtoul(*item + 1, NULL, 10);
            const char *field = number && number <= fields.count ? fields.items[number - 1] : "";
            fprintf(call->out, "%s%s", item > items.items ? " " : "", number ? field : *line);
        }
        fputc('\n', call->out);
        free(fields.items);
    }
    return call_takes_no_file(call);
}

const Verb line_filters[] = {
    {.name = "head",
     .usage = "[-n LINES | -n -LINES]",
     .summary = "The first lines, or all but the last",
     .details = "",
     .options = "-n|--lines|-#: ",
     .run = head},
    {.name = "tail",
     .usage = "[-n LINES | -n +LINE]",
     .summary = "The last lines, or those from one on",
     .details = "",
     .options = "-n|--lines|-#: -f|--follow ",
     .run = tail},
    {.name = "wc",
     .usage = "[-l] [-w] [-c]",
     .summary = "How many lines, words and bytes",
     .details = "",
     .options = "-l|--lines -w|--words -c|--bytes ",
     .run = wc},
    {.name = "cut",
     .usage = "-d SEPARATOR -f LIST | -c LIST",
     .summary = "Some fields or characters of each line",
     .details = "",
     .options = "-d|--delimiter: -f|--fields: -c|-b|--characters: -s|--only-delimited ",
     .run = cut},
    {.name = "awk",
     .usage = "[-F SEPARATOR] '{print $1, $NF}'",
     .summary = "Some fields of each line",
     .details = "It takes no other program.",
     .options = "-F: ",
     .run = awk},
    {.name = "less",
     .usage = "",
     .summary = "Up to 200 lines, in place of 30",
     .details = "",
     .options = "-S -R ",
     .run = less},
    {0},
};
