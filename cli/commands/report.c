/* rackcast report: builds report.html again from the other files of a result folder. */
#include "analysis/report/report.h"
#include "analysis/results/folder.h"
#include "cli/commands/commands.h"
#include "cli/terminal/terminal.h"

static ExitStatus run(const Arguments *arguments) {
    const char *path = arguments->operand;
    Error error;
    if (!folder_holds_results(path, &error)) {
        terminal_error("%s", error.text);
        return EXIT_BAD_INPUT;
    }
    Folder *folder = folder_open(path, &error);
    const bool written =
        folder && report_write(path, folder_staged(folder, RESULT_REPORT), &error) && folder_commit(folder, &error);
    folder_close(folder);
    if (!written)
        terminal_error("%s", error.text);
    else if (!arguments->values[OPTION_QUIET])
        printf("Report: %s/%s\n", path, result_file_names[RESULT_REPORT]);
    return written ? EXIT_DONE : EXIT_FAILED;
}

const Command report_command = {
    .name = "report",
    .operand = "DIR",
    .summary = "Build the report of a result folder again",
    .examples = "  rackcast report results\n",
    .options = TAKES(OPTION_QUIET),
    .run = run,
};
