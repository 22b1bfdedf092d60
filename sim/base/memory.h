/* Allocation, growable lists, arenas and the assertion that stays on in release builds.
 *
 * No function here returns NULL: running out of memory ends the program with status 1. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Guards against bugs. Bad input must return an error, and never fail a REQUIRE. */
#define REQUIRE(condition) ((condition) ? (void)0 : require_failed(#condition, __FILE__, __LINE__))
_Noreturn void require_failed(const char *condition, const char *file, int line);

_Noreturn void memory_exhausted(void);
/* After a call that failed: ends the program if errno says that it was for lack of memory. */
void memory_check_errno(void);
/* Returns `block`, or ends the program if it is NULL. Wrap it round any allocation that a library makes. */
__attribute__((returns_nonnull)) void *memory_checked(void *block);
/* An array of `count` items, all zero. */
__attribute__((returns_nonnull)) void *memory_new(size_t count, size_t size);
__attribute__((returns_nonnull)) void *memory_copy(const void *items, size_t count, size_t size);
/* realloc, for a library that takes an allocator. */
__attribute__((returns_nonnull)) void *memory_resize(void *block, size_t bytes);
#define NEW(Type, count) ((Type *)memory_new(count, sizeof(Type)))

/* A stream that writes into memory. Use it in place of open_memstream, which silently drops what it has no room for.
 * `text` ends in a NUL and is the caller's to free. `text` and `length` are up to date after a flush or a close. */
__attribute__((returns_nonnull)) FILE *memory_stream(char **text, size_t *length);

/* A zeroed list is empty. Pushing may move the items. */
#define LIST(Type)              \
    struct {                    \
        Type *items;            \
        size_t count, capacity; \
    }
#define LIST_PUSH(list, ...)                                                                               \
    do {                                                                                                   \
        if ((list).count == (list).capacity)                                                               \
            (list).items = memory_grow((list).items, &(list).capacity, sizeof(__typeof__(*(list).items))); \
        (list).items[(list).count] = (__VA_ARGS__);                                                        \
        (list).count++;                                                                                    \
    } while (0)
#define LIST_EACH(item, list) \
    for (__typeof__(*(list).items) *item = (list).items; item && item < (list).items + (list).count; item++)
__attribute__((returns_nonnull)) void *memory_grow(void *items, size_t *capacity, size_t size);

/* Owns blocks that all die together. A zeroed arena is empty. */
typedef struct {
    LIST(void *) blocks;
    LIST(FILE *) files;
} Arena;

/* Takes over a block from malloc, and returns it. */
void *arena_adopt(Arena *arena, void *block);
/* Takes over an open file, to close it when the blocks are freed. */
void arena_adopt_file(Arena *arena, FILE *file);
char *arena_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2);
char *arena_vformat(Arena *arena, const char *format, va_list arguments);
void arena_clear(Arena *arena);
