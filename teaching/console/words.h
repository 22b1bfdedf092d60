/* A line of the console, cut into commands at its bars and into words at its spaces. Bars and spaces in quotes do not
 * cut. */
#pragma once

#include "teaching/console/call.h"

enum { LONGEST_LINE = 400, MOST_STAGES = 6 };

typedef struct {
    const char *words[MOST_WORDS];
    size_t count;
} Words;

typedef struct {
    Words stages[MOST_STAGES];
    size_t count; /* 0 for a blank line or a comment */
    const char *first_text;
} Pipe;

/* The arena owns the texts. */
bool words_split(const char *line, Arena *arena, Pipe *pipe, Error *error);
/* A copy of the line without the space around it, and with a "?" for each byte that is a control character or not
 * UTF-8. */
char *words_tidy(const char *line, Arena *arena);
