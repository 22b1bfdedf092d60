/* rackcast run: simulates a scenario and prints the answer. */
#include "cli/answer.h"
#include "cli/command.h"
#include "cli/progress.h"
#include "cli/terminal.h"

static ExitStatus run_study(Study *study, const Arguments *arguments) {
    const char *out = arguments->values[OPTION_OUT];
    const bool json = arguments->values[OPTION_JSON], quiet = arguments->values[OPTION_QUIET];
    ProgressLine line;
    Error error;
    const StudyOutcome outcome =
        study_run(study, progress_begin(&line, quiet, out || study->world->scenario.runs > 1), &error);
    progress_end(&line);
    if (outcome != STUDY_FAILED && outcome != STUDY_REFUSED) {
        if (json)
            terminal_json(study->summary);
        else if (!quiet)
            answer_print(study->summary, out);
    }
    return answer_conclude(study, outcome, &error);
}

static ExitStatus run(const Arguments *arguments) {
    ExitStatus status;
    Study study = command_load_study(arguments, false, &status);
    if (study.world)
        status = run_study(&study, arguments);
    study_destroy(&study);
    return status;
}

const Command run_command = {
    .name = "run",
    .operand = "SCENARIO",
    .summary = "Simulate a scenario and print the answer",
    .examples = "  rackcast run my.json\n"
                "  rackcast run my.json --out results\n"
                "  rackcast run my.json --runs 50\n"
                "  rackcast run my.json --set cluster.racks=16 --set \"duration=2 d\" --json\n",
    .options = TAKES_SCENARIO_OPTIONS | TAKES(OPTION_OUT),
    .run = run,
};
