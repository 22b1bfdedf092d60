#include "sim/base/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *files_cause(void) {
    memory_check_errno();
    return strerror(errno);
}

static const char *folder_of(Arena *arena, const char *path) {
    return dirname(arena_format(arena, "%s", path));
}

/* Beside `path`, and unique among the machines that share the folder. */
static const char *hidden_name(Arena *arena, const char *path) {
    char host[64] = "";
    gethostname(host, sizeof host - 1);
    const char *slash = strrchr(path, '/');
    return arena_format(arena, "%s/" FILES_HIDDEN "%s-%ld-%.100s.tmp", folder_of(arena, path), host, (long)getpid(),
                        slash ? slash + 1 : path);
}

/* The path by which a file without a name can be given one. */
static Label handle_of(int descriptor) {
    return label_format("/proc/self/fd/%d", descriptor);
}

/* Such a file vanishes if the process dies. -1 where that cannot be had, as on NFS or without /proc. */
static int open_nameless(const char *folder) {
#ifdef O_TMPFILE
    const int descriptor = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    if (descriptor < 0 || access(handle_of(descriptor).text, F_OK) == 0)
        return descriptor;
    close(descriptor);
#endif
    return -1;
}

FILE *files_create(const char *path, Error *error) {
    Arena arena = {0};
    int descriptor = open_nameless(folder_of(&arena, path));
    if (descriptor < 0)
        descriptor = open(hidden_name(&arena, path), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (descriptor < 0)
        error_set(error, "cannot write %s: %s", path, files_cause());
    arena_clear(&arena);
    return descriptor < 0 ? NULL : memory_checked(fdopen(descriptor, "wb"));
}

static bool give_name(int descriptor, const char *path) {
    return linkat(AT_FDCWD, handle_of(descriptor).text, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

/* Only a rename replaces a file in one step, so a new version without a name first takes the hidden one. */
static bool put_in_place(int descriptor, const char *hidden, const char *path) {
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return false;
    if (status.st_nlink > 0)
        return rename(hidden, path) == 0;
    if (give_name(descriptor, path))
        return true;
    if (errno != EEXIST)
        return false;
    unlink(hidden);
    return give_name(descriptor, hidden) && rename(hidden, path) == 0;
}

bool files_close(FILE *file, const char *path, Error *error) {
    Arena arena = {0};
    const int descriptor = fileno(file);
    const bool flushed = fflush(file) == 0 && !ferror(file) && fsync(descriptor) == 0;
    const int flush_cause = errno;
    const char *hidden = hidden_name(&arena, path);
    const bool written = flushed && put_in_place(descriptor, hidden, path);
    if (!written) {
        error_set(error, "cannot write %s: %s", path, strerror(flushed ? errno : flush_cause));
        unlink(hidden);
    }
    fclose(file);
    arena_clear(&arena);
    return written;
}

bool files_write(const char *path, const char *text, Error *error) {
    FILE *file = files_create(path, error);
    if (!file)
        return false;
    fputs(text, file);
    return files_close(file, path, error);
}

bool files_append(int log, const char *text) {
    const off_t end = lseek(log, 0, SEEK_END);
    for (size_t left = strlen(text); left;) {
        const ssize_t written = write(log, text, left); /* after a short write, the next says why */
        if (written < 0) {
            const int cause = errno;
            if (ftruncate(log, end) == 0)
                errno = cause;
            return false;
        }
        text += written;
        left -= (size_t)written;
    }
    return true;
}

void files_make_parents(const char *path) {
    Arena arena = {0};
    for (const char *slash = strchr(path + (*path != '\0'), '/'); slash && slash[strspn(slash, "/")];
         slash = strchr(slash + 1, '/'))
        mkdir(arena_format(&arena, "%.*s", (int)(slash - path), path), 0777);
    arena_clear(&arena);
}

bool files_make_folder(const char *path, Error *error) {
    files_make_parents(path);
    return mkdir(path, 0777) == 0 || errno == EEXIST || error_set(error, "cannot create %s: %s", path, files_cause());
}

bool files_sync_folder(const char *path, Error *error) {
    const int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const bool synced =
        (folder >= 0 && fsync(folder) == 0) || error_set(error, "cannot write %s: %s", path, files_cause());
    if (folder >= 0)
        close(folder);
    return synced;
}

bool files_find_any(const char *path, Label *name) {
    *name = (Label){.text = {0}};
    DIR *folder = opendir(path);
    if (!folder) {
        memory_check_errno();
        return false;
    }
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, "..") &&
            !text_starts_with(entry->d_name, FILES_HIDDEN))
            *name = label_format("%s", entry->d_name);
    return closedir(folder) == 0;
}

bool files_is_empty_folder(const char *path) {
    Label name;
    return files_find_any(path, &name) && !*name.text;
}

bool files_holds(const char *folder, const char *name) {
    Arena arena = {0};
    const bool found = access(arena_format(&arena, "%s/%s", folder, name), F_OK) == 0;
    arena_clear(&arena);
    return found;
}

const char *files_scratch_folder(void) {
    const char *chosen = getenv("TMPDIR");
    if (chosen && *chosen)
        return chosen;
    return access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}

FILE *files_create_scratch(void) {
    Label path = label_format("%s/rackcast-XXXXXX", files_scratch_folder());
    const int descriptor = mkostemp(path.text, O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    unlink(path.text);
    return memory_checked(fdopen(descriptor, "w+b"));
}
