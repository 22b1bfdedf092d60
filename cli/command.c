#include "cli/command.h"

#include "cli/terminal.h"

#include <getopt.h>
#include <string.h>

enum { FIRST_CODE = 256, MOST_WORKERS = 4096 };

typedef struct {
    const char *name, *value, *help;
    const char *sets; /* the scenario key that it overrides; "" if its value names the key */
} OptionInfo;

static const OptionInfo options[OPTIONS] = {
    [OPTION_SET] = {"--set", "PATH=VALUE", "Override a key of the scenario; null removes it. May be repeated", ""},
    [OPTION_SEED] = {"--seed", "N", "Override the seed", "seed="},
    [OPTION_RUNS] = {"--runs", "N", "Override the number of runs; this version takes only 1", "runs="},
    [OPTION_JOBS] = {"--jobs", "N", "Most runs at a time; it never changes a result", NULL},
    [OPTION_SOLVER] = {"--solver", "NAME", "Flow solver; this version has only native", NULL},
    [OPTION_EXACT] = {"--exact", NULL, "Use the slow, plain twin of every shortcut", NULL},
    [OPTION_OUT] = {"--out", "DIR", "Write the results and a report into a folder", NULL},
    [OPTION_JSON] = {"--json", NULL, "Print JSON and nothing else", NULL},
    [OPTION_QUIET] = {"--quiet", NULL, "Print only warnings, errors and failed checks", NULL},
    [OPTION_FROM] = {"--from", "NAME", "The ready scenario to start from", NULL},
    [OPTION_LIST] = {"--list", NULL, "List the ready scenarios", NULL},
    [OPTION_MARKDOWN] = {"--markdown", NULL, "Print the whole reference as Markdown", NULL},
    [OPTION_HELP] = {"--help", NULL, "Print this help", NULL},
};

static bool takes(const Command *command, Option option) {
    return option == OPTION_HELP || (command->options & TAKES(option));
}

static bool reject_option(const Command *command, const char *typed) {
    const Label name = label_format("%.*s", (int)strcspn(typed, "="), typed);
    Suggestion suggestion = {.typed = name.text};
    for (Option option = 0; option < OPTIONS; option++)
        if (takes(command, option))
            suggestion_offer(&suggestion, options[option].name);
    return terminal_error("%s does not take %s\n%s", command->name, typed, suggestion_remedy(&suggestion).text);
}

static bool check_values(const Arguments *arguments) {
    const char *jobs = arguments->values[OPTION_JOBS], *solver = arguments->values[OPTION_SOLVER];
    char *end = NULL;
    const long workers = jobs ? strtol(jobs, &end, 10) : 1;
    if (workers < 1 || workers > MOST_WORKERS || (end && *end))
        return terminal_error("--jobs cannot be \"%s\"\nwrite a whole number from 1 to %d", jobs, MOST_WORKERS);
    return !solver || text_equal(solver, "native") ||
           terminal_error("this version has no solver \"%s\"\nuse native", solver);
}

static bool take_operands(const Command *command, int count, char **operands, Arguments *arguments) {
    const int most = *command->operand != '\0';
    arguments->operand = count ? operands[0] : NULL;
    if (count > most)
        return terminal_error(
            "unexpected argument \"%s\"\nusage: rackcast %s %s [OPTIONS]; put a value with spaces in quotes",
            operands[most], command->name, command->operand);
    return count == most || *command->operand == '[' ||
           terminal_error("%s needs a %s\n\"rackcast %s --help\" has examples", command->name, command->operand,
                          command->name);
}

bool arguments_parse(const Command *command, int argc, char **argv, Arguments *arguments) {
    struct option table[OPTIONS + 1] = {{0}}, *next = table;
    for (Option option = 0; option < OPTIONS; option++)
        if (takes(command, option))
            *next++ = (struct option){options[option].name + 2, options[option].value ? required_argument : no_argument,
                                      NULL, FIRST_CODE + (int)option};
    *arguments = (Arguments){0};
    for (int code; (code = getopt_long(argc, argv, ":h", table, NULL)) != -1;) {
        if (code == ':')
            return terminal_error("%s needs a value\nwrite %s %s", argv[optind - 1], argv[optind - 1],
                                  options[optopt - FIRST_CODE].value);
        if (code == '?')
            return reject_option(command, optopt > 0 && optopt < FIRST_CODE ? label_format("-%c", optopt).text
                                                                            : argv[optind - 1]);
        const Option option = code == 'h' ? OPTION_HELP : (Option)(code - FIRST_CODE);
        arguments->values[option] = optarg ? optarg : "";
        if (options[option].sets)
            LIST_PUSH(arguments->overrides,
                      (Override){options[option].name,
                                 arena_format(&arguments->arena, "%s%s", options[option].sets, optarg)});
    }
    return arguments->values[OPTION_HELP] ||
           (take_operands(command, argc - optind, argv + optind, arguments) && check_values(arguments));
}

void arguments_destroy(Arguments *arguments) {
    free(arguments->overrides.items);
    arena_clear(&arguments->arena);
}

void command_print_help(const Command *command) {
    printf("%s.\n\nExamples:\n%s\nUsage: rackcast %s %s%s[OPTIONS]\n\nOptions:\n", command->summary, command->examples,
           command->name, command->operand, *command->operand ? " " : "");
    for (Option option = 0; option < OPTIONS; option++)
        if (takes(command, option))
            printf("  %-18s %s\n",
                   label_format("%s %s", options[option].name, options[option].value ? options[option].value : "").text,
                   options[option].help);
}

Study command_load_study(const Arguments *arguments) {
    const Study study = study_create((StudyRequest){
        .path = arguments->operand,
        .overrides = arguments->overrides.items,
        .override_count = arguments->overrides.count,
        .options = {.exact = arguments->values[OPTION_EXACT] != NULL},
        .out = arguments->values[OPTION_OUT],
    });
    terminal_diagnostics(study.document);
    return study;
}
