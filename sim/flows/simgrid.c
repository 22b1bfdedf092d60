/* The SimGrid back end: it runs the helper program, once for each problem.
 *
 * SimGrid has one engine for each process, cannot be reset, and aborts on any error, so it is kept out of ours. */
#include "sim/flows/solver_problem.h"

#include "sim/base/files.h"
#include "sim/base/own_path.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define HELPER "rackcast-simgrid"
#define HELPER_VARIABLE "RACKCAST_SIMGRID"

enum { TIMEOUT_S = 300, CANNOT_RUN = 127, STREAMS = 3 };

/* The one that the environment names, or the one beside this program. */
static const char *helper_path(Arena *arena) {
    const char *named = getenv(HELPER_VARIABLE);
    if (named && *named)
        return named;
    const char *program = own_path(arena);
    return program ? arena_format(arena, "%.*s/" HELPER, (int)(strrchr(program, '/') - program), program) : HELPER;
}

static bool write_problem(const Problem *problem, FILE *file) {
    const ProblemHeader header = {.version = PROBLEM_VERSION,
                                  .links = problem->capacity_Bps.count,
                                  .flows = problem->set.flows.count,
                                  .hops = problem->set.links.count};
    fwrite(&header, sizeof header, 1, file);
    fwrite(problem->capacity_Bps.items, sizeof(double), header.links, file);
    fwrite(problem->set.flows.items, sizeof(Flow), header.flows, file);
    fwrite(problem->set.links.items, sizeof(uint32_t), header.hops, file);
    return !ferror(file) && fseek(file, 0, SEEK_SET) == 0;
}

/* Its wait status, or -1. The alarm outlives exec, and ends a helper that hangs. */
static int run_helper(const char *path, FILE *const *streams) {
    const pid_t child = fork();
    if (child == 0) {
        for (int number = 0; number < STREAMS; number++)
            dup2(fileno(streams[number]), number);
        alarm(TIMEOUT_S);
        execl(path, path, NULL);
        _exit(CANNOT_RUN);
    }
    int status;
    return child > 0 && waitpid(child, &status, 0) == child ? status : -1;
}

static bool explain_failure(const char *path, int status, FILE *messages, Error *error) {
    char said[200] = "";
    rewind(messages);
    if (fgets(said, sizeof said, messages))
        said[strcspn(said, "\n")] = '\0';
    Label how;
    if (status == -1)
        how = label_format("could not be started");
    else if (!WIFSIGNALED(status))
        how = label_format("ended with status %d and no answer", WEXITSTATUS(status));
    else if (WTERMSIG(status) == SIGALRM)
        how = label_format("took more than %d s", TIMEOUT_S);
    else
        how = label_format("died (%s)", strsignal(WTERMSIG(status)));
    return error_set(error, "the SimGrid helper %s %s%s%s\nbuild it again, or use --solver native", path, how.text,
                     *said ? ": " : "", said);
}

static bool exchange(const char *path, const Problem *problem, FILE *const *streams, double *finish_s, Error *error) {
    if (access(path, X_OK) != 0)
        return error_set(error,
                         "the SimGrid helper %s is missing\nuse --solver native, which gives the same times. The "
                         "helper is not in the binary tarball: to get it, install SimGrid and build from source",
                         path);
    if (!streams[0] || !streams[1] || !streams[2] || !write_problem(problem, streams[STDIN_FILENO]))
        return error_set(error, "cannot write a temporary file for SimGrid: %s", files_cause());
    const int status = run_helper(path, streams);
    const size_t flows = problem->set.flows.count;
    rewind(streams[STDOUT_FILENO]);
    return (status == 0 && fread(finish_s, sizeof(double), flows, streams[STDOUT_FILENO]) == flows) ||
           explain_failure(path, status, streams[STDERR_FILENO], error);
}

bool simgrid_solve(const Problem *problem, double *finish_s, Error *error) {
    Arena arena = {0};
    FILE *const streams[STREAMS] = {tmpfile(), tmpfile(), tmpfile()};
    const bool solved = exchange(helper_path(&arena), problem, streams, finish_s, error);
    for (int number = 0; number < STREAMS; number++)
        if (streams[number])
            fclose(streams[number]);
    arena_clear(&arena);
    return solved;
}
