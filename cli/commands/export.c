/* rackcast export: writes a training job's step as a Chakra trace. */
#include "cli/arguments/load.h"
#include "cli/commands/commands.h"
#include "cli/terminal/terminal.h"
#include "models/jobs/workload_type.h"
#include "models/world/summary.h"
#include "sim/base/file_set.h"

#include <string.h>

#define PREFIX "step"

static const Job *find_job(const World *world, const char *name) {
    Suggestion suggestion = {.typed = name ? name : ""};
    const Job *found = NULL;
    size_t candidates = 0;
    LIST_EACH (job, world->operations->jobs.all) {
        if (!(*job)->spec.type->export_step)
            continue;
        candidates++;
        found = !name || text_equal((*job)->spec.name, name) ? *job : found;
        suggestion_offer(&suggestion, (*job)->spec.name);
    }
    if (found && (name || candidates == 1))
        return found;
    if (!candidates)
        terminal_error("the scenario has no training job, and only those have a step to export\nadd one");
    else
        terminal_error("%s\nadd --job, with one of: %s",
                       name ? label_format("there is no training job \"%s\"", text_tidy(name).text).text
                            : "the scenario has several training jobs",
                       suggestion.all.text);
    return NULL;
}

/* The groups in step.json, or a rank's step.N.et. */
static bool is_of_trace(const char *name) {
    if (!text_starts_with(name, PREFIX "."))
        return false;
    const char *rest = name + strlen(PREFIX ".");
    const size_t digits = strspn(rest, "0123456789");
    return text_equal(rest + digits, digits ? ".et" : "json");
}

static const FileSetKind trace_files = {.owns = is_of_trace, .seal = PREFIX ".json"};

static void print_export(const cJSON *summary) {
    const char *folder = json_text(summary, "files");
    const double merged = json_number(summary, "merged_collectives");
    printf("Wrote a %s step of %s: %s on %s.\n", units_format(json_number(summary, "step_time_s"), UNIT_TIME).text,
           json_text(summary, "job"), label_plural(json_number(summary, "nodes"), "node").text,
           label_plural(json_number(summary, "ranks"), "rank").text);
    if (merged > 1)
        printf("To keep it small, up to %.0f of a pass's collectives are written as one.\n", merged);
    printf("For ASTRA-sim, the workload is %s/" PREFIX " and the groups are %s/" PREFIX ".json.\n", folder, folder);
    printf("To replay it here, give a job \"kind\": \"trace\" and \"files\": \"%s\".\n", folder);
}

static ExitStatus export_job(const Arguments *arguments, const Job *job) {
    const char *folder = arguments->values[OPTION_OUT_TRACE];
    Error error;
    cJSON *summary = memory_checked(cJSON_CreateObject());
    cJSON_AddNumberToObject(summary, "format", RESULT_FORMAT);
    cJSON_AddStringToObject(summary, "job", job->spec.name);
    cJSON_AddStringToObject(summary, "files", folder);
    FileSet *set = file_set_open(folder, &trace_files, &error);
    const bool good = set && job->spec.type->export_step(job, file_set_staged(set, PREFIX), summary, &error) &&
                      file_set_commit(set, &error);
    file_set_close(set);
    if (!good)
        terminal_error("%s", error.text);
    else if (arguments->values[OPTION_JSON])
        terminal_json(summary);
    else if (!arguments->values[OPTION_QUIET])
        print_export(summary);
    cJSON_Delete(summary);
    return good ? EXIT_DONE : EXIT_FAILED;
}

static ExitStatus run(const Arguments *arguments) {
    if (!arguments->values[OPTION_OUT_TRACE]) {
        terminal_error("export needs a folder to write to\nadd --out DIR");
        return EXIT_BAD_INPUT;
    }
    ExitStatus status;
    Study study = load_study(arguments, false, &status);
    if (study.world) {
        const Job *job = find_job(study.world, arguments->values[OPTION_JOB]);
        status = job ? export_job(arguments, job) : EXIT_BAD_INPUT;
    }
    study_destroy(&study);
    return status;
}

const Command export_command = {
    .name = "export",
    .operand = "SCENARIO",
    .summary = "Write a training job's step as a Chakra trace, for a packet simulator",
    .examples = "  rackcast export my.json --out trace\n"
                "  rackcast export my.json --job pretrain --out trace\n",
    .options =
        TAKES(OPTION_SET) | TAKES(OPTION_JOB) | TAKES(OPTION_OUT_TRACE) | TAKES(OPTION_JSON) | TAKES(OPTION_QUIET),
    .run = run,
};
