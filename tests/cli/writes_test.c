/* A kill and a full disk at each write of each command that saves something, in turn; and in the midst of a write. */
#include "analysis/results/workbook.h"
#include "tests/support/study_site.h"

#include <signal.h>
#include <sys/resource.h>

#define SAME "diff -r -x '.rackcast-*'"
#define ABSENT_OR_WHOLE(files) "for f in " files "; do [ ! -e out/$f ] || cmp out/$f whole/$f; done; "

/* Every file that shows is of one and the same result. */
#define ONE_RESULT \
    "of() { for f in out/*; do [ ! -e $f ] || cmp -s $f $1/${f#out/} || return 1; done; }; of old || of whole; "
#define PRELOAD "ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=./cut.so "

typedef struct {
    const char *before;  /* makes what is there already */
    const char *command; /* writes "out"; what it prints is kept in "said" */
    const char *holds;   /* after every cut. "old" is what was there, and "whole" what an uncut run leaves */
    int least_writes;
} Writing;

static void write_whole(Shell *shell, Writing writing) {
    const Outcome whole =
        shell_run(shell,
                  "set -e; cc -D_GNU_SOURCE -shared -fPIC \"$ROOT\"/tests/cli/cut_short.c -o cut.so; %s; [ ! -e out ] "
                  "|| cp -r out old; %s; mv out whole",
                  writing.before, writing.command);
    EXPECT_THAT(whole.status == 0, "%s", whole.err);
}

static void cut_each_write(Shell *shell, Writing writing) {
    static const char *const causes[] = {"kill", "full"};
    write_whole(shell, writing);
    for (size_t by = 0; by < COUNT_OF(causes); by++)
        for (int at = 1;; at++) {
            const Outcome cut = shell_run(
                shell, "rm -rf out was-cut; [ ! -e old ] || cp -r old out; " PRELOAD "CUT_AT=%d CUT_BY=%s %s >said", at,
                causes[by], writing.command);
            if (shell_run(shell, "test -e was-cut").status != 0) {
                EXPECT_THAT(at > writing.least_writes && cut.status == 0, "only %d writes: %s", at - 1, cut.err);
                break;
            }
            const char *holds = cut.status == 0 ? SAME " out whole" : writing.holds;
            const Outcome after = shell_run(shell, "set -e; %s", holds);
            EXPECT_THAT(after.status == 0, "%s at write %d: %s%s", causes[by], at, after.out, after.err);
            if (text_equal(causes[by], "full") && cut.status != 0)
                EXPECT_CONTAINS(cut.err, "No space left");
        }
    shell_destroy(shell);
}

LONG_TEST(a_result_folder_is_all_old_or_all_new) {
    Shell shell = study_shell();
    cut_each_write(&shell, (Writing){.before = "rackcast run s.json --set duration=2h --out out",
                                     .command = "rackcast run s.json --out out",
                                     .holds = ONE_RESULT "rackcast report out; " SAME " -q out old >/dev/null || " SAME
                                                         " out whole",
                                     .least_writes = 20});
}

LONG_TEST(a_sweep_shows_only_whole_files_and_goes_on) {
#define SWEEP "rackcast sweep s.json --vary operations.detect=1min,2min --jobs 1 --out out"
    Shell shell = study_shell();
    cut_each_write(
        &shell, (Writing){.before = "true",
                          .command = SWEEP,
                          .holds = ABSENT_OR_WHOLE("summary.json table.csv report.html") SWEEP "; " SAME " out whole",
                          .least_writes = 8});
}

