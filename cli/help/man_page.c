#include "cli/help/man_page.h"

#include "models/world/version.h"

#include <string.h>

/* An option of this many commands is described once, and not under each. */
enum { COMMON_TO = 4 };

static const char closing[] =
    ".SH EXIT STATUS\n"
    ".TP\n0\nDone.\n"
    ".TP\n1\nThe run failed.\n"
    ".TP\n2\nBad input.\n"
    ".TP\n3\nA check in the scenario failed.\n"
    ".SH ENVIRONMENT\n"
    ".TP\n.B NO_COLOR\nTurns colour off.\n"
    ".TP\n.B RACKCAST_SIMGRID\nThe helper for \\fB\\-\\-solver simgrid\\fR; by default rackcast\\-simgrid, beside the "
    "program. Only rackcast calls it.\n"
    ".TP\n.B RACKCAST_SIMGRID_FLOWS\nThe most flows that it is given at once.\n"
    ".SH SEE ALSO\n"
    "The manual and the worked examples are in \\fIshare/doc/rackcast\\fR, beside the folder \\fIbin\\fR "
    "that holds the program. Start with \\fIREADME.md\\fR.\n";

/* So that roff takes none of it for a request, and a flag can be copied from the page. */
static void print_escaped(const char *before, const char *text, const char *after) {
    printf("%s\\&", before);
    for (; *text; text++)
        if (*text == '-' || *text == '\\')
            fputs(*text == '-' ? "\\-" : "\\e", stdout);
        else
            putchar(*text);
    fputs(after, stdout);
}

/* A remark that the help has beside an example goes above it, to fit the page. */
static void print_examples(const char *examples) {
    puts(".PP\n.EX");
    for (const char *at = examples; *at; at += strcspn(at, "\n") + 1) {
        Label line = label_format("%.*s", (int)strcspn(at + 2, "\n"), at + 2);
        char *gap = strstr(line.text + strspn(line.text, " "), "  ");
        if (gap) {
            print_escaped("# ", gap + strspn(gap, " "), "\n");
            *gap = '\0';
        }
        print_escaped("", line.text, "\n");
    }
    puts(".EE");
}

static void print_option(Option option) {
    const OptionInfo *info = option_info(option);
    puts(".TP");
    if (info->letter)
        printf("\\fB\\-%c\\fR, ", info->letter);
    print_escaped("\\fB", info->name, "\\fR");
    if (info->value)
        print_escaped(" \\fI", info->value, "\\fR");
    print_escaped("\n", info->help, ".\n");
}

static bool is_common(const Program *program, Option option) {
    size_t takers = 0;
    for (const Command *const *command = program->commands; *command; command++)
        takers += command_takes(*command, option);
    return takers >= COMMON_TO;
}

static void print_command(const Program *program, const Command *command) {
    Label common = {.text = {0}};
    printf(".SS \"rackcast %s %s\"\n", command->name, command->operand);
    print_escaped("", command->summary, ".\n");
    print_examples(command->examples);
    for (Option option = 0; option < OPTIONS; option++)
        if (command_takes(command, option) && is_common(program, option))
            label_list(&common, option_info(option)->name);
        else if (command_takes(command, option))
            print_option(option);
    print_escaped(".PP\nCommon options: ", common.text, ".\n");
}

void man_page_print(const Program *program) {
    puts(".TH RACKCAST 1 \"\" \"rackcast " RACKCAST_VERSION "\"\n.nr HY 0\n.nh\n.ad l\n.SH NAME");
    print_escaped("rackcast \\- ", program->summary, "\n");
    puts(".SH SYNOPSIS\n"
         "\\fBrackcast\\fR \\fICOMMAND\\fR [\\fIARGUMENT\\fR] [\\fIOPTIONS\\fR]\n.br\n"
         "\\fBrackcast\\fR \\fB\\-\\-help\\fR | \\fB\\-\\-version\\fR | \\fB\\-\\-man\\-page\\fR\n"
         ".SH DESCRIPTION\n"
         "A scenario is a JSON file that describes a cluster, its jobs and its faults. From it, rackcast tells you\n"
         "what the cluster will deliver and what will stop it. Results go to standard output, and progress and\n"
         "errors to standard error.");
    print_examples(program->examples);
    puts(".SH COMMANDS");
    for (const Command *const *command = program->commands; *command; command++)
        print_command(program, *command);
    puts(".SH COMMON OPTIONS");
    for (Option option = 0; option < OPTIONS; option++)
        if (is_common(program, option))
            print_option(option);
    fputs(closing, stdout);
}
