/* Short texts for people: error messages, labels and "did you mean". All are values; none needs freeing. */
#pragma once

#include "sim/base/memory.h"

/* What went wrong and, after a newline, what to do about it. */
typedef struct {
    char text[1024];
} Error;

/* Always false, so that a caller can `return error_set(...)`. */
bool error_set(Error *error, const char *format, ...) PRINTF_LIKE(2);

/* Returned by value so that `label_format(...).text` can stand in an argument list. */
typedef struct {
    char text[512];
} Label;

Label label_format(const char *format, ...) PRINTF_LIKE(1);
/* Adds to a comma-separated list, which ends in "..." once it is full. */
void label_list(Label *label, const char *item);
/* 129024 as "129,024". */
Label label_count(double count);
/* "1 rack", "8 racks". */
Label label_plural(double count, const char *noun);
/* The neighbours of `value` among the multiples of `step`, or among the divisors of `whole`: "504 or 512". */
Label label_nearest_multiples(uint64_t value, uint64_t step);
Label label_nearest_divisors(uint64_t value, uint64_t whole);
/* Only divisors up to `most` count. */
Label label_nearest_divisors_up_to(uint64_t value, uint64_t whole, uint64_t most);

/* Finds what a mistyped word was meant to be. Start from `(Suggestion){.typed = word}`, offer it every valid word, and
 * then ask for the remedy. */
typedef struct {
    const char *typed;
    Label best, all;
    size_t best_distance;
} Suggestion;

void suggestion_offer(Suggestion *suggestion, const char *candidate);
/* `did you mean "racks"?` when a word is close, and otherwise the list of all. */
Label suggestion_remedy(const Suggestion *suggestion);

bool text_equal(const char *a, const char *b);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
/* Whether `word` is one of `words`, which have spaces between them. */
bool text_has_word(const char *words, const char *word);
/* Only the letters, in lower case: "Dry-bulb (C)" as "drybulbc". */
Label text_letters(const char *text);
/* Makes a user's text safe to quote: its first 80 bytes or so, with "?" for control characters and invalid UTF-8. */
Label text_tidy(const char *text);
/* Whether it is valid UTF-8 without any control character. */
bool text_is_one_line(const char *text);
/* The length of the leading part that is valid UTF-8. */
size_t text_valid_length(const char *text, size_t length);
/* Bytes of white space at `text`, counting the no-break and thin spaces that word processors leave behind. */
size_t text_space_length(const char *text);
