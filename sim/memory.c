#include "sim/memory.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE_BYTES = 4096, HUGE_FROM_BYTES = 4 << 20 };

void require_failed(const char *condition, const char *file, int line) {
    fprintf(stderr, "rackcast: internal error at %s:%d: %s does not hold\n", file, line, condition);
    abort();
}

void *memory_checked(void *block) {
    if (!block) {
        fputs("error: out of memory\n", stderr);
        _Exit(1);
    }
    return block;
}

/* The arrays of a large site are walked at random, and huge pages save a quarter of that time. It is only a hint. */
static void *advise(char *block, size_t bytes) {
    const size_t lead = (uintptr_t)block % PAGE_BYTES;
    if (bytes >= HUGE_FROM_BYTES)
        madvise(block - lead, bytes + lead, MADV_HUGEPAGE);
    return block;
}

void *memory_new(size_t count, size_t size) {
    return advise(memory_checked(calloc(count ? count : 1, size)), count * size);
}

void *memory_copy(const void *items, size_t count, size_t size) {
    void *copy = memory_new(count, size);
    return count ? memcpy(copy, items, count * size) : copy;
}

void *memory_grow(void *items, size_t *capacity, size_t size) {
    *capacity = *capacity ? 2 * *capacity : 8;
    return advise(memory_checked(reallocarray(items, *capacity, size)), *capacity * size);
}

void *arena_adopt(Arena *arena, void *block) {
    LIST_PUSH(arena->blocks, memory_checked(block));
    return block;
}

__attribute__((format(printf, 2, 0))) char *arena_vformat(Arena *arena, const char *format, va_list arguments) {
    char *text = NULL;
    return arena_adopt(arena, vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *arena_format(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vformat(arena, format, arguments);
    va_end(arguments);
    return text;
}

void arena_clear(Arena *arena) {
    LIST_EACH (block, arena->blocks)
        free(*block);
    free(arena->blocks.items);
    *arena = (Arena){0};
}
