/* Rules about the source tree itself. */
#include "tests/support/expect.h"
#include "tests/support/shell.h"

#include <string.h>

/* From the bottom up. A file may include from its own layer and from those before it. A subfolder that is not listed
 * belongs to the layer that holds it. */
static const char *const layers[] = {
    "sim/base",
    "sim/input",
    "sim/flows",
    "sim/engine",
    "models/catalog",

    "models/cluster",
    "models/fabric",
    "models/facility",
    "models/site",
    "models/workload",
    "models/demand",
    "models/faults",
    "models/telemetry",
    "models/allocation",
    "models/jobs",
    "models/queue",
    "models/costs",
    "models/operations",
    "models/sla",
    "models/bringup",
    "models/expansion",
    "models/oncall",
    "models/world",
    "analysis/incidents",
    "analysis/evaluation",
    "analysis/results",
    "analysis/plan",
    "analysis/words",
    "analysis/report",
    "analysis/study",
    "analysis/variants",
    "analysis/advice",
    "analysis/uncertainty",
    "analysis/sweep",
    "analysis/optimise",
    "analysis/compare",
    "analysis/audit",
    "analysis/collectives",
    "analysis/layouts",
    "analysis/calibration",
    "analysis/reference",
    "teaching",
    "cli/simgrid",
    "cli/terminal",
    "cli/arguments",
    "cli/print",
    "cli/help",
    "cli/drill",
    "cli/commands",
    "cli",
};

enum { NO_LAYER = COUNT_OF(layers) };

/* The first layer that holds the folder. */
static size_t layer_of(const char *folder) {
    size_t layer = 0;
    while (layer < NO_LAYER &&
           !text_starts_with(label_format("%s/", folder).text, label_format("%s/", layers[layer]).text))
        layer++;
    return layer;
}

typedef struct {
    const char *file, *header;
    const char *from, *to; /* their folders */
} Include;

typedef LIST(Include) Includes;

static const char *folder_of(Arena *arena, const char *path) {
    const char *slash = strrchr(path, '/');
    return arena_format(arena, "%.*s", slash ? (int)(slash - path) : 0, path);
}

/* Every include of one of our own headers, under the folders `tops` of `root`. The caller frees the items. */
static Includes find_includes(Shell *shell, const char *root, const char *tops) {
    const Outcome found =
        shell_run(shell, "cd \"%s\" && grep -ro --include='*.[ch]' '^ *# *include \"[^\"]*' %s", root, tops);
    Includes includes = {0};
    for (char *rest = arena_format(&shell->arena, "%s", found.out); *rest;) {
        char *line = strsep(&rest, "\n");
        const char *file = strsep(&line, ":");
        const char *header = strchr(line, '"') + 1;
        LIST_PUSH(includes, (Include){.file = file,
                                      .header = header,
                                      .from = folder_of(&shell->arena, file),
                                      .to = folder_of(&shell->arena, header)});
    }
    return includes;
}

/* Folders that include each other in a circle, at any depth, as tsort names them; "" if there are none. */
static const char *find_circles(Shell *shell, const Includes *includes) {
    char *pairs = NULL;
    size_t length = 0;
    FILE *stream = memory_stream(&pairs, &length);
    LIST_EACH (include, *includes)
        fprintf(stream, "%s %s\n", include->from, include->to);
    fclose(stream);
    shell_write(shell, "pairs", pairs);
    free(pairs);
    return shell_run(shell, "sort -u pairs | tsort").err;
}

#define SOURCE_FOLDERS "sim models analysis teaching cli"

TEST(includes_point_down_only) {
    Shell shell = shell_create();
    const Includes includes = find_includes(&shell, "$ROOT", SOURCE_FOLDERS);
    EXPECT(includes.count > 0);
    LIST_EACH (include, includes) {
        const size_t from = layer_of(include->from);
        EXPECT_THAT(from != NO_LAYER, "%s needs a place among the layers", include->file);
        EXPECT_THAT(layer_of(include->to) <= from && !strstr(include->header, ".."), "%s may not include %s",
                    include->file, include->header);
    }
    free(includes.items);
    shell_destroy(&shell);
}

