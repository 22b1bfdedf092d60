#include "sim/base/word_index.h"

#include "sim/base/hash.h"
#include "sim/base/text.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

static uint64_t hash_word(const char *word) {
    uint64_t hash = 0;
    for (const char *letter = word; *letter; letter++)
        hash = hash_mix(hash, (uint64_t)tolower((unsigned char)*letter));
    return hash;
}

uint32_t word_index_find(const WordIndex *index, const char *word) {
    for (Probe probe = lookup_probe(&index->lookup, hash_word(word)); index->words.items && lookup_next(&probe);)
        if ((index->minds_case ? strcmp : strcasecmp)(index->words.items[probe.index], word) == 0)
            return probe.index;
    return NO_INDEX;
}

uint32_t word_index_add(WordIndex *index, const char *word) {
    const uint32_t known = word_index_find(index, word);
    if (known != NO_INDEX)
        return known;
    lookup_add(&index->lookup, hash_word(word), index->words.count);
    LIST_PUSH(index->words, index->copies ? arena_format(index->copies, "%s", word) : word);
    return (uint32_t)index->words.count - 1;
}

void word_index_destroy(WordIndex *index) {
    free(index->words.items);
    free(index->lookup.slots);
}

/* Steps over the digits at `*text`, and returns their value. */
static double take_number(const char **text) {
    double number = 0;
    for (; isdigit((unsigned char)**text); ++*text)
        number = 10 * number + (**text - '0');
    return number;
}

static int compare_words(const char *a, const char *b) {
    while (*a && *b) {
        const bool numbers = isdigit((unsigned char)*a) && isdigit((unsigned char)*b);
        const double first = numbers ? take_number(&a) : tolower((unsigned char)*a++);
        const double second = numbers ? take_number(&b) : tolower((unsigned char)*b++);
        if (first != second)
            return first < second ? -1 : 1;
    }
    return (*a != '\0') - (*b != '\0');
}

static int compare_numbered(const void *first, const void *second, void *context) {
    const char *const *words = context;
    const uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    const int order = compare_words(words[a], words[b]);
    return order ? order : (a > b) - (a < b);
}

uint32_t *words_in_order(const char *const *words, size_t count) {
    uint32_t *order = NEW(uint32_t, count);
    for (uint32_t number = 0; number < count; number++)
        order[number] = number;
    qsort_r(order, count, sizeof *order, compare_numbered, (void *)words);
    return order;
}
