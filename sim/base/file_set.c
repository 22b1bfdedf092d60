#include "sim/base/file_set.h"

#include "sim/base/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* The hidden folder's names, in turn. */
#define STAGING FILES_HIDDEN "partial"  /* new files are being written */
#define CLEARING FILES_HIDDEN "written" /* all are there, and the old ones are being removed */
#define MOVING FILES_HIDDEN "complete"  /* the old ones are gone, and the new are being moved up */

struct FileSet {
    Arena arena;
    const FileSetKind *kind;
    const char *path, *staging, *clearing, *moving;
    int lock;
    bool created;
};

typedef LIST(const char *) FileNames;

static const char *inside(FileSet *set, const char *folder, const char *name) {
    return arena_format(&set->arena, "%s/%s", folder, name);
}

/* Empty if there is no such folder. The set keeps the list. */
static FileNames list_folder(FileSet *set, const char *path) {
    FileNames names = {0};
    DIR *folder = opendir(path);
    if (!folder) {
        memory_check_errno();
        return names;
    }
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
            LIST_PUSH(names, arena_format(&set->arena, "%s", entry->d_name));
    closedir(folder);
    if (names.items)
        arena_adopt(&set->arena, (void *)names.items);
    return names;
}

static void discard_staging(FileSet *set) {
    const FileNames names = list_folder(set, set->staging);
    LIST_EACH (name, names)
        unlink(inside(set, set->staging, *name));
    rmdir(set->staging);
}

static bool fail_to_replace(FileSet *set, const char *name, const char *hidden, Error *error) {
    return error_set(error, "cannot replace %s/%s: %s\nthe rest of the new results is in %s", set->path, name,
                     files_cause(), hidden);
}

static bool remove_old(FileSet *set, const char *name, Error *error) {
    return unlink(inside(set, set->path, name)) == 0 || errno == ENOENT ||
           fail_to_replace(set, name, set->clearing, error);
}

static bool clear(FileSet *set, Error *error) {
    const FileNames names = list_folder(set, set->path);
    bool good = remove_old(set, set->kind->seal, error);
    LIST_EACH (name, names)
        good = good && (!set->kind->owns(*name) || remove_old(set, *name, error));
    return good && (rename(set->clearing, set->moving) == 0 || fail_to_replace(set, "", set->clearing, error));
}

static bool move_new(FileSet *set, const char *name, Error *error) {
    return rename(inside(set, set->moving, name), inside(set, set->path, name)) == 0 || errno == ENOENT ||
           fail_to_replace(set, name, set->moving, error);
}

static bool move_up(FileSet *set, Error *error) {
    const FileNames names = list_folder(set, set->moving);
    bool good = true;
    LIST_EACH (name, names)
        good = good && (text_equal(*name, set->kind->seal) || move_new(set, *name, error));
    good = good && move_new(set, set->kind->seal, error);
    rmdir(set->moving);
    return good;
}

/* Takes a commit on from wherever it stands. */
static bool finish(FileSet *set, Error *error) {
    return (access(set->clearing, F_OK) != 0 || clear(set, error)) && move_up(set, error);
}

/* Some file systems have no locks, and fail with another error than EWOULDBLOCK. */
static bool lock_folder(FileSet *set, Error *error) {
    files_make_parents(set->path);
    set->created = mkdir(set->path, 0777) == 0;
    const int lock = set->created || errno == EEXIST ? open(set->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (lock < 0)
        return error_set(error, "cannot create %s: %s", set->path, files_cause());
    if (flock(lock, LOCK_EX | (set->kind->waits ? 0 : LOCK_NB)) != 0 && errno == EWOULDBLOCK) {
        close(lock);
        return error_set(error, "another rackcast is writing to %s\nwait for it, or name another folder", set->path);
    }
    set->lock = lock;
    return true;
}

static bool prepare(FileSet *set, Error *error) {
    const FileNames names = list_folder(set, set->path);
    LIST_EACH (name, names) {
        struct stat status;
        const char *target = inside(set, set->path, *name);
        if (set->kind->owns(*name) && lstat(target, &status) == 0 && S_ISDIR(status.st_mode))
            return error_set(error, "%s is a folder, and a result file has that name\nmove it away", target);
    }
    discard_staging(set);
    return finish(set, error) &&
           (mkdir(set->staging, 0777) == 0 ||
            error_set(error, "cannot create %s: %s\nremove it, or name another folder", set->staging, files_cause()));
}

FileSet *file_set_open(const char *path, const FileSetKind *kind, Error *error) {
    FileSet *set = NEW(FileSet, 1);
    *set = (FileSet){.kind = kind, .path = path, .lock = -1};
    set->staging = inside(set, path, STAGING);
    set->clearing = inside(set, path, CLEARING);
    set->moving = inside(set, path, MOVING);
    if (lock_folder(set, error) && prepare(set, error))
        return set;
    file_set_close(set);
    return NULL;
}

void file_set_close(FileSet *set) {
    if (!set)
        return;
    if (set->lock >= 0) {
        discard_staging(set);
        if (set->created)
            rmdir(set->path); /* which succeeds only if nothing was committed */
        close(set->lock);
    }
    arena_clear(&set->arena);
    free(set);
}

const char *file_set_staging(const FileSet *set) {
    return set->staging;
}

const char *file_set_staged(FileSet *set, const char *name) {
    return inside(set, set->staging, name);
}

bool file_set_commit(FileSet *set, Error *error) {
    if (!files_sync_folder(set->staging, error))
        return false;
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    const bool moved = rename(set->staging, set->clearing) == 0
                           ? finish(set, error)
                           : error_set(error, "cannot write in %s: %s", set->path, files_cause());
    fsync(set->lock);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return moved;
}

bool file_set_is_pending(const char *path) {
    return files_holds(path, CLEARING) || files_holds(path, MOVING);
}
