/* rackcast report: builds the page of any folder again, from its other files. */
#include "analysis/report/report.h"
#include "analysis/results/folder.h"
#include "analysis/variants/variants_folder.h"
#include "cli/commands/commands.h"
#include "cli/terminal/terminal.h"
#include "teaching/drill/saved.h"

#include <glob.h>
#include <string.h>
#include <unistd.h>

static ExitStatus conclude(const Arguments *arguments, ExitStatus status, const char *folder, const char *page,
                           const Error *error) {
    if (status != EXIT_DONE)
        terminal_error("%s", error->text);
    else if (!arguments->values[OPTION_QUIET])
        printf("Report: %s%s%s\n", folder, text_ends_with(folder, "/") ? "" : "/", page);
    return status;
}

static ExitStatus rebuild_results(const char *path, Error *error) {
    if (!folder_holds_results(path, error))
        return EXIT_BAD_INPUT;
    FileSet *folder = folder_open(path, error);
    Arena arena = {0};
    const bool written =
        folder && report_write(path, arena_format(&arena, "%s/%s", path, result_file_names[RESULT_REPORT]), error);
    arena_clear(&arena);
    file_set_close(folder);
    return written ? EXIT_DONE : EXIT_FAILED;
}

static ExitStatus rebuild_study(const char *path, Error *error) {
    bool is_bad;
    return variants_folder_rebuild(path, &is_bad, error) ? EXIT_DONE : is_bad ? EXIT_BAD_INPUT : EXIT_FAILED;
}

static bool is_scored(const char *drill) {
    cJSON *summary = folder_read_json(drill, RESULT_SUMMARY, &(Error){.text = {0}});
    const bool has_marks = json_find(summary, "drill.marks");
    cJSON_Delete(summary);
    return has_marks;
}

/* The drill is not played again, so its score stays the one that it got. */
static ExitStatus rebuild_debrief(const char *path, Error *error) {
    if (!is_scored(path)) {
        error_set(error, "the drill in %s is not over, so it has no debrief\nfinish it with \"rackcast drill %s\"",
                  path, path);
        return EXIT_BAD_INPUT;
    }
    Saved saved;
    cJSON *summary = saved_open(&saved, path, false, error) ? folder_read_json(path, RESULT_SUMMARY, error) : NULL;
    const ExitStatus status = !summary                                                    ? EXIT_BAD_INPUT
                              : saved_write_debrief(&saved, &saved.moves, summary, error) ? EXIT_DONE
                                                                                          : EXIT_FAILED;
    cJSON_Delete(summary);
    saved_close(&saved);
    return status;
}

/* `text` as a pattern that matches only itself. */
static const char *escape(Arena *arena, const char *text) {
    char *pattern = arena_adopt(arena, NEW(char, 2 * strlen(text) + 1)), *end = pattern;
    for (; *text; text++) {
        if (strchr("*?[\\", *text))
            *end++ = '\\';
        *end++ = *text;
    }
    return pattern;
}

/* A class holds a saved drill for each world of each round. */
static ExitStatus rebuild_class(const Arguments *arguments, Arena *arena, Error *error) {
    glob_t worlds = {0};
    glob(arena_format(arena, "%s/round-*/world-*", escape(arena, arguments->operand)), 0, NULL, &worlds);
    ExitStatus status = EXIT_DONE;
    size_t built = 0;
    for (size_t at = 0; at < worlds.gl_pathc && status == EXIT_DONE; at++)
        if (is_scored(worlds.gl_pathv[at])) {
            const char *world = worlds.gl_pathv[at];
            status = conclude(arguments, rebuild_debrief(world, error), world, "debrief.html", error);
            built++;
        }
    globfree(&worlds);
    if (built)
        return status;
    terminal_error("no drill of the class in %s is over, so it has no debrief\nend a round on the instructor's page",
                   arguments->operand);
    return EXIT_BAD_INPUT;
}

static ExitStatus run(const Arguments *arguments) {
    const char *path = arguments->operand, *page = result_file_names[RESULT_REPORT];
    Arena arena = {0};
    Error error;
    ExitStatus status;
    if (access(arena_format(&arena, "%s/class.json", path), F_OK) == 0)
        status = rebuild_class(arguments, &arena, &error);
    else if (saved_exists(path))
        status = conclude(arguments, rebuild_debrief(path, &error), path, "debrief.html", &error);
    else if (variants_folder_exists(path))
        status = conclude(arguments, rebuild_study(path, &error), path, page, &error);
    else
        status = conclude(arguments, rebuild_results(path, &error), path, page, &error);
    arena_clear(&arena);
    return status;
}

const Command report_command = {
    .name = "report",
    .operand = "DIR",
    .summary = "Build the report of any result folder, drill or class again",
    .examples = "  rackcast report results\n",
    .options = TAKES(OPTION_QUIET),
    .run = run,
};
