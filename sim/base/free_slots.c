#include "sim/base/free_slots.h"

enum { WORD_BITS = 64, ONE_UNUSED_IN = 32 };

void free_slots_add(FreeSlots *slots, uint32_t slot) {
    while (slots->words.count <= slot / WORD_BITS)
        LIST_PUSH(slots->words, 0);
    slots->words.items[slot / WORD_BITS] |= UINT64_C(1) << slot % WORD_BITS;
    slots->count++;
}

uint32_t free_slots_take(FreeSlots *slots, size_t table_count) {
    if (slots->count <= table_count / ONE_UNUSED_IN)
        return (uint32_t)table_count;
    while (!slots->words.items[slots->next_word])
        slots->next_word = slots->next_word + 1 < slots->words.count ? slots->next_word + 1 : 0;
    uint64_t *word = &slots->words.items[slots->next_word];
    const uint32_t lowest = (uint32_t)__builtin_ctzll(*word);
    *word &= *word - 1;
    slots->count--;
    return (uint32_t)slots->next_word * WORD_BITS + lowest;
}

void free_slots_clear(FreeSlots *slots) {
    free(slots->words.items);
    *slots = (FreeSlots){0};
}