TEST(no_folders_include_each_other_in_a_circle) {
    Shell shell = shell_create();
    const Includes includes = find_includes(&shell, "$ROOT", SOURCE_FOLDERS);
    const char *circles = find_circles(&shell, &includes);
    EXPECT_THAT(!*circles, "%s", circles);
    free(includes.items);
    shell_destroy(&shell);
}

TEST(a_circle_through_subfolders_is_found) {
    Shell shell = shell_create();
    shell_run(&shell, "mkdir -p top/inner top/other");
    shell_write(&shell, "top/a.c", "#include 'top/inner/b.h'\n");
    shell_write(&shell, "top/inner/b.h", "#include 'top/other/c.h'\n");
    shell_write(&shell, "top/other/c.h", "#include 'top/a.h'\n");
    const Includes includes = find_includes(&shell, ".", "top");
    EXPECT_CONTAINS(find_circles(&shell, &includes), "top/other");
    free(includes.items);
    shell_destroy(&shell);
}

/* The files of the source that match, outside the folders that `allowed` matches. */
static void expect_only_in(const char *allowed, const char *pattern) {
    Shell shell = shell_create();
    const Outcome all = shell_run(&shell,
                                  "cd \"$ROOT\" && grep -rlE '%s' --include='*.[ch]' --include='*.js' " SOURCE_FOLDERS
                                  " >\"$OLDPWD/found\"",
                                  pattern);
    const Outcome outside = shell_run(&shell, "grep -vE '^(%s)' found", allowed);
    EXPECT_THAT(all.status == 0, "nothing matches %s any more", pattern);
    EXPECT_THAT(!*outside.out, "%s has no place in %s", pattern, outside.out);
    shell_destroy(&shell);
}

TEST(only_a_kinds_own_folder_knows_the_kind) {
    expect_only_in("models/jobs/([a-z]+/|workloads.c)", "(training|synthetic|serving)_workload|spec(.|->)type [!=]= |"
                                                        "(equal|===).*[^a-z ](training|synthetic|inference)[^a-z_ ]");
    expect_only_in("models/jobs/[a-z]+/", "include .models/jobs/[a-z]+/(training_state|rl_state|deployment|burn).h");
}

/* The layout search and calibration are about one kind's own model. */
TEST(nothing_stands_in_for_a_test_of_the_kind) {
    expect_only_in("models/jobs/[a-z]+/|analysis/(layouts|calibration)/", "include .models/jobs/[a-z]+/");
    expect_only_in("models/jobs/[a-z]+/|analysis/calibration/", "training_job_training|serving_job_serving");
    expect_only_in("models/jobs/[a-z]+/", "(>|\\.)read_requests([^(]|$)|(equal|strcmp)\\(.*type->name");
}

TEST(only_allocation_writes_who_holds_a_gpu_and_why_one_cannot_be_had) {
    expect_only_in("models/allocation/", "roster_set|outages_note|seats\\[[^]]*\\](.[a-z]+)? = ");
    expect_only_in("models/(allocation/|facility/facility.[ch]|cluster/pool.[ch]|telemetry/(alerts.c|telemetry.h))",
                   "facility_assign|pool_withhold\\(|telemetry_watch\\(");
}

TEST(a_job_changes_its_state_in_one_place) {
    expect_only_in("models/jobs/job.c", "job\\)?->state = ");
    expect_only_in("models/jobs/", "job_enter\\(");
}

TEST(the_reference_page_is_current) {
    Shell shell = shell_create();
    expect_at(shell_run(&shell, "rackcast explain --markdown | cmp - \"$ROOT\"/docs/reference.md").status == 0,
              __FILE__, __LINE__, "run make docs");
    shell_destroy(&shell);
}

TOOL_TEST(every_link_of_the_manual_works_and_the_index_reaches_every_page) {
    Shell shell = shell_create();
    const Outcome outcome = shell_run(&shell, "python3 -B \"$ROOT\"/tests/docs/links.py");
    EXPECT_THAT(outcome.status == 0, "%s%s", outcome.out, outcome.err);
    shell_destroy(&shell);
}
