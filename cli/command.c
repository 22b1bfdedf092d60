#include "cli/command.h"

#include "cli/terminal.h"

#include <getopt.h>
#include <sched.h>
#include <string.h>

enum { FIRST_CODE = 256, MOST_WORKERS = 4096 };

static const OptionInfo options[OPTIONS] = {
    [OPTION_OP] = {.name = "--op",
                   .value = "OP",
                   .help = "all_reduce, all_gather, reduce_scatter, alltoall, broadcast or sendrecv",
                   .sets = NULL},
    [OPTION_GPUS] = {.name = "--gpus", .value = "N", .help = "Ranks; by default every GPU that is up", .sets = NULL},
    [OPTION_PER_DOMAIN] = {.name = "--per-domain",
                           .value = "N",
                           .help = "GPUs taken from each NVLink domain; by default all",
                           .sets = NULL},
    [OPTION_ALGORITHM] = {.name = "--algorithm",
                          .value = "NAME",
                          .help = "ring, tree or nvls; by default the fastest at each size",
                          .sets = NULL},
    [OPTION_NVLINK] = {.name = "--nvlink",
                       .value = "REACH",
                       .help = "on, tray (only within a tray) or off",
                       .sets = NULL},
    [OPTION_MIN_BYTES] = {.name = "--minbytes",
                          .value = "SIZE",
                          .help = "Smallest size, such as 8, 128M or 1GiB; K, M and G are binary",
                          .sets = NULL,
                          .letter = 'b'},
    [OPTION_MAX_BYTES] = {.name = "--maxbytes", .value = "SIZE", .help = "Largest size", .sets = NULL, .letter = 'e'},
    [OPTION_STEP_FACTOR] =
        {.name = "--stepfactor", .value = "N", .help = "From one size to the next", .sets = NULL, .letter = 'f'},
    [OPTION_POOL] = {.name = "--pool", .value = "NAME", .help = "The pool, if the site has several", .sets = NULL},
    [OPTION_JOB] = {.name = "--job", .value = "NAME", .help = "The job, if the scenario has several", .sets = NULL},
    [OPTION_TOP] = {.name = "--top", .value = "N", .help = "How many to list; 10 by default", .sets = NULL},
    [OPTION_SCENARIO] = {.name = "--scenario",
                         .value = "FILE",
                         .help = "The site that the logs are from, with its catalog overrides",
                         .sets = NULL},
    [OPTION_SOFTWARE] = {.name = "--software",
                         .value = "MONTH",
                         .help = "The release that Megatron logs are from; by default the newest",
                         .sets = NULL},
    [OPTION_SKIP] = {.name = "--skip", .value = "SERIES", .help = "Leave one series out of the fit", .sets = NULL},
    [OPTION_FROM_SCRATCH] = {.name = "--from-scratch",
                             .value = NULL,
                             .help = "Start from the first guesses, not from the shipped fit",
                             .sets = NULL},
    [OPTION_OUT_FILE] = {.name = "--out",
                         .value = "FILE",
                         .help = "Write the fit, for a scenario to extend",
                         .sets = NULL},
    [OPTION_VARY] = {.name = "--vary",
                     .value = "PATH=A,B,C",
                     .help = "Values to try for a key, or ranges: 8..64, 8..512:x2, 10..20MW:2.5. Repeat it for a grid",
                     .sets = NULL},
    [OPTION_LEAST] = {.name = "--least",
                      .value = "PATH=A..B",
                      .help = "Find the least of these values that passes the checks, by bisection",
                      .sets = NULL},
    [OPTION_GREATEST] = {.name = "--greatest", .value = "PATH=A..B", .help = "Likewise, the greatest", .sets = NULL},
    [OPTION_RANK] = {.name = "--rank",
                     .value = "PATH",
                     .help = "Rank the assumed figures by their effect on this value of the summary",
                     .sets = NULL},
    [OPTION_NUDGE] = {.name = "--nudge",
                      .value = "SHARE",
                      .help = "How far --rank moves each figure; 10% by default",
                      .sets = NULL},
    [OPTION_PLAN] = {.name = "--plan",
                     .value = NULL,
                     .help = "Plan the phases, in place of running the timeline",
                     .sets = NULL},
    [OPTION_SHOW] = {.name = "--show",
                     .value = "PATH,PATH",
                     .help = "Values of the summary to show, in place of the usual ones",
                     .sets = NULL},
    [OPTION_MINIMISE] = {.name = "--minimise",
                         .value = "PATH,PATH",
                         .help = "Values that should be low, for the Pareto front",
                         .sets = NULL},
    [OPTION_MAXIMISE] = {.name = "--maximise",
                         .value = "PATH,PATH",
                         .help = "Values that should be high",
                         .sets = NULL},
    [OPTION_SHARD] = {.name = "--shard",
                      .value = "K/N",
                      .help = "Run only share K of N, from 1; \"rackcast merge\" joins them",
                      .sets = NULL},
    [OPTION_SLURM] = {.name = "--slurm",
                      .value = "N",
                      .help = "Run nothing, but write a Slurm job array of N shards, and its merge job",
                      .sets = NULL},
    [OPTION_DRILLS] = {.name = "--list", .value = NULL, .help = "List the ready drills", .sets = NULL},
    [OPTION_SCRIPT] = {.name = "--script",
                       .value = "FILE",
                       .help = "Play these commands, one to a line, and run on to the end",
                       .sets = NULL},
    [OPTION_SOLUTION] = {.name = "--solution", .value = NULL, .help = "Play the model answer", .sets = NULL},
    [OPTION_REPLAY] = {.name = "--replay",
                       .value = NULL,
                       .help = "Show a saved drill, and say whether it still plays the same",
                       .sets = NULL},
    [OPTION_REWIND] = {.name = "--rewind",
                       .value = "TIME",
                       .help = "Play a copy of a saved drill on from a time such as 00:25",
                       .sets = NULL},
    [OPTION_SERVE] = {.name = "--serve", .value = NULL, .help = "Hold a class in the browser", .sets = NULL},
    [OPTION_PORT] = {.name = "--port",
                     .value = "N",
                     .help = "Its port: 8470, or that of the saved class. 0 takes any that is free",
                     .sets = NULL},
    [OPTION_LISTEN] = {.name = "--listen",
                       .value = "ADDRESS",
                       .help = "Its address: 127.0.0.1 by default, or 0.0.0.0 for the whole network",
                       .sets = NULL},
    [OPTION_URL] = {.name = "--url",
                    .value = "URL",
                    .help = "Where trainees reach it, if a proxy stands in front",
                    .sets = NULL},
    [OPTION_SAVE] = {.name = "--out",
                     .value = "DIR",
                     .help = "Save it in this new folder. Played live, it is otherwise saved under drills/",
                     .sets = NULL},
    [OPTION_SET] = {.name = "--set",
                    .value = "PATH=VALUE",
                    .help = "Override a key of the scenario; null removes it. May be repeated",
                    .sets = ""},
    [OPTION_SEED] = {.name = "--seed", .value = "N", .help = "Override the seed", .sets = "seed="},
    [OPTION_RUNS] = {.name = "--runs",
                     .value = "N",
                     .help = "Override the number of runs; the answer is their mean, with its spread",
                     .sets = "runs="},
    [OPTION_JOBS] = {.name = "--jobs",
                     .value = "N",
                     .help = "Most runs at a time, one for each core by default; it never changes a result",
                     .sets = NULL},
    [OPTION_SOLVER] = {.name = "--solver",
                       .value = "NAME",
                       .help = "Run flows to completion with native or simgrid; slow on large clusters",
                       .sets = NULL},
    [OPTION_EXACT] = {.name = "--exact",
                      .value = NULL,
                      .help = "Use the slow, plain twin of every shortcut",
                      .sets = NULL},
    [OPTION_OUT] = {.name = "--out",
                    .value = "DIR",
                    .help = "Write the results and a report into a folder",
                    .sets = NULL},
    [OPTION_JSON] = {.name = "--json", .value = NULL, .help = "Print JSON and nothing else", .sets = NULL},
    [OPTION_QUIET] = {.name = "--quiet",
                      .value = NULL,
                      .help = "Print only warnings, errors and failed checks",
                      .sets = NULL},
    [OPTION_FROM] = {.name = "--from", .value = "NAME", .help = "The ready scenario to start from", .sets = NULL},
    [OPTION_LIST] = {.name = "--list", .value = NULL, .help = "List the ready scenarios", .sets = NULL},
    [OPTION_MARKDOWN] = {.name = "--markdown",
                         .value = NULL,
                         .help = "Print the whole reference as Markdown",
                         .sets = NULL},
    [OPTION_HELP] = {.name = "--help", .value = NULL, .help = "Print this help", .sets = NULL, .letter = 'h'},
};

