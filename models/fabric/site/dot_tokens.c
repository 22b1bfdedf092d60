#include "models/fabric/site/dot_tokens.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

static void advance(DotTokens *tokens, size_t count) {
    for (; count; count--)
        tokens->line += *tokens->at++ == '\n';
}

static void skip_space(DotTokens *tokens) {
    for (;;) {
        advance(tokens, isgraph((unsigned char)*tokens->at) ? 0 : text_space_length(tokens->at));
        const char *at = tokens->at, *close = at[0] == '/' && at[1] == '*' ? strstr(at + 2, "*/") : NULL;
        if (at[0] == '#' || (at[0] == '/' && at[1] == '/'))
            advance(tokens, strcspn(at, "\n"));
        else if (close)
            advance(tokens, (size_t)(close + 2 - at));
        else
            return;
    }
}

static void keep(DotTokens *tokens, size_t *length) {
    if (*length + 1 < sizeof tokens->text.text)
        tokens->text.text[(*length)++] = *tokens->at;
    advance(tokens, 1);
}

/* A backslash escapes a quote or a line end, and "+" joins two texts. */
static DotTokenKind read_quoted(DotTokens *tokens, size_t *length) {
    for (bool is_joined = true; is_joined && *tokens->at == '"';) {
        for (advance(tokens, 1); *tokens->at != '"';) {
            if (!*tokens->at)
                return DOT_UNCLOSED;
            const bool is_escape = tokens->at[0] == '\\';
            if (is_escape && tokens->at[1] == '\n') {
                advance(tokens, 2);
                continue;
            }
            advance(tokens, is_escape && (tokens->at[1] == '"' || tokens->at[1] == '\\'));
            keep(tokens, length);
        }
        advance(tokens, 1);
        skip_space(tokens);
        is_joined = *tokens->at == '+';
        advance(tokens, is_joined);
        skip_space(tokens);
    }
    return DOT_QUOTED;
}

static DotTokenKind read_html(DotTokens *tokens, size_t *length) {
    advance(tokens, 1);
    for (size_t depth = 1; *tokens->at; keep(tokens, length)) {
        depth += *tokens->at == '<';
        if (*tokens->at == '>' && !--depth) {
            advance(tokens, 1);
            return DOT_QUOTED;
        }
    }
    return DOT_UNCLOSED;
}

static bool starts_edge(const char *at) {
    return at[0] == '-' && (at[1] == '-' || at[1] == '>');
}

/* Graphviz wants quotes round a name such as leaf-01, but its meaning is plain without them. */
static bool is_in_word(const char *at) {
    return isalnum((unsigned char)*at) || !isascii(*at) || *at == '_' || *at == '.' || (*at == '-' && !starts_edge(at));
}

void dot_tokens_next(DotTokens *tokens) {
    skip_space(tokens);
    tokens->token_line = *tokens->at ? tokens->line : tokens->token_line;
    size_t length = 0;
    if (!*tokens->at) {
        tokens->kind = DOT_END;
    } else if (*tokens->at == '"' || *tokens->at == '<') {
        tokens->kind = *tokens->at == '"' ? read_quoted(tokens, &length) : read_html(tokens, &length);
    } else if (is_in_word(tokens->at)) {
        for (tokens->kind = DOT_WORD; is_in_word(tokens->at);)
            keep(tokens, &length);
    } else {
        tokens->kind = starts_edge(tokens->at) ? DOT_EDGE : DOT_MARK;
        keep(tokens, &length);
        if (tokens->kind == DOT_EDGE)
            keep(tokens, &length);
    }
    tokens->text.text[length] = '\0';
}

bool dot_tokens_take(DotTokens *tokens, const char *text) {
    const bool found =
        (tokens->kind == DOT_WORD || tokens->kind == DOT_MARK) && strcasecmp(tokens->text.text, text) == 0;
    if (found)
        dot_tokens_next(tokens);
    return found;
}
