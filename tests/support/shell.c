#include "tests/support/shell.h"

#include "sim/base/files.h"
#include "sim/input/input_file.h"
#include "tests/support/trial.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LARGEST_OUTPUT_BYTES = 1 << 24 };

Shell shell_create(void) {
    Shell shell = {0};
    REQUIRE(getenv("RACKCAST"));
    shell.folder = mkdtemp(arena_format(&shell.arena, "%s/rackcast-test-XXXXXX", P_tmpdir));
    REQUIRE(shell.folder);
    return shell;
}

double shell_now_s(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + clock_seconds(now.tv_nsec);
}

static Outcome run_script(const char *script) {
    const double start_s = shell_now_s();
    const pid_t child = fork();
    if (child == 0) {
        execlp("bash", "bash", "-c", script, NULL);
        _exit(127);
    }
    int status;
    struct rusage usage;
    REQUIRE(wait4(child, &status, 0, &usage) == child);
    return (Outcome){.status = WIFEXITED(status) ? WEXITSTATUS(status) : -1,
                     .wall_s = shell_now_s() - start_s,
                     .peak_bytes = 1024.0 * (double)usage.ru_maxrss};
}

void shell_destroy(Shell *shell) {
    run_script(arena_format(&shell->arena, "rm -rf '%s'", shell->folder));
    arena_clear(&shell->arena);
}

void shell_write(Shell *shell, const char *name, const char *text) {
    Error error;
    REQUIRE(files_write(arena_format(&shell->arena, "%s/%s", shell->folder, name), trial_unquote(&shell->arena, text),
                        &error));
}

static const char *read_back(Shell *shell, const char *name) {
    Error error;
    size_t length;
    return arena_adopt(&shell->arena, input_file_read(arena_format(&shell->arena, "%s/%s", shell->folder, name),
                                                      LARGEST_OUTPUT_BYTES, &length, &error));
}

Outcome shell_run(Shell *shell, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *command = arena_vformat(&shell->arena, format, arguments);
    va_end(arguments);
    Outcome outcome = run_script(
        arena_format(&shell->arena, "ROOT=$PWD; PATH=${RACKCAST%%/*}:$PATH; cd '%s'; { %s\n} >.out 2>.err </dev/null",
                     shell->folder, command));
    outcome.out = read_back(shell, ".out");
    outcome.err = read_back(shell, ".err");
    return outcome;
}
