#include "cli/print/conclusion.h"

#include "cli/terminal/progress.h"
#include "cli/terminal/terminal.h"

void conclusion_print_failed_checks(const cJSON *summary) {
    const cJSON *checks = json_get(summary, "checks"), *check;
    cJSON_ArrayForEach (check, checks)
        if (text_equal(json_text(check, "result"), "failed"))
            fprintf(stderr, "%scheck failed:%s %s (%s)\n", terminal_style(stderr, STYLE_RED),
                    terminal_style(stderr, STYLE_PLAIN), json_text(check, "check"),
                    checks_describe_failure(check).text);
}

ExitStatus conclusion_print(const Study *study, RunOutcome outcome, const Error *error) {
    fflush(stdout);
    if (document_error(study->document))
        terminal_diagnostics(study->document);
    else if (!outcome_is_complete(outcome))
        terminal_error("%s", error->text);
    if (outcome_is_complete(outcome))
        conclusion_print_failed_checks(study->summary);
    return command_exit_status(outcome);
}

ExitStatus conclusion_run_study(const Arguments *arguments, bool plans, void (*print)(const Study *study, bool all)) {
    const bool quiet = arguments->values[OPTION_QUIET];
    ExitStatus status;
    Study study = load_study(arguments, plans, &status);
    if (study.world) {
        ProgressLine line;
        Error error;
        const RunProgress progress =
            progress_begin(&line, quiet, study.request.out || study.world->scenario.runs > 1 || study.request.sampler);
        const RunOutcome outcome = study_run(&study, progress, &error);
        progress_end(&line);
        if (outcome != RUN_FAILED && outcome != RUN_REFUSED && arguments->values[OPTION_JSON])
            terminal_json(study.summary);
        else if (outcome != RUN_FAILED && outcome != RUN_REFUSED && !quiet)
            print(&study, arguments->values[OPTION_ALL]);
        status = conclusion_print(&study, outcome, &error);
    }
    study_destroy(&study);
    return status;
}
