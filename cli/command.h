/* What every command shares: its description, its parsed arguments and the exit statuses. */
#pragma once

#include "analysis/study.h"

typedef enum { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_BAD_INPUT = 2, EXIT_CHECK_FAILED = 3 } ExitStatus;

typedef enum {
    OPTION_OP,
    OPTION_GPUS,
    OPTION_PER_DOMAIN,
    OPTION_ALGORITHM,
    OPTION_NVLINK,
    OPTION_MIN_BYTES,
    OPTION_MAX_BYTES,
    OPTION_STEP_FACTOR,
    OPTION_POOL,
    OPTION_JOB,
    OPTION_TOP,
    OPTION_SCENARIO,
    OPTION_SOFTWARE,
    OPTION_SKIP,
    OPTION_FROM_SCRATCH,
    OPTION_OUT_FILE,
    OPTION_VARY,
    OPTION_LEAST,
    OPTION_GREATEST,
    OPTION_RANK,
    OPTION_NUDGE,
    OPTION_PLAN,
    OPTION_SHOW,
    OPTION_MINIMISE,
    OPTION_MAXIMISE,
    OPTION_SHARD,
    OPTION_SLURM,
    OPTION_DRILLS,
    OPTION_SCRIPT,
    OPTION_SOLUTION,
    OPTION_REPLAY,
    OPTION_REWIND,
    OPTION_SERVE,
    OPTION_PORT,
    OPTION_LISTEN,
    OPTION_URL,
    OPTION_SAVE,
    OPTION_SET,
    OPTION_SEED,
    OPTION_RUNS,
    OPTION_JOBS,
    OPTION_SOLVER,
    OPTION_EXACT,
    OPTION_OUT,
    OPTION_JSON,
    OPTION_QUIET,
    OPTION_FROM,
    OPTION_LIST,
    OPTION_MARKDOWN,
    OPTION_HELP,
    OPTIONS,
} Option;

_Static_assert(OPTIONS <= 64, "a command's options are the bits of a uint64_t");

typedef struct {
    const char *name, *value, *help;
    const char *sets; /* the scenario key that it overrides; "" if its value names the key */
    char letter;
} OptionInfo;

const OptionInfo *option_info(Option option);

#define TAKES(option) (UINT64_C(1) << (option))
#define TAKES_SCENARIO_OPTIONS                                                                                 \
    (TAKES(OPTION_SET) | TAKES(OPTION_SEED) | TAKES(OPTION_RUNS) | TAKES(OPTION_JOBS) | TAKES(OPTION_SOLVER) | \
     TAKES(OPTION_EXACT) | TAKES(OPTION_JSON) | TAKES(OPTION_QUIET))

typedef struct {
    Option option;
    const char *name, *value; /* "--set"; and NULL if it takes none */
} GivenOption;

typedef struct {
    const char *operand; /* the first; NULL if there is none */
    char *const *operands;
    size_t operand_count;
    const char *values[OPTIONS]; /* NULL if the option was not given; "" if it takes no value */
    LIST(GivenOption) given;     /* in order, for those that may be repeated */
    LIST(Override) overrides;    /* of the scenario, in order */
    Arena arena;
} Arguments;

typedef struct {
    const char *name;
    const char *operand; /* "SCENARIO", "[NAME]" if it is optional, "A B" for two, "FILE..." for several, or "" */
    const char *summary, *examples;
    uint64_t options;
    ExitStatus (*run)(const Arguments *arguments);
} Command;

/* The program as a whole, for its help, its man page and its completion. */
typedef struct {
    const char *summary, *examples;
    const Command *const *commands; /* ends with NULL */
} Program;

extern const Command run_command, check_command, collective_command, cables_command, layouts_command, calibrate_command,
    fit_command, init_command, explain_command, schema_command, catalog_command, report_command, plan_command,
    sweep_command, compare_command, merge_command, drill_command;

/* `argv[0]` is the command's name. Prints the error itself. Destroy the arguments in either case. */
bool arguments_parse(const Command *command, int argc, char **argv, Arguments *arguments);
void arguments_destroy(Arguments *arguments);
bool command_takes(const Command *command, Option option);
void command_print_help(const Command *command);

/* Reads an option by the rules of a scenario key, if it was given. Prints the error itself. */
bool arguments_read(const Arguments *arguments, Option option, const Param *param, void *field);

/* What the arguments ask of their first operand. It points into them. */
StudyRequest command_request(const Arguments *arguments);
/* Loads the scenario that the arguments name, and prints its warnings or its error. With `idle`, no job will run.
 * `status` is EXIT_DONE if the study has a world. */
Study command_load_study(const Arguments *arguments, bool idle, ExitStatus *status);
Study command_load(const Arguments *arguments, bool idle, bool plans, ExitStatus *status);
