#include "teaching/console/words.h"

#include <ctype.h>
#include <string.h>

/* Word processors curl quotes. */
static size_t quote_length(const char *at) {
    static const char *const quotes[] = {"\"", "'", "\u2018", "\u2019", "\u201c", "\u201d"};
    for (size_t i = 0; i < COUNT_OF(quotes); i++)
        if (text_starts_with(at, quotes[i]))
            return strlen(quotes[i]);
    return 0;
}

/* NULL if a quote is left open. */
static const char *take_word(const char **at, Arena *arena) {
    char *word = arena_format(arena, "%s", *at), *end = word;
    bool quoted = false;
    while (**at && (quoted || (**at != '|' && !text_space_length(*at)))) {
        const size_t quote = quote_length(*at);
        quoted ^= quote > 0;
        if (quote)
            *at += quote;
        else
            *end++ = *(*at)++;
    }
    *end = '\0';
    return quoted ? NULL : word;
}

bool words_split(const char *line, Arena *arena, Pipe *pipe, Error *error) {
    *pipe = (Pipe){.first_text = ""};
    if (strlen(line) > LONGEST_LINE)
        return error_set(error, "the line is longer than %d bytes\nshorten it with a range, such as rack[0-7]",
                         LONGEST_LINE);
    line += text_starts_with(line, "$ ") ? strlen("$ ") : 0;
    Words *stage = pipe->stages;
    for (const char *at = line + text_space_length(line); *at && *at != '#'; at += text_space_length(at)) {
        if (*at == '|' && (!stage->count || ++stage == pipe->stages + MOST_STAGES))
            return error_set(error, "a | needs a command before it, and there may be %d\nwrite, say: dmesg | grep Xid",
                             MOST_STAGES - 1);
        if (*at == '|') {
            at++;
            continue;
        }
        if (stage->count == MOST_WORDS)
            return error_set(error, "a command has at most %d words\njoin parts with commas", MOST_WORDS);
        if (!(stage->words[stage->count++] = take_word(&at, arena)))
            return error_set(error, "a quote is not closed\nadd the other one");
        if (stage == pipe->stages)
            pipe->first_text = arena_format(arena, "%.*s", (int)(at - line), line);
    }
    pipe->count = (size_t)(stage - pipe->stages) + (stage->count > 0);
    return stage->count || stage == pipe->stages ||
           error_set(error, "a | needs a filter after it\nadd grep, sort, head, tail or wc");
}

char *words_tidy(const char *line, Arena *arena) {
    char *text = arena_format(arena, "%.*s", 2 * LONGEST_LINE, line + text_space_length(line));
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    for (size_t at = 0; (at += text_valid_length(text + at, length - at)) < length;)
        text[at] = '?';
    for (char *at = text; *at; at++)
        if (iscntrl((unsigned char)*at))
            *at = *at == '\t' ? ' ' : '?';
    return text;
}
