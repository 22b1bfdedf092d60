/* rackcast plan: what each phase needs, what runs out first, and what it delivers for the money. */
#include "analysis/plan/limits.h"
#include "cli/answer.h"
#include "cli/answer_parts.h"

#define TIGHT 0.1

enum { LABEL_WIDTH = 24, COLUMN_WIDTH = 14, COLUMNS = (TERMINAL_COLUMNS - LABEL_WIDTH) / COLUMN_WIDTH };

typedef enum { AS_COUNT, AS_SCALED, AS_SHARE, AS_POWER, AS_KILOWATTS, AS_TERABYTES, AS_DIGITS } Form;

static const struct {
    const char *label, *path;
    Form form;
} rows[] = {
    {"Racks", "racks", AS_COUNT},
    {"GPUs", "gpus", AS_COUNT},
    {"Racks that would fit", "racks_that_fit", AS_COUNT},
    {"Power at full load", "limits.site_power.need_w", AS_POWER},
    {"Leaves", "materials.leaves.count", AS_COUNT},
    {"Spines", "materials.spines.count", AS_COUNT},
    {"Cores", "materials.cores.count", AS_COUNT},
    {"Pluggable optics", "materials.pluggables.count", AS_COUNT},
    {"Co-packaged engines", "materials.engines.count", AS_COUNT},
    {"Cables", "materials.cables.count", AS_COUNT},
    {"Storage", "materials.storage.count", AS_TERABYTES},
    {"CDUs", "materials.cdus.count", AS_COUNT},
    {"Heat to reject", "materials.cooling.count", AS_KILOWATTS},
    {"Tokens a second", "tokens_per_s", AS_SCALED},
    {"Useful GPU time", "goodput", AS_SHARE},
    {"Scaling efficiency", "scaling_efficiency", AS_SHARE},
    {"Tokens a joule", "tokens_per_j", AS_DIGITS},
    {"Capital added", "cost.added", AS_SCALED},
    {"Capital so far", "cost.capital", AS_SCALED},
    {"Running cost a year", "cost.running_per_year", AS_SCALED},
    {"A useful GPU-hour costs", "cost.per_useful_gpu_hour", AS_DIGITS},
    {"A million tokens cost", "cost.per_million_tokens", AS_DIGITS},
};

static Label in_form(double value, Form form) {
    if (isnan(value))
        return label_format("-");
    if (form == AS_KILOWATTS)
        return units_format(value * 1e3, UNIT_POWER);
    if (form == AS_TERABYTES)
        return units_format(value * 1e12, UNIT_BYTES);
    return form == AS_COUNT                   ? label_count(value)
           : form == AS_SHARE                 ? percent(value)
           : form == AS_DIGITS && value < 100 ? label_format("%.3g", value)
                                              : units_format(value, form == AS_POWER ? UNIT_POWER : UNIT_NONE);
}

static Label fits_of(const cJSON *phase) {
    return label_format("%s", cJSON_IsTrue(json_get(phase, "fits")) ? "yes" : "NO");
}

static Label name_of(const cJSON *phase) {
    return text_tidy(phase->string);
}

static Label date_of(const cJSON *phase) {
    return json_get(phase, "date") ? label_format("%s", json_text(phase, "date")) : figure(phase, "date_s", UNIT_TIME);
}

static Label first_limit_of(const cJSON *phase) {
    return label_format("%s", json_text(phase, "first_limit"));
}

static void print_text_row(const char *label, const cJSON *const *phases, size_t count,
                           Label (*text_of)(const cJSON *phase)) {
    printf("%-*s", LABEL_WIDTH, label);
    for (size_t i = 0; i < count; i++)
        printf(" %*s", COLUMN_WIDTH - 1, text_of(phases[i]).text);
    putchar('\n');
}

/* A row of nothing but zeros and blanks is left out. */
static void print_table(const cJSON *const *phases, size_t count) {
    printf("\n%s", terminal_style(stdout, STYLE_BOLD));
    print_text_row("", phases, count, name_of);
    fputs(terminal_style(stdout, STYLE_PLAIN), stdout);
    print_text_row("Date", phases, count, date_of);
    print_text_row("Fits", phases, count, fits_of);
    print_text_row("First limit", phases, count, first_limit_of);
    for (size_t row = 0; row < COUNT_OF(rows); row++) {
        bool any = false;
        for (size_t i = 0; i < count; i++)
            any = any || json_number(phases[i], rows[row].path) > 0;
        if (!any)
            continue;
        printf("%-*s", LABEL_WIDTH, rows[row].label);
        for (size_t i = 0; i < count; i++)
            printf(" %*s", COLUMN_WIDTH - 1, in_form(json_number(phases[i], rows[row].path), rows[row].form).text);
        putchar('\n');
    }
}

static Label amount(const cJSON *limit, const char *name, LimitKind kind) {
    const double value = json_number(limit, label_format("%s%s", name, limit_suffix(kind)).text);
    return limit_infos[kind].unit == UNIT_NONE ? label_count(value) : units_format(value, limit_infos[kind].unit);
}

static void print_limit(const char *lead, LimitKind kind, const cJSON *limit, bool several_places) {
    const char *where = several_places ? json_text(limit, "where") : "";
    terminal_paragraph(lead, INDENT,
                       label_format("%s%s%s: %s of %s", limit_infos[kind].label, *where ? " in " : "", where,
                                    amount(limit, "need", kind).text, amount(limit, "capacity", kind).text)
                           .text);
}

