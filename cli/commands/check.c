/* rackcast check: validates a scenario without simulating it. */
#include "cli/arguments/load.h"
#include "cli/commands/commands.h"
#include "cli/print/demand_sheet.h"
#include "cli/terminal/terminal.h"
#include "teaching/drill/rehearsal.h"

/* The share of the run for which the mean rack stands. Racks that are yet to come, or have retired, do not fail. */
static double standing_share(const World *world) {
    double absent_racks = 0;
    LIST_EACH (phase, world->expansion.phases) {
        const double before = phase->at_s / clock_seconds(world->duration);
        absent_racks += before < 1 ? phase->add_racks * before + phase->retire_racks * (1 - before) : 0;
    }
    return 1 - absent_racks / world->cluster->racks;
}

static Label describe_random_faults(const World *world) {
    const double expected = random_faults_expected(world->random) * standing_share(world);
    return expected > 0 ? label_format(" and about %s at random", label_count(round(expected)).text)
                        : (Label){.text = {0}};
}

static ExitStatus run(const Arguments *arguments) {
    ExitStatus status;
    Study study = load_study(arguments, false, &status);
    if (study.world && study.world->scenario.drill) {
        LoadedDrill loaded = loading_open(&study.request, study.world->scenario.seed);
        rehearsal_try_seeds(&loaded);
        terminal_diagnostics(loaded.document);
        status = loaded.scenario ? status : EXIT_BAD_INPUT;
        loading_close(&loaded);
    }
    const World *world = status == EXIT_DONE ? study.world : NULL;
    if (world && arguments->values[OPTION_JSON])
        terminal_json(world->scenario.root);
    else if (world && !arguments->values[OPTION_QUIET])
        printf("%s is valid: %s in %s, %s, %s%s.\n", arguments->operand, label_plural(world->cluster->gpus, "GPU").text,
               label_plural(world->cluster->racks, "rack").text,
               label_plural((double)world->operations->jobs.named, world->demand.section ? "named job" : "job").text,
               label_plural((double)(script_outlook(world->script).faults + world->replay->in_run), "fault").text,
               describe_random_faults(world).text);
    if (world && world->demand.section && !arguments->values[OPTION_JSON] && !arguments->values[OPTION_QUIET])
        demand_sheet_print(world);
    study_destroy(&study);
    return status;
}

const Command check_command = {
    .name = "check",
    .operand = "SCENARIO",
    .summary = "Validate a scenario without simulating it",
    .examples = "  rackcast check my.json\n"
                "  rackcast check my.json --json     Print it resolved, with every default\n",
    .options = TAKES_SCENARIO_OPTIONS,
    .run = run,
};
