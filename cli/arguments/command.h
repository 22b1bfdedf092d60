/* What every command shares: its description, its parsed arguments and the exit statuses. */
#pragma once

#include "analysis/evaluation/outcome.h"
#include "cli/arguments/options.h"
#include "sim/flows/solver.h"
#include "sim/input/override.h"
#include "sim/input/param.h"

typedef enum { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_BAD_INPUT = 2, EXIT_CHECK_FAILED = 3 } ExitStatus;

ExitStatus command_exit_status(RunOutcome outcome);

typedef struct {
    Option option;
    const char *name, *value; /* such as "--set"; the value is NULL if the option takes none */
} GivenOption;

typedef struct {
    const char *operand; /* the first; NULL if there is none */
    char *const *operands;
    size_t operand_count;
    const char *values[OPTIONS]; /* NULL if the option was not given; "" if it takes no value */
    LIST(GivenOption) given;     /* in order, for those that may be repeated */
    Overrides overrides;         /* of the scenario, in order */
    Arena arena;
} Arguments;

/* What completion offers for a command's operand. */
typedef enum {
    OFFER_PATHS,   /* files, or folders if the operand is DIR */
    OFFER_DRILLS,  /* files, and the names of the ready drills */
    OFFER_CATALOG, /* the names of the catalog's entries */
    OFFER_KEYS,    /* the keys of scenarios, summaries and series */
} OperandOffer;

typedef struct {
    const char *name;
    const char *operand; /* "SCENARIO", "[NAME]" if it is optional, "A B" for two, "FILE..." for several, or "" */
    OperandOffer offer;
    const char *summary, *examples;
    uint64_t options; /* a TAKES(...) for each */
    ExitStatus (*run)(const Arguments *arguments);
} Command;

/* The program as a whole, for its help, its man page and its completion. */
typedef struct {
    const char *summary, *examples;
    const Command *const *commands; /* ends with NULL */
} Program;

/* `argv[0]` is the command's name. Prints the error itself. Destroy the arguments in either case. */
bool arguments_parse(const Command *command, int argc, char **argv, Arguments *arguments);
void arguments_destroy(Arguments *arguments);
bool command_takes(const Command *command, Option option);
void command_print_help(const Command *command);

/* Reads an option by the rules of a scenario key, if it was given. Prints the error itself. */
bool arguments_read(const Arguments *arguments, Option option, const Param *param, void *field);
/* Read --solver and --jobs, if they were given. `arguments_parse` has already checked both. */
bool arguments_read_solver(const Arguments *arguments, SolverKind *solver);
bool arguments_read_workers(const Arguments *arguments, uint32_t *workers);
