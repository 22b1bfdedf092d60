#include "sim/memory.h"

#include <stdio.h>
#include <string.h>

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

void *memory_new(size_t count, size_t size) {
    return memory_checked(calloc(count ? count : 1, size));
}

void *memory_copy(const void *items, size_t count, size_t size) {
    void *copy = memory_new(count, size);
    return count ? memcpy(copy, items, count * size) : copy;
}

void *memory_grow(void *items, size_t *capacity, size_t size) {
    *capacity = *capacity ? 2 * *capacity : 8;
    return memory_checked(reallocarray(items, *capacity, size));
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
