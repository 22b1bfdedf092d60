#include "sim/base/text.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Cuts a text that overflowed its buffer at a character boundary. */
__attribute__((format(printf, 3, 0))) static void format_into(char *buffer, size_t size, const char *format,
                                                              va_list arguments) {
    if (vsnprintf(buffer, size, format, arguments) >= (int)size)
        buffer[text_valid_length(buffer, size - 1)] = '\0';
}

bool error_set(Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    format_into(error->text, sizeof error->text, format, arguments);
    va_end(arguments);
    return false;
}

Label label_format(const char *format, ...) {
    Label label;
    va_list arguments;
    va_start(arguments, format);
    format_into(label.text, sizeof label.text, format, arguments);
    va_end(arguments);
    return label;
}

void label_list(Label *label, const char *item) {
    const size_t used = strlen(label->text);
    if (text_ends_with(label->text, "..."))
        return;
    const bool fits = used + strlen(item) + sizeof ", , ..." <= sizeof label->text;
    snprintf(label->text + used, sizeof label->text - used, "%s%s", used ? ", " : "", fits ? item : "...");
}

Label label_count(double count) {
    char digits[320];
    const int length = snprintf(digits, sizeof digits, "%.0f", count);
    Label label = {.text = {0}};
    char *out = label.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0 && isdigit((unsigned char)digits[i - 1]))
            *out++ = ',';
        *out++ = digits[i];
    }
    return label;
}

Label label_plural(double count, const char *noun) {
    return label_format("%s %s%s", label_count(count).text, noun, count == 1 ? "" : "s");
}

static Label either(uint64_t below, uint64_t above) {
    if (below && above)
        return label_format("%" PRIu64 " or %" PRIu64, below, above);
    return label_format("%" PRIu64, below ? below : above);
}

Label label_nearest_multiples(uint64_t value, uint64_t step) {
    return either(value / step * step, (value / step + 1) * step);
}

Label label_nearest_divisors(uint64_t value, uint64_t whole) {
    return label_nearest_divisors_up_to(value, whole, whole);
}

Label label_nearest_divisors_up_to(uint64_t value, uint64_t whole, uint64_t most) {
    uint64_t below = 0, above = 0;
    for (uint64_t small = 1; small * small <= whole; small++) {
        const uint64_t pair[] = {small, whole / small};
        for (size_t i = 0; i < 2 && whole % small == 0; i++) {
            if (pair[i] < value && pair[i] > below)
                below = pair[i];
            if (pair[i] > value && pair[i] <= most && (!above || pair[i] < above))
                above = pair[i];
        }
    }
    return either(below, above);
}

/* Optimal string alignment, ignoring case: swapping two neighbours is one edit. */
static size_t edit_distance(const char *a, const char *b) {
    enum { LONGEST = 96 };
    const size_t rows = strnlen(a, LONGEST), columns = strnlen(b, LONGEST);
    uint8_t cost[LONGEST + 1][LONGEST + 1] = {{0}};
    for (size_t i = 0; i <= rows; i++)
        for (size_t j = 0; j <= columns; j++) {
            int best = (int)(i + j);
            if (i > 0 && j > 0) {
                best = cost[i - 1][j - 1] + (tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]));
                const int gap = 1 + (cost[i - 1][j] < cost[i][j - 1] ? cost[i - 1][j] : cost[i][j - 1]);
                best = gap < best ? gap : best;
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1] && cost[i - 2][j - 2] < best)
                best = cost[i - 2][j - 2] + 1;
            cost[i][j] = (uint8_t)best;
        }
    return cost[rows][columns];
}

void suggestion_offer(Suggestion *suggestion, const char *candidate) {
    enum { MOST_EDITS = 3, SHORTEST_PART = 4 };
    label_list(&suggestion->all, candidate);
    const size_t length = strlen(suggestion->typed);
    size_t distance = edit_distance(suggestion->typed, candidate);
    if (distance > MOST_EDITS || 3 * distance > length + 1) {
        if (length < SHORTEST_PART || !strcasestr(candidate, suggestion->typed))
            return;
        distance += MOST_EDITS; /* part of a word counts, but after any near miss */
    }
    if (!suggestion->best.text[0] || distance < suggestion->best_distance) {
        suggestion->best = label_format("%s", candidate);
        suggestion->best_distance = distance;
    }
}

Label suggestion_remedy(const Suggestion *suggestion) {
    if (suggestion->best.text[0])
        return label_format("did you mean \"%s\"?", suggestion->best.text);
    return suggestion->all.text[0] ? label_format("use one of: %s", suggestion->all.text)
                                   : label_format("there are none to choose from");
}

bool text_equal(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

bool text_starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix) {
    const size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && text_equal(text + length - tail, suffix);
}

size_t text_valid_length(const char *text, size_t length) {
    iconv_t decoder = iconv_open("WCHAR_T", "UTF-8");
    REQUIRE((intptr_t)decoder != -1);
    wchar_t decoded[BUFSIZ];
    size_t unread = length, room;
    char *in = (char *)text;
    do
        room = sizeof decoded;
    while (iconv(decoder, &in, &unread, &(char *){(char *)decoded}, &room) == (size_t)-1 && errno == E2BIG);
    iconv_close(decoder);
    return length - unread;
}

size_t text_space_length(const char *text) {
    static const char *const wide_spaces[] = {"\u00a0", "\u2009", "\u202f", "\u200b", "\ufeff"};
    size_t length = 0, before;
    do {
        before = length;
        length += strspn(text + length, " \t\r\n");
        for (size_t i = 0; i < COUNT_OF(wide_spaces) && !isascii(text[length]); i++)
            if (text_starts_with(text + length, wide_spaces[i]))
                length += strlen(wide_spaces[i]);
    } while (length > before);
    return length;
}

Label text_letters(const char *text) {
    Label word = {.text = {0}};
    for (size_t length = 0; *text && length + 1 < sizeof word.text; text++)
        if (isalpha((unsigned char)*text))
            word.text[length++] = (char)tolower((unsigned char)*text);
    return word;
}

Label text_tidy(const char *text) {
    Label tidy = label_format("%.80s", text);
    const size_t length = strlen(tidy.text);
    for (size_t at; (at = text_valid_length(tidy.text, length)) < length;)
        tidy.text[at] = '?';
    for (char *at = tidy.text; *at; at++)
        *at = (char)(iscntrl((unsigned char)*at) ? '?' : *at);
    return tidy;
}

bool text_is_one_line(const char *text) {
    bool is_ascii = true;
    for (const char *at = text; *at; at++) {
        if (iscntrl((unsigned char)*at))
            return false;
        is_ascii = is_ascii && isascii(*at);
    }
    return is_ascii || text_valid_length(text, strlen(text)) == strlen(text);
}

bool text_has_word(const char *words, const char *word) {
    for (; *words; words += strspn(words, " ")) {
        const size_t length = strcspn(words, " ");
        if (length == strlen(word) && strncmp(words, word, length) == 0)
            return true;
        words += length;
    }
    return false;
}
