/* rackcast explain: what a scenario key, summary key, catalog figure, series or table means. */
#include "analysis/reference/reference.h"
#include "cli/commands/commands.h"
#include "cli/help/tables.h"
#include "cli/terminal/terminal.h"

#include <string.h>

enum { INDENT = 12, KEY_INDENT = 22 };

static const char *last_key(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot ? dot + 1 : path;
}

static void print_brief(const Topic *topic) {
    terminal_paragraph(label_format("  %s", last_key(topic->path)).text, KEY_INDENT, topic->help);
}

static void print_topic(const Reference *reference, const Topic *topic) {
    static const char *const kinds[TOPIC_KINDS] = {"scenario key", "summary key", "catalog figure", "series"};
    printf("%s%s%s (%s)\n", terminal_style(stdout, STYLE_BOLD), topic->path, terminal_style(stdout, STYLE_PLAIN),
           kinds[topic->kind]);
    terminal_paragraph("", 2, label_format("%s.", topic->help).text);
    terminal_paragraph(topic->absent ? "  Takes" : "  Unit", INDENT, topic->takes);
    if (topic->absent)
        terminal_paragraph("  Left out", INDENT, topic->absent);
    if (strstr(topic->takes, "distribution"))
        terminal_paragraph("  Random", INDENT,
                           label_format("{ \"distribution\": NAME, ... }: %s", param_distribution_forms().text).text);
    bool first = true;
    LIST_EACH (inner, reference->topics)
        if (reference_is_inside(inner, topic)) {
            fputs(first ? "\n" : "", stdout);
            print_brief(inner);
            first = false;
        }
}

static bool explain(const Reference *reference, const char *query) {
    Suggestion suggestion = {.typed = last_key(query)};
    size_t found = 0;
    LIST_EACH (topic, reference->topics) {
        suggestion_offer(&suggestion, last_key(topic->path));
        const bool in_summary_group =
            topic->kind == TOPIC_SUMMARY && strstr(topic->path, label_format(".%s.", last_key(query)).text);
        if (!reference_matches(topic, query) && !in_summary_group)
            continue;
        fputs(found++ ? "\n" : "", stdout);
        print_topic(reference, topic);
    }
    return found || terminal_error("nothing is called \"%s\"\n%s", query,
                                   suggestion.best.text[0]
                                       ? suggestion_remedy(&suggestion).text
                                       : "\"rackcast explain\" lists the keys, and \"rackcast catalog\" the entries");
}

static ExitStatus run(const Arguments *arguments) {
    Reference reference = reference_create();
    bool good = true;
    if (arguments->values[OPTION_MARKDOWN]) {
        reference_write_markdown(&reference, stdout);
        tables_write_markdown(stdout);
    } else if (arguments->operand) {
        good = tables_explain(arguments->operand) || explain(&reference, arguments->operand);
    } else {
        puts("A scenario has these keys. \"rackcast explain KEY\" says more.\n");
        LIST_EACH (topic, reference.topics)
            if (topic->kind == TOPIC_SCENARIO && !strchr(topic->path, '.'))
                print_brief(topic);
    }
    reference_destroy(&reference);
    return good ? EXIT_DONE : EXIT_BAD_INPUT;
}

const Command explain_command = {
    .name = "explain",
    .operand = "[KEY]",
    .offer = OFFER_KEYS,
    .summary = "Say what a scenario or summary key means",
    .examples = "  rackcast explain fabric\n"
                "  rackcast explain jobs.pretrain.segment\n"
                "  rackcast explain goodput\n"
                "  rackcast explain links.csv\n",
    .options = TAKES(OPTION_MARKDOWN),
    .run = run,
};