const OptionInfo *option_info(Option option) {
    return &options[option];
}

bool command_takes(const Command *command, Option option) {
    return option == OPTION_HELP || (command->options & TAKES(option));
}

static bool reject_option(const Command *command, const char *typed) {
    const Label name = label_format("%.*s", (int)strcspn(typed, "="), typed);
    Suggestion suggestion = {.typed = name.text};
    for (Option option = 0; option < OPTIONS; option++)
        if (command_takes(command, option))
            suggestion_offer(&suggestion, options[option].name);
    return terminal_error("%s does not take %s\n%s", command->name, typed, suggestion_remedy(&suggestion).text);
}

bool arguments_read(const Arguments *arguments, Option option, const Param *param, void *field) {
    if (!arguments->values[option])
        return true;
    Document *document = document_create();
    cJSON *value = document_choose(document, document_parse(document, "", "{}"), "value", arguments->values[option]);
    const bool good = param_read_value(document, value, param, field) ||
                      terminal_error("%s: %s\n%s", options[option].name, document_error(document)->message,
                                     document_error(document)->remedy);
    document_destroy(document);
    return good;
}

static bool read_solver(const Arguments *arguments, SolverKind *solver) {
    return arguments_read(arguments, OPTION_SOLVER, &(Param){.type = PARAM_CHOICE, .choices = solver_names}, solver);
}

