/* The places of a large table that are free to be used again.
 *
 * They are handed out in rising order, so entries that are made together lie together, and walking them seldom waits
 * for memory. A free list would scatter them. A few places are left unused, which keeps the search for the next one
 * short. */
#pragma once

#include "sim/base/memory.h"

#include <stdint.h>

typedef struct {
    LIST(uint64_t) words; /* a bit for each place */
    size_t count, next_word;
} FreeSlots;

void free_slots_add(FreeSlots *slots, uint32_t slot);
/* Returns `table_count` if the table should grow by one instead. */
uint32_t free_slots_take(FreeSlots *slots, size_t table_count);
/* Leaves it empty, and ready for use. */
void free_slots_clear(FreeSlots *slots);
