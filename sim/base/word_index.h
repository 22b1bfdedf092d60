/* Gives each distinct word a number, from 0 in the order in which they come. */
#pragma once

#include "sim/base/integers.h"
#include "sim/base/lookup.h"

/* A zeroed index is empty. */
typedef struct {
    LIST(const char *) words;
    Lookup lookup;
    bool minds_case;
    Arena *copies; /* takes a copy of each new word. If NULL, the words must outlive the index */
} WordIndex;

uint32_t word_index_add(WordIndex *index, const char *word);
/* NO_INDEX if the word has not been added. */
uint32_t word_index_find(const WordIndex *index, const char *word);
void word_index_destroy(WordIndex *index);

/* The numbers from 0 to `count` - 1, sorted by their words as people would: "leaf9" before "leaf10". The caller frees
 * them. */
uint32_t *words_in_order(const char *const *words, size_t count);