LONG_TEST(a_drill_keeps_every_command_that_it_answered) {
    Shell shell = study_shell();
    shell_write(&shell, "d.json",
                "{'extends': 's.json', 'duration': '2 h', 'drill': {'briefing': 'A tray', 'paged': '70 min', 'faults': "
                "{'tray': {}}, 'hints': ['Look'], 'solution': ['restart', 'diagnose {tray} down']}}");
    shell_write(&shell, "typed", "alerts\nrestart\nend\n");
    cut_each_write(
        &shell,
        (Writing){.before = "true",
                  .command = "rackcast drill d.json --seed 1 --out out <typed",
                  .holds = ABSENT_OR_WHOLE(
                      "scenario.json summary.json debrief.html") "[ -e out/actions.jsonl ] || exit 0; "
                                                                 "rackcast drill out --replay >again; "
                                                                 "(($(grep -c '] \\$ ' said) <= $(grep -c "
                                                                 "'\"kind\":\"command\".*}$' out/actions.jsonl))); "
                                                                 "echo end | rackcast drill out | grep Score",
                  .least_writes = 10});
}

TEST(init_leaves_the_whole_scenario_or_no_file) {
    Shell shell = shell_create();
    cut_each_write(&shell, (Writing){.before = "true",
                                     .command = "rackcast init out",
                                     .holds = "[ ! -e out ] || cmp out whole",
                                     .least_writes = 1});
}

TEST(a_fit_replaces_the_last_one_whole_or_not_at_all) {
    Shell shell = study_shell();
    shell_write(&shell, "log.csv", "host,start_h,end_h\na,0,1\nb,2,5\na,3,3.5\nc,6,8\n");
    cut_each_write(&shell,
                   (Writing){.before = "rackcast fit s.json --set faults.replay=log.csv --set duration=20h --out out",
                             .command = "rackcast fit s.json --set faults.replay=log.csv --out out",
                             .holds = "cmp out old",
                             .least_writes = 2});
}

TEST(so_does_a_calibration) {
#define CALIBRATE(name) "rackcast calibrate \"$ROOT\"/tests/fuzz/samples/measured-" name ".csv --out out"
    Shell shell = shell_create();
    cut_each_write(&shell, (Writing){.before = CALIBRATE("kernels"),
                                     .command = CALIBRATE("collectives"),
                                     .holds = "cmp out old",
                                     .least_writes = 2});
}

#define COMPARE "rackcast compare s.json b.json --runs 1 --out out"
#define EXPORT "rackcast export s.json --set jobs.j.gpus=2 --set jobs.j.global_batch=2 --out out"

LONG_TEST(a_comparison_never_shows_files_of_two_results) {
    Shell shell = study_shell();
    shell_write(&shell, "b.json", "{'extends': 's.json'}");
    cut_each_write(&shell, (Writing){.before = COMPARE " --set duration=2h",
                                     .command = COMPARE,
                                     .holds = ONE_RESULT "rackcast report out; " SAME " -q out old >/dev/null || " SAME
                                                         " out whole",
                                     .least_writes = 8});
}

/* The earlier trace has more ranks. */
LONG_TEST(a_trace_is_replaced_as_a_whole) {
    Shell shell = study_shell();
    cut_each_write(&shell, (Writing){.before = EXPORT " --set jobs.j.gpus=4",
                                     .command = EXPORT,
                                     .holds = ONE_RESULT "[ ! -e out/step.json ] || " SAME
                                                         " -q out old >/dev/null || " SAME " out whole",
                                     .least_writes = 6});
}

TEST(a_file_of_the_last_result_does_not_outlive_it) {
    Shell shell = study_shell();
    shell_write(&shell, "history.csv", "id,submit,duration,gpus\n1,0,600,4\n");
    EXPECT_EQUAL(shell_run(&shell, "rackcast run s.json --set demand.history=history.csv --out out && test -e "
                                   "out/job_records.csv && touch out/mine.csv && rackcast run s.json --out out && "
                                   "test ! -e out/job_records.csv -a -e out/mine.csv")
                     .status,
                 0);
    shell_destroy(&shell);
}

/* Raises the limit on a file's size fourfold each time, until the command fits. Passing it is a full disk, or a kill
 * with and without nameless files. */
