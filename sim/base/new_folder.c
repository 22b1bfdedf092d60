#include "sim/base/new_folder.h"

#include "sim/base/files.h"

#include <unistd.h>

static const char *mark_of(Arena *arena, const char *path, const char *last_file) {
    return arena_format(arena, "%s/" FILES_HIDDEN "awaits-%s", path, last_file);
}

bool new_folder_is_free(const char *path, const char *last_file) {
    Arena arena = {0};
    const bool is_marked = access(mark_of(&arena, path, last_file), F_OK) == 0;
    arena_clear(&arena);
    return is_marked ? !files_holds(path, last_file) : files_is_empty_folder(path);
}

bool new_folder_begin(const char *path, const char *last_file, Error *error) {
    Arena arena = {0};
    const bool marked = files_write(mark_of(&arena, path, last_file), "", error) && files_sync_folder(path, error);
    arena_clear(&arena);
    return marked;
}

void new_folder_end(const char *path, const char *last_file) {
    Arena arena = {0};
    unlink(mark_of(&arena, path, last_file));
    arena_clear(&arena);
}
