/* What may follow a bar: grep, sort, head, tail and wc. They work on text in memory, and start no program.
 *
 * grep takes plain text with ^, $ and |, because a regular expression could stall a server that others share. */
#pragma once

#include "teaching/console/words.h"

enum { USUAL_LINES = 30, MOST_LINES_SHOWN = 200 };

typedef enum { FILTER_GREP, FILTER_SORT, FILTER_HEAD, FILTER_TAIL, FILTER_WC, FILTER_KINDS } FilterKind;

typedef struct {
    const char *pattern;
    size_t number; /* of lines, or of the field to sort by */
    FilterKind kind;
    bool inverts, folds_case, counts, numeric;
} Filter;

extern const char *const filter_names[FILTER_KINDS];

bool filters_read(const Words *words, Filter *filter, Error *error);
/* Writes what the filters leave of `text`, which is overwritten in the process. If too many lines are left it writes
 * the first ones, or with `end` the last ones. */
void filters_apply(const Filter *filters, size_t count, char *text, bool end, FILE *out);
