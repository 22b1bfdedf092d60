#include "sim/base/memory.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE_BYTES = 4096, HUGE_FROM_BYTES = 4 << 20 };

void require_failed(const char *condition, const char *file, int line) {
    fprintf(stderr, "rackcast: internal error at %s:%d: %s does not hold\n", file, line, condition);
    abort();
}

void memory_exhausted(void) {
    fputs("error: out of memory\n", stderr);
    _Exit(1);
}

void memory_check_errno(void) {
    if (errno == ENOMEM)
        memory_exhausted();
}

void *memory_checked(void *block) {
    if (!block)
        memory_exhausted();
    return block;
}

/* The arrays of a large site are walked at random, and huge pages save a quarter of that time. It is only a hint. */
static void ask_for_huge_pages(char *start, size_t bytes) {
    const size_t lead = (uintptr_t)start % PAGE_BYTES;
    madvise(start - lead, bytes + lead, MADV_HUGEPAGE);
}

/* Whatever the main heap has grown by gets huge pages. Its first part, which suits a small run, does not. */
static void follow_main_heap(void) {
    static _Atomic(char *) known_end;
    char *end = sbrk(0), *before = atomic_exchange(&known_end, end);
    if (before && (uintptr_t)end > (uintptr_t)before)
        ask_for_huge_pages(before, (uintptr_t)end - (uintptr_t)before);
}

static void *advise(char *block, size_t bytes) {
    if (bytes >= HUGE_FROM_BYTES)
        ask_for_huge_pages(block, bytes);
    if (bytes >= PAGE_BYTES)
        follow_main_heap();
    return block;
}

void *memory_new(size_t count, size_t size) {
    return advise(memory_checked(calloc(count ? count : 1, size)), count * size);
}

void *memory_copy(const void *items, size_t count, size_t size) {
    void *copy = memory_new(count, size);
    return count ? memcpy(copy, items, count * size) : copy;
}

void *memory_resize(void *block, size_t bytes) {
    return memory_checked(realloc(block, bytes ? bytes : 1));
}

/* A large list is copied, since realloc would move its pages out of line and so break up the huge ones. */
void *memory_grow(void *items, size_t *capacity, size_t size) {
    const size_t old_bytes = *capacity * size;
    *capacity = *capacity ? 2 * *capacity : 8;
    if (*capacity * size < HUGE_FROM_BYTES)
        return memory_resize(items, *capacity * size);
    void *grown = NULL;
    if (posix_memalign(&grown, PAGE_BYTES, *capacity * size) != 0)
        memory_exhausted();
    advise(grown, *capacity * size);
    if (items)
        memcpy(grown, items, old_bytes);
    free(items);
    return grown;
}

typedef struct {
    char **text;
    size_t *length;
    size_t capacity;
} Stream;

static ssize_t stream_write(void *cookie, const char *bytes, size_t count) {
    Stream *stream = cookie;
    while (*stream->length + count >= stream->capacity)
        *stream->text = memory_grow(*stream->text, &stream->capacity, 1);
    memcpy(*stream->text + *stream->length, bytes, count);
    *stream->length += count;
    (*stream->text)[*stream->length] = '\0';
    return (ssize_t)count;
}

/* It only tells where it is, for ftell. */
static int stream_seek(void *cookie, off64_t *offset, int whence) {
    const Stream *stream = cookie;
    REQUIRE(whence == SEEK_CUR && *offset == 0);
    *offset = (off64_t)*stream->length;
    return 0;
}

static int stream_close(void *cookie) {
    free(cookie);
    return 0;
}

FILE *memory_stream(char **text, size_t *length) {
    Stream *stream = NEW(Stream, 1);
    *stream = (Stream){.text = text, .length = length, .capacity = 1};
    *text = NEW(char, 1);
    *length = 0;
    return memory_checked(fopencookie(
        stream, "w", (cookie_io_functions_t){.write = stream_write, .seek = stream_seek, .close = stream_close}));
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

void arena_adopt_file(Arena *arena, FILE *file) {
    LIST_PUSH(arena->files, file);
}

void arena_clear(Arena *arena) {
    LIST_EACH (file, arena->files)
        fclose(*file);
    free(arena->files.items);
    LIST_EACH (block, arena->blocks)
        free(*block);
    free(arena->blocks.items);
    *arena = (Arena){0};
}