static bool read_workers(const Arguments *arguments, uint32_t *workers) {
    return arguments_read(arguments, OPTION_JOBS, &(Param){.type = PARAM_COUNT, .min = 1, .max = MOST_WORKERS},
                          workers);
}

static bool check_values(const Arguments *arguments) {
    return read_workers(arguments, &(uint32_t){0}) && read_solver(arguments, &(SolverKind){0});
}

static Option option_of(int code) {
    Option option = 0;
    while (code != FIRST_CODE + (int)option && code != options[option].letter)
        option++;
    return option;
}

static bool take_operands(const Command *command, int count, char **operands, Arguments *arguments) {
    const bool pair = strchr(command->operand, ' ');
    const int most = text_ends_with(command->operand, "...") && count ? count : (*command->operand != '\0') + pair;
    arguments->operands = operands;
    arguments->operand_count = (size_t)count;
    arguments->operand = count ? operands[0] : NULL;
    if (count > most)
        return terminal_error(
            "unexpected argument \"%s\"\nusage: rackcast %s %s [OPTIONS]; put a value with spaces in quotes",
            operands[most], command->name, command->operand);
    return count == most || *command->operand == '[' ||
           terminal_error("%s needs %s %s\n\"rackcast %s --help\" has examples", command->name,
                          pair ? "two files:" : "a", command->operand, command->name);
}

bool arguments_parse(const Command *command, int argc, char **argv, Arguments *arguments) {
    struct option table[OPTIONS + 1] = {{0}}, *next = table;
    Label letters = {.text = ":"};
    for (Option option = 0; option < OPTIONS; option++) {
        const OptionInfo *info = &options[option];
        if (command_takes(command, option))
            *next++ = (struct option){.name = info->name + 2,
                                      .has_arg = info->value ? required_argument : no_argument,
                                      .flag = NULL,
                                      .val = FIRST_CODE + (int)option};
        if (command_takes(command, option) && info->letter)
            letters = label_format("%s%c%s", letters.text, info->letter, info->value ? ":" : "");
    }
    *arguments = (Arguments){0};
    for (int code; (code = getopt_long(argc, argv, letters.text, table, NULL)) != -1;) {
        if (code == ':')
            return terminal_error("%s needs a value\nwrite %s %s", argv[optind - 1], argv[optind - 1],
                                  options[option_of(optopt)].value);
        if (code == '?')
            return reject_option(command, optopt > 0 && optopt < FIRST_CODE ? label_format("-%c", optopt).text
                                                                            : argv[optind - 1]);
        const Option option = option_of(code);
        arguments->values[option] = optarg ? optarg : "";
        LIST_PUSH(arguments->given, (GivenOption){.option = option, .name = options[option].name, .value = optarg});
        if (options[option].sets)
            LIST_PUSH(arguments->overrides,
                      (Override){.option = options[option].name,
                                 .assignment = arena_format(&arguments->arena, "%s%s", options[option].sets, optarg)});
    }
    return arguments->values[OPTION_HELP] ||
           (take_operands(command, argc - optind, argv + optind, arguments) && check_values(arguments));
}

void arguments_destroy(Arguments *arguments) {
    free(arguments->given.items);
    free(arguments->overrides.items);
    arena_clear(&arguments->arena);
}

void command_print_help(const Command *command) {
    printf("%s.\n\nExamples:\n%s\nUsage: rackcast %s %s%s[OPTIONS]\n\nOptions:\n", command->summary, command->examples,
           command->name, command->operand, *command->operand ? " " : "");
    for (Option option = 0; option < OPTIONS; option++) {
        const OptionInfo *info = &options[option];
        if (command_takes(command, option))
            terminal_paragraph(label_format("  %s%s %s", info->letter ? label_format("-%c, ", info->letter).text : "",
                                            info->name, info->value ? info->value : "")
                                   .text,
                               24, info->help);
    }
}

StudyRequest command_request(const Arguments *arguments) {
    WorldOptions world = {.exact = arguments->values[OPTION_EXACT] != NULL,
                          .solves = arguments->values[OPTION_SOLVER] != NULL};
    read_solver(arguments, &world.solver);
    cpu_set_t cores;
    uint32_t workers = sched_getaffinity(0, sizeof cores, &cores) == 0 ? (uint32_t)CPU_COUNT(&cores) : 1;
    read_workers(arguments, &workers);
    return (StudyRequest){.path = arguments->operand,
                          .overrides = arguments->overrides.items,
                          .override_count = arguments->overrides.count,
                          .options = world,
                          .workers = workers,
                          .plans = arguments->values[OPTION_PLAN] != NULL};
}

Study command_load_study(const Arguments *arguments, bool idle, ExitStatus *status) {
    return command_load(arguments, idle, false, status);
}

Study command_load(const Arguments *arguments, bool idle, bool plans, ExitStatus *status) {
    StudyRequest request = command_request(arguments);
    request.plans = plans;
    request.options.idle = idle;
    request.out = arguments->values[OPTION_OUT];
    const Study study = study_create(request);
    terminal_diagnostics(study.document);
    *status = study.world ? EXIT_DONE : study.solver_failed ? EXIT_FAILED : EXIT_BAD_INPUT;
    return study;
}
