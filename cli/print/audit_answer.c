#include "cli/print/audit_answer.h"

#include "cli/print/first_screen.h"
#include "cli/terminal/table.h"
#include "cli/terminal/terminal.h"
#include "sim/input/units.h"

#include <string.h>

enum { MOST_REPAIRS = 10, MOST_OTHERS = 6 };

static bool is_by_tokens(const cJSON *audit) {
    return text_equal(json_text(audit, "ranked_by"), "tokens_per_s");
}

static Label show_gain(const cJSON *audit, double gain) {
    if (!is_by_tokens(audit))
        return units_format(gain, UNIT_BIT_RATE);
    return gain < 10 ? label_format("%.2g", gain) : label_count(gain);
}

static void print_repair(const cJSON *audit, const cJSON *finding, bool is_first) {
    if (is_first)
        printf("\n%sStep  %9s  Repair%s\n", terminal_style(stdout, STYLE_BOLD),
               is_by_tokens(audit) ? "Tokens/s" : "Bandwidth", terminal_style(stdout, STYLE_PLAIN));
    const Label lead =
        label_format("%4.0f  %9s  ", json_number(finding, "step"), show_gain(audit, json_number(finding, "gain")).text);
    terminal_paragraph(lead.text, (int)strlen(lead.text), json_text(finding, "action"));
}

static bool wins_only_bandwidth(const cJSON *finding) {
    return json_number(finding, "gain") == 0 && json_number(finding, "bandwidth_Bps") > 0;
}

static void print_idle_repairs(const cJSON *audit) {
    const cJSON *findings = json_get(audit, "findings"), *finding;
    printf("\nThese would win back bandwidth, but no more tokens. The most severe come first:\n");
    cJSON_ArrayForEach (finding, findings)
        if (wins_only_bandwidth(finding))
            terminal_paragraph("- ", 2, json_text(finding, "action"));
}

static void print_repairs(const cJSON *audit, bool all) {
    const cJSON *findings = json_get(audit, "findings"), *finding, *worst_idle = NULL;
    double paying = 0, more_gain = 0, idle = 0;
    cJSON_ArrayForEach (finding, findings) {
        const double gain = json_number(finding, "gain");
        idle += wins_only_bandwidth(finding);
        worst_idle = !worst_idle && idle > 0 ? finding : worst_idle;
        paying += gain > 0;
        if (gain > 0 && (all || paying <= MOST_REPAIRS))
            print_repair(audit, finding, paying == 1);
        else
            more_gain += gain;
    }
    if (!all && paying > MOST_REPAIRS)
        table_say("and %s more, which win %s%s.", label_count(paying - MOST_REPAIRS).text,
                  show_gain(audit, more_gain).text, is_by_tokens(audit) ? " tokens/s" : "");
    if (paying > 1 && is_by_tokens(audit))
        table_say("Each gain counts on the repairs above it. Those of one step pay off together.");
    if (all && idle > 0)
        print_idle_repairs(audit);
    else if (paying > 0 && idle > 0)
        table_say("%s would win back bandwidth, but no more tokens. The most severe: %s.",
                  label_plural(idle, "other repair").text, json_text(worst_idle, "action"));
}

/* The findings that no repair in the pool wins anything from. */
static void print_others(const cJSON *audit, bool harmless, const char *title, bool all) {
    const cJSON *findings = json_get(audit, "findings"), *finding;
    int count = 0;
    cJSON_ArrayForEach (finding, findings) {
        if (json_number(finding, "bandwidth_Bps") > 0 || cJSON_IsTrue(json_get(finding, "harmless")) != harmless)
            continue;
        if (count++ == 0)
            printf("\n%s\n", title);
        if (all || count <= MOST_OTHERS)
            terminal_paragraph("- ", 2, json_text(finding, "action"));
    }
    if (!all && count > MOST_OTHERS)
        printf("and %s more\n", label_count(count - MOST_OTHERS).text);
}

void audit_answer_print(const cJSON *summary, const char *folder, bool all) {
    const cJSON *audit = json_get(summary, "audit"), *notes = json_get(audit, "notes"), *note;
    Screen *screen = first_screen_open(summary, NULL, all);
    screen_rows(screen, NEED_HIGH, "the repairs");
    print_repairs(audit, all);
    screen_part(screen, NEED_LOW, "what is harmless");
    print_others(audit, true, "Harmless, so they can stay:", all);
    screen_part(screen, NEED_MIDDLE, "the other findings");
    print_others(audit, false, "Also found:", all);
    screen_part(screen, NEED_ALWAYS, "");
    if (notes->child || folder || json_get(audit, "findings")->child)
        putchar('\n');
    cJSON_ArrayForEach (note, notes)
        table_say("Note: %s.", note->valuestring);
    if (folder)
        printf("Sheet for the crew: %s/table.csv\n", folder);
    else if (json_get(audit, "findings")->child)
        table_say("--out FOLDER writes a page, and a sheet of every cable for the crew.");
    first_screen_close(screen, folder);
}
