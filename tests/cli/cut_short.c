/* Preloaded by writes_test.c. It counts the calls that make a write last, and at number $CUT_AT it tears the end off
 * the file. Then it kills the process, or with $CUT_BY=full reports a full disk. The file "was-cut" shows that it did.
 *
 * With $NO_PROC it hides /proc/self/fd, so that files are written under hidden names, as they are on NFS. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { TORN_BYTES = 7 };

static bool cuts(int file) {
    static atomic_long calls;
    const char *at = getenv("CUT_AT"), *by = getenv("CUT_BY");
    if (!at || !by || ++calls != strtol(at, NULL, 10))
        return false;
    struct stat status;
    if (fstat(file, &status) == 0 && S_ISREG(status.st_mode) &&
        ftruncate(file, status.st_size > TORN_BYTES ? status.st_size - TORN_BYTES : 0) != 0)
        abort();
    close(creat("was-cut", 0666));
    if (strcmp(by, "full") != 0)
        raise(SIGKILL);
    errno = ENOSPC;
    return true;
}

int fsync(int fd) {
    return cuts(fd) ? -1 : 0;
}

int fdatasync(int fildes) {
    return fsync(fildes);
}

int rename(const char *old, const char *new) {
    return access(old, F_OK) == 0 && cuts(-1) ? -1 : renameat(AT_FDCWD, old, AT_FDCWD, new);
}

int access(const char *name, int type) {
    if (!getenv("NO_PROC") || !strstr(name, "/proc/self/fd/"))
        return faccessat(AT_FDCWD, name, type, 0);
    errno = ENOENT;
    return -1;
}

/* A file that passes the limit of "ulimit -f" then kills its writer in mid-write, though rackcast asks otherwise. */
sighandler_t signal(int sig, sighandler_t handler) {
    struct sigaction before;
    const bool kills = sig == SIGXFSZ && getenv("LIMIT_KILLS");
    return sigaction(sig, &(struct sigaction){.sa_handler = kills ? SIG_DFL : handler}, &before) == 0
               ? before.sa_handler
               : SIG_ERR;
}