static void cut_at_each_size(Shell *shell, Writing writing) {
    static const char *const ways[] = {"", "LIMIT_KILLS=1", "LIMIT_KILLS=1 NO_PROC=1"};
    shell_run(shell, "rm -rf out old whole");
    write_whole(shell, writing);
    bool fits = false;
    size_t cuts = 0;
    for (long bytes = 100; !fits && bytes < 10000000; bytes *= 4, cuts++) {
        const char *way = ways[cuts % COUNT_OF(ways)];
        const Outcome cut = shell_run(shell,
                                      "rm -rf out; [ ! -e old ] || cp -r old out; set -o pipefail; "
                                      "prlimit --core=0 --fsize=%ld env " PRELOAD "%s %s 2>&1 | cat",
                                      bytes, way, writing.command);
        fits = cut.status == 0;
        EXPECT_THAT(fits || (*way ? cut.status == 128 + SIGXFSZ : cut.status == 1 && strstr(cut.out, "cannot write")),
                    "%s at %ld bytes: status %d: %s", writing.command, bytes, cut.status, cut.out);
        const Outcome after = shell_run(shell, "set -e; %s", fits ? SAME " out whole" : writing.holds);
        EXPECT_THAT(after.status == 0, "%s at %ld bytes: %s%s", writing.command, bytes, after.out, after.err);
    }
    EXPECT_THAT(fits && cuts > 1, "%s was cut %zu times", writing.command, cuts - 1);
}

LONG_TEST(a_writer_that_dies_in_mid_write_leaves_the_last_result) {
    const char *const keeps_old = SAME " out old";
    const Writing writings[] = {
        {.before = "true",
         .command = "rackcast init out",
         .holds = "test ! -e out -a -z \"$(ls -d out* 2>/dev/null)\""},
        {.before = "rackcast run r.json --out out", .command = "rackcast run s.json --out out", .holds = keeps_old},
        {.before = "rackcast run s.json --out out", .command = "rackcast report out", .holds = keeps_old},
        {.before = "rackcast plan s.json --set cluster.racks=2 --out out",
         .command = "rackcast plan s.json --out out",
         .holds = keeps_old},
        {.before = COMPARE " --set duration=2h", .command = COMPARE, .holds = keeps_old},
        {.before = EXPORT " --set jobs.j.gpus=4", .command = EXPORT, .holds = keeps_old},
        {.before = SWEEP, .command = "rackcast merge out", .holds = keeps_old},
        {.before = "true",
         .command = SWEEP,
         .holds = ABSENT_OR_WHOLE("study.json summary.json table.csv report.html") SWEEP "; " SAME " out whole"},
    };
    Shell shell = study_shell();
    shell_write(&shell, "b.json", "{'extends': 's.json'}");
    for (const Writing *writing = writings; writing < writings + COUNT_OF(writings); writing++)
        cut_at_each_size(&shell, *writing);
    shell_destroy(&shell);
}

/* The library that writes it does not notice when one of its scratch files is cut short. */
TEST(a_workbook_that_does_not_fit_is_reported_and_absent) {
    Shell shell = shell_create();
    const char *path = arena_format(&shell.arena, "%s/book.xlsx", shell.folder);
    struct rlimit before;
    REQUIRE(getrlimit(RLIMIT_FSIZE, &before) == 0);
    Workbook *book = workbook_begin(path, "");
    workbook_add_sheet(book, "Zeros");
    for (int row = 0; row < 2000; row++) { /* 100 kB of XML, which compresses to less than the limit */
        workbook_put_number(book, 0, CELL_PLAIN);
        workbook_end_row(book);
    }
    Error error;
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){.rlim_cur = 50000, .rlim_max = before.rlim_max});
    const bool written = workbook_finish(book, &error);
    setrlimit(RLIMIT_FSIZE, &before);
    EXPECT(!written && strstr(error.text, "cut short"));
    EXPECT(text_equal(shell_run(&shell, "ls -A | grep book").out, ""));
    shell_destroy(&shell);
}
