#include "cli/command.h"

#include "cli/terminal.h"

#include <getopt.h>
#include <sched.h>
#include <string.h>

enum { FIRST_CODE = 256, MOST_WORKERS = 4096 };

static const OptionInfo options[OPTIONS] = {
    [OPTION_OP] = {"--op", "OP", "all_reduce, all_gather, reduce_scatter, alltoall, broadcast or sendrecv", NULL},
    [OPTION_GPUS] = {"--gpus", "N", "Ranks; by default every GPU that is up", NULL},
    [OPTION_PER_DOMAIN] = {"--per-domain", "N", "GPUs taken from each NVLink domain; by default all", NULL},
    [OPTION_ALGORITHM] = {"--algorithm", "NAME", "ring, tree or nvls; by default the fastest at each size", NULL},
    [OPTION_NVLINK] = {"--nvlink", "REACH", "on, tray (only within a tray) or off", NULL},
    [OPTION_MIN_BYTES] = {"--minbytes", "SIZE", "Smallest size, such as 8, 128M or 1GiB; K, M and G are binary", NULL,
                          'b'},
    [OPTION_MAX_BYTES] = {"--maxbytes", "SIZE", "Largest size", NULL, 'e'},
    [OPTION_STEP_FACTOR] = {"--stepfactor", "N", "From one size to the next", NULL, 'f'},
    [OPTION_POOL] = {"--pool", "NAME", "The pool, if the site has several", NULL},
    [OPTION_JOB] = {"--job", "NAME", "The job, if the scenario has several", NULL},
    [OPTION_TOP] = {"--top", "N", "How many to list; 10 by default", NULL},
    [OPTION_SCENARIO] = {"--scenario", "FILE", "The site that the logs are from, with its catalog overrides", NULL},
    [OPTION_SOFTWARE] = {"--software", "MONTH", "The release that Megatron logs are from; by default the newest", NULL},
    [OPTION_SKIP] = {"--skip", "SERIES", "Leave one series out of the fit", NULL},
    [OPTION_FROM_SCRATCH] = {"--from-scratch", NULL, "Start from the first guesses, not from the shipped fit", NULL},
    [OPTION_OUT_FILE] = {"--out", "FILE", "Write the fit, for a scenario to extend", NULL},
    [OPTION_VARY] = {"--vary", "PATH=A,B,C",
                     "Values to try for a key, or ranges: 8..64, 8..512:x2, 10..20MW:2.5. Repeat it for a grid", NULL},
    [OPTION_LEAST] = {"--least", "PATH=A..B", "Find the least of these values that passes the checks, by bisection",
                      NULL},
    [OPTION_GREATEST] = {"--greatest", "PATH=A..B", "Likewise, the greatest", NULL},
    [OPTION_RANK] = {"--rank", "PATH", "Rank the assumed figures by their effect on this value of the summary", NULL},
    [OPTION_NUDGE] = {"--nudge", "SHARE", "How far --rank moves each figure; 10% by default", NULL},
    [OPTION_PLAN] = {"--plan", NULL, "Plan the phases, in place of running the timeline", NULL},
    [OPTION_SHOW] = {"--show", "PATH,PATH", "Values of the summary to show, in place of the usual ones", NULL},
    [OPTION_MINIMISE] = {"--minimise", "PATH,PATH", "Values that should be low, for the Pareto front", NULL},
    [OPTION_MAXIMISE] = {"--maximise", "PATH,PATH", "Values that should be high", NULL},
    [OPTION_SHARD] = {"--shard", "K/N", "Run only share K of N, from 1; \"rackcast merge\" joins them", NULL},
    [OPTION_SLURM] = {"--slurm", "N", "Run nothing, but write a Slurm job array of N shards, and its merge job", NULL},
    [OPTION_DRILLS] = {"--list", NULL, "List the ready drills", NULL},
    [OPTION_SCRIPT] = {"--script", "FILE", "Play these commands, one to a line, and run on to the end", NULL},
    [OPTION_SOLUTION] = {"--solution", NULL, "Play the model answer", NULL},
    [OPTION_REPLAY] = {"--replay", NULL, "Show a saved drill, and say whether it still plays the same", NULL},
    [OPTION_REWIND] = {"--rewind", "TIME", "Play a copy of a saved drill on from a time such as 00:25", NULL},
    [OPTION_SERVE] = {"--serve", NULL, "Hold a class in the browser", NULL},
    [OPTION_PORT] = {"--port", "N", "Its port: 8470, or that of the saved class. 0 takes any that is free", NULL},
    [OPTION_LISTEN] = {"--listen", "ADDRESS", "Its address: 127.0.0.1 by default, or 0.0.0.0 for the whole network",
                       NULL},
    [OPTION_URL] = {"--url", "URL", "Where trainees reach it, if a proxy stands in front", NULL},
    [OPTION_SAVE] = {"--out", "DIR", "Save it in this new folder. Played live, it is otherwise saved under drills/",
                     NULL},
    [OPTION_SET] = {"--set", "PATH=VALUE", "Override a key of the scenario; null removes it. May be repeated", ""},
    [OPTION_SEED] = {"--seed", "N", "Override the seed", "seed="},
    [OPTION_RUNS] = {"--runs", "N", "Override the number of runs; the answer is their mean, with its spread", "runs="},
    [OPTION_JOBS] = {"--jobs", "N", "Most runs at a time, one for each core by default; it never changes a result",
                     NULL},
    [OPTION_SOLVER] = {"--solver", "NAME", "Run flows to completion with native or simgrid; slow on large clusters",
                       NULL},
    [OPTION_EXACT] = {"--exact", NULL, "Use the slow, plain twin of every shortcut", NULL},
    [OPTION_OUT] = {"--out", "DIR", "Write the results and a report into a folder", NULL},
    [OPTION_JSON] = {"--json", NULL, "Print JSON and nothing else", NULL},
    [OPTION_QUIET] = {"--quiet", NULL, "Print only warnings, errors and failed checks", NULL},
    [OPTION_FROM] = {"--from", "NAME", "The ready scenario to start from", NULL},
    [OPTION_LIST] = {"--list", NULL, "List the ready scenarios", NULL},
    [OPTION_MARKDOWN] = {"--markdown", NULL, "Print the whole reference as Markdown", NULL},
    [OPTION_HELP] = {"--help", NULL, "Print this help", NULL, 'h'},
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
    Label letters = {":"};
    for (Option option = 0; option < OPTIONS; option++) {
        const OptionInfo *info = &options[option];
        if (command_takes(command, option))
            *next++ = (struct option){info->name + 2, info->value ? required_argument : no_argument, NULL,
                                      FIRST_CODE + (int)option};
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
        LIST_PUSH(arguments->given, (GivenOption){option, options[option].name, optarg});
        if (options[option].sets)
            LIST_PUSH(arguments->overrides,
                      (Override){options[option].name,
                                 arena_format(&arguments->arena, "%s%s", options[option].sets, optarg)});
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
