/* The words and marks of Graphviz's DOT language (graphviz.org/doc/info/lang.html). */
#pragma once

#include "sim/base/text.h"

typedef enum {
    DOT_END,
    DOT_WORD,   /* a bare name, which may be a keyword */
    DOT_QUOTED, /* a name in quotes or in angle brackets */
    DOT_EDGE,   /* "--" or "->" */
    DOT_MARK,   /* any other single character */
    DOT_UNCLOSED,
} DotTokenKind;

/* Start from `(DotTokens){.at = text, .line = 1}`, and take the first token. */
typedef struct {
    const char *at;
    size_t line; /* at `at` */
    DotTokenKind kind;
    Label text; /* cut short if it is longer than a label */
    size_t token_line;
} DotTokens;

void dot_tokens_next(DotTokens *tokens);
/* If the token is this mark or keyword, moves past it. */
bool dot_tokens_take(DotTokens *tokens, const char *text);