static void print_limits(const cJSON *phase, bool several_places) {
    const bool fits = cJSON_IsTrue(json_get(phase, "fits"));
    for (LimitKind kind = 0; kind < LIMITS; kind++) {
        const char *key = limit_infos[kind].key;
        for (const cJSON *shortage = json_get(phase, "shortages")->child; shortage; shortage = shortage->next)
            if (text_equal(json_text(shortage, "limit"), key)) {
                print_limit("  Short", kind, shortage, several_places);
                terminal_paragraph("  To lift it", INDENT, json_text(shortage, "advice"));
            }
        const cJSON *limit = json_get(json_get(phase, "limits"), key);
        const double headroom = json_number(limit, "headroom");
        if (headroom >= 0 && headroom < TIGHT && text_equal(json_text(phase, "first_limit"), key))
            print_limit("  Tight", kind, limit, several_places);
        if (headroom < 0 && cJSON_IsTrue(json_get(limit, "given")) &&
            kind >= (fits ? LIMIT_SITE_POWER_PEAK : LIMIT_FEED_LOST))
            print_limit("  Note", kind, limit, several_places);
    }
}

static void print_order(const cJSON *phase) {
    const cJSON *first = NULL;
    for (const cJSON *item = json_get(phase, "materials")->child; item; item = item->next)
        if (json_number(item, "order_by_s") < (first ? json_number(first, "order_by_s") : INFINITY))
            first = item;
    if (!first)
        return;
    const double seconds = json_number(first, "order_by_s");
    const bool overdue = seconds < 0 && json_number(phase, "date_s") > 0;
    terminal_paragraph("  Order", INDENT,
                       label_format("%s first, %s", first->string,
                                    json_get(first, "order_by")
                                        ? label_format("by %s%s", json_text(first, "order_by"),
                                                       overdue ? ", which is before the start" : "")
                                              .text
                                        : label_format("%s %s the start", units_format(fabs(seconds), UNIT_TIME).text,
                                                       seconds < 0 ? "before" : "after")
                                              .text)
                           .text);
}

static void print_findings(const cJSON *phase, const World *world) {
    const bool fits = cJSON_IsTrue(json_get(phase, "fits"));
    printf("\n%s%s%s %s\n", terminal_style(stdout, STYLE_BOLD), name_of(phase).text,
           terminal_style(stdout, STYLE_PLAIN), fits ? "fits" : "does not fit");
    print_limits(phase, world->cluster->halls.count + world->cluster->pools.count > 2);
    if (*json_text(phase, "not_simulated"))
        terminal_paragraph("  Not run", INDENT, json_text(phase, "not_simulated"));
    for (const cJSON *note = json_find(phase, "disturbs.notes")->child; note; note = note->next)
        terminal_paragraph("  Disturbs", INDENT, note->valuestring);
    for (const cJSON *job = json_get(phase, "jobs")->child; job; job = job->next)
        if (json_get(job, "left_out"))
            terminal_paragraph("  Left out", INDENT,
                               label_format("%s: %s", job->string, json_text(job, "left_out")).text);
        else if (!isnan(json_number(job, "within_target")))
            terminal_paragraph("  Serves", INDENT,
                               label_format("%s: %s within target; demand peaks at %s of capacity", job->string,
                                            percent(floor(1000 * json_number(job, "within_target")) / 1000).text,
                                            percent(json_number(job, "peak_load")).text)
                                   .text);
    print_order(phase);
}

static void print_plan(const Study *study) {
    const cJSON *summary = study->summary, *phases = json_get(summary, "phases"), *shown[COLUMNS];
    size_t count = 0;
    printf("%s%s%s\n", terminal_style(stdout, STYLE_BOLD), json_text(summary, "name"),
           terminal_style(stdout, STYLE_PLAIN));
    if (cJSON_IsTrue(json_get(summary, "projection")))
        puts("Projection: nobody has published measurements of this hardware.");
    for (const cJSON *phase = phases->child; phase; phase = phase->next) {
        shown[count++] = phase;
        if (count == COLUMNS || !phase->next)
            print_table(shown, count);
        count %= COLUMNS;
    }
    for (const cJSON *phase = phases->child; phase; phase = phase->next)
        print_findings(phase, study->world);
    putchar('\n');
    if (json_number(summary, "runs") > 1)
        printf("Simulated figures are means of %s; --json has their spread.\n", counted(summary, "runs", "run").text);
    else if (world_has_hazards(study->world))
        puts("Simulated figures are of one run; --runs 10 gives their spread.");
    answer_print_basis(summary, study->request.out);
}

static ExitStatus run(const Arguments *arguments) {
    return answer_run(arguments, true, print_plan);
}

const Command plan_command = {
    .name = "plan",
    .operand = "SCENARIO",
    .summary = "Find what each phase needs, costs and delivers, and its first limit",
    .examples = "  rackcast plan my.json\n"
                "  rackcast plan my.json --out plan          Also the bill of materials and a report\n"
                "  rackcast plan my.json --set power.capacity=100MW\n",
    .options = TAKES_SCENARIO_OPTIONS | TAKES(OPTION_OUT),
    .run = run,
};
