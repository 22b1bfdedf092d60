#include "cli/print/sweep_answer.h"

#include "analysis/sweep/sweep_summary.h"
#include "analysis/sweep/sweep_table.h"
#include "analysis/words/names.h"
#include "cli/print/first_screen.h"
#include "cli/print/uncertainty_answer.h"
#include "cli/terminal/table.h"
#include "cli/terminal/terminal.h"

#include <string.h>

#define NEGLIGIBLE_INTERVAL 1e-4 /* as a share of a mean: far below the last of its three digits */

enum { MOST_ROWS = 20, MOST_RANKED = 15, MOST_WARNINGS = 5 };

/* Whether another axis or column would have the same name. */
static bool is_ambiguous(const Sweep *sweep, const char *path, Label (*name_of)(const char *)) {
    const Label name = name_of(path);
    LIST_EACH (axis, sweep->axes)
        if (!text_equal(axis->path, path) && text_equal(name_of(axis->path).text, name.text))
            return true;
    LIST_EACH (column, sweep->columns)
        if (!text_equal(column->path, path) && text_equal(name_of(column->path).text, name.text))
            return true;
    return false;
}

static bool has_phases(const Sweep *sweep) {
    bool varied = false;
    LIST_EACH (axis, sweep->axes)
        varied = varied || text_starts_with(axis->path, "expansion");
    return varied || cJSON_GetArraySize(json_find(sweep->basis, "scenario.expansion")) > 0;
}

/* "summer" of "phases.summer.racks", if the section is "phases."; empty if the path is not in the section. */
static Label member_of(const char *section, const char *path) {
    const char *name = text_starts_with(path, section) ? path + strlen(section) : "";
    return label_format("%.*s", (int)strcspn(name, "."), name);
}

/* The phase or job whose figures the columns show; empty if they show several, or none. */
static Label only_member(const Sweep *sweep, const char *section) {
    Label only = {.text = {0}};
    LIST_EACH (column, sweep->columns) {
        const Label member = member_of(section, column->path);
        if (*member.text && *only.text && !text_equal(member.text, only.text))
            return (Label){.text = {0}};
        if (*member.text)
            only = member;
    }
    return only;
}

static bool is_one_of_several(const Sweep *sweep, const char *section, const char *path) {
    bool is_a_column = false;
    LIST_EACH (column, sweep->columns)
        is_a_column = is_a_column || text_equal(column->path, path);
    return is_a_column && text_starts_with(path, section) && !*only_member(sweep, section).text;
}

static Label short_name(const Sweep *sweep, const char *path) {
    const bool needs_owner = is_one_of_several(sweep, "phases.", path) || is_one_of_several(sweep, "jobs.", path);
    if (!needs_owner && !is_ambiguous(sweep, path, names_short))
        return names_short(path);
    return is_ambiguous(sweep, path, names_plain) ? label_format("%s", path) : names_plain(path);
}

Label sweep_heading(const Sweep *sweep, const char *path) {
    const Label name = short_name(sweep, path);
    return text_equal(name.text, path) && strchr(path, '.') ? name : names_capitalised(name.text);
}

static Label in_currency(const Sweep *sweep, const char *path, Label formatted) {
    return column_in_currency(path, json_text(sweep->basis, "currency"), formatted);
}

Label sweep_result(const Sweep *sweep, const cJSON *row, const char *path) {
    const cJSON *value = json_get(json_get(row, "results"), path), *ci95 = json_get(json_get(row, "ci95"), path);
    if (cJSON_IsBool(value))
        return label_format(cJSON_IsTrue(value) ? "yes" : "no");
    if (!cJSON_IsNumber(value))
        return cJSON_IsString(value) ? json_display(value) : column_format(path, NAN);
    const Label mean = in_currency(sweep, path, column_format(path, value->valuedouble));
    const double negligible = NEGLIGIBLE_INTERVAL * fabs(value->valuedouble);
    if (!ci95 || !cJSON_IsNumber(ci95) || !(ci95->valuedouble > negligible))
        return mean;
    const Label interval = in_currency(sweep, path, column_format_rough(path, ci95->valuedouble));
    const size_t points = text_ends_with(interval.text, " pt") ? strlen(" pt") : 0; /* plain enough beside a share */
    return label_format("%s \u00b1%.*s", mean.text, (int)(strlen(interval.text) - points), interval.text);
}

#define TOO_LARGE "queue.too_large"
#define WAITING "queue.waiting"

/* Whether any variant has more than zero in a column whose path ends so. */
static bool any_has(const Sweep *sweep, const char *end) {
    LIST_EACH (column, sweep->columns)
        for (size_t at = 0; text_ends_with(column->path, end) && at < sweep->rows.count; at++)
            if (cJSON_GetNumberValue(json_get(json_get(sweep->rows.items[at], "results"), column->path)) > 0)
                return true;
    return false;
}

/* The counts of the jobs that the waits leave out are shown only if there are some. */
static bool is_shown(const Sweep *sweep, const char *path) {
    return !(text_ends_with(path, TOO_LARGE) || text_ends_with(path, WAITING)) || any_has(sweep, path);
}

static void add_row(Table *table, const Sweep *sweep, const cJSON *row, bool checked) {
    table_add_row(table);
    if (json_get(row, "pareto"))
        table_add_cell(table, cJSON_IsTrue(json_get(row, "pareto")) ? "*" : "");
    for (size_t axis = 0; axis < sweep->axes.count; axis++)
        table_add_cell(table, sweep_value(sweep, (size_t)json_number(row, "variant"), axis));
    if (json_get(row, "error") && row->prev->next &&
        text_equal(json_text(row, "error"), json_text(row->prev, "error"))) {
        table_add_note(table, label_format("%s, as above", json_text(row, "status")).text);
        return;
    }
    if (json_get(row, "error")) {
        const char *remedy = json_text(row, "remedy");
        table_add_note(table, arena_format(&table->arena, "%s: %s%s%s", json_text(row, "status"),
                                           json_text(row, "error"), *remedy ? "; " : "", remedy));
        return;
    }
    LIST_EACH (column, sweep->columns)
        if (is_shown(sweep, column->path))
            table_add_cell(table, sweep_result(sweep, row, column->path).text);
    if (checked)
        table_add_cell(table, variant_status(row) == VARIANT_DONE ? "" : json_text(row, "status"));
}

static double count_of(const cJSON *summary, VariantStatus status) {
    return json_number(json_get(summary, "counts"), variant_status_names[status]);
}

/* Columns for which the terminal has no room go into further tables. */
static void print_in_parts(Screen *screen, Table table) {
    while (table.columns.count) {
        const Table rest = table_split(&table);
        table_print(&table);
        table = rest;
        if (table.columns.count) {
            screen_part(screen, NEED_HIGH, "the other columns");
            putchar('\n');
        }
    }
}

static void print_rows(Screen *screen, const Sweep *sweep, const cJSON *summary) {
    const cJSON *rows = json_get(summary, "rows"), *row;
    const bool checked = count_of(summary, VARIANT_PASSED) + count_of(summary, VARIANT_FAILED) > 0;
    const bool has_front = json_get(rows->child, "pareto");
    const bool abridged = cJSON_GetArraySize(rows) > MOST_ROWS && !screen_has_room_for(screen, "every variant");
    Table table = {0};
    if (has_front)
        table_add_pinned_column(&table, "");
    LIST_EACH (axis, sweep->axes)
        table_add_pinned_column(&table, sweep_heading(sweep, axis->path).text);
    LIST_EACH (column, sweep->columns)
        if (is_shown(sweep, column->path))
            table_add_column(&table, sweep_heading(sweep, column->path).text, false);
    if (checked)
        table_add_pinned_column(&table, "Checks");
    cJSON_ArrayForEach (row, rows) {
        const bool stepped_over = sweep_searches(sweep) && variant_status(row) == VARIANT_INVALID;
        if (!stepped_over && !(abridged && cJSON_IsFalse(json_get(row, "pareto"))))
            add_row(&table, sweep, row, checked);
    }
    print_in_parts(screen, table);
    screen_part(screen, NEED_ALWAYS, "");
    putchar('\n');
    if (any_has(sweep, TOO_LARGE))
        table_say("Jobs that are too large never start. The waits leave them out, and a check that limits their waits "
                  "fails.");
    if (any_has(sweep, WAITING))
        table_say("Where jobs are still waiting at the end, the waits are lower bounds.");
}

static void print_goals(const Sweep *sweep) {
    Label goals = {.text = {0}};
    LIST_EACH (column, sweep->columns)
        if (column->goal)
            label_list(&goals, label_format("%s %s", column->goal == GOAL_MINIMISE ? "low" : "high",
                                            short_name(sweep, column->path).text)
                                   .text);
    if (*goals.text)
        table_say("* On the Pareto front of %s: no other variant is as good in each and better in one. Those that fail "
                  "a check or do not fit are left out.",
                  goals.text);
}

static void print_phase_notes(const Sweep *sweep) {
    if (has_phases(sweep) && *only_member(sweep, "phases.").text)
        table_say("The figures of a single phase are those of phase %s.", only_member(sweep, "phases.").text);
    LIST_EACH (column, sweep->columns)
        if (has_phases(sweep) && text_starts_with(column->path, "cost.")) {
            table_say("Capital is that of all the phases; any other cost is the last phase's.");
            return;
        }
}

static void print_ranking(const Sweep *sweep, const cJSON *summary) {
    const char *answer = sweep->columns.items[0].path;
    const cJSON *ranking = json_get(summary, "ranking"), *item;
    const double base = json_number(summary, "answer");
    bool doubtful = false;
    size_t idle = 0, unknown = 0, smaller = 0;
    Table table = {0};
    table_say("The %s is %s. It changes so when one assumed figure moves by %s:", names_plain(answer).text,
              sweep_result(sweep, sweep->rows.items[0], answer).text,
              units_format(json_number(sweep->basis, "nudge"), UNIT_SHARE).text);
    putchar('\n');
    table_add_column(&table, "Figure", true);
    table_add_column(&table, "Assumed", false);
    table_add_column(&table, "If lower", false);
    table_add_column(&table, "If higher", false);
    table_add_column(&table, "", true);
    cJSON_ArrayForEach (item, ranking) {
        const double effect = json_number(item, "effect");
        if (!(effect > 0) || table.rows.count == MOST_RANKED) {
            if (isnan(effect))
                unknown++;
            else if (effect == 0)
                idle++;
            else
                smaller++;
            continue;
        }
        table_add_row(&table);
        table_add_cell(&table, json_text(item, "key"));
        table_add_cell(&table, *json_text(item, "value") == '{' ? "random" : json_text(item, "value"));
        table_add_cell(
            &table,
            in_currency(sweep, answer, column_format_change(answer, json_number(item, "low_answer") - base)).text);
        table_add_cell(
            &table,
            in_currency(sweep, answer, column_format_change(answer, json_number(item, "high_answer") - base)).text);
        if (cJSON_IsTrue(json_get(item, "same_sign"))) {
            table_add_cell(&table, "?");
            doubtful = true;
        }
    }
    table_print(&table);
    putchar('\n');
    if (doubtful)
        table_say("? marks a figure that moves the answer the same way whether it is lower or higher. That is %s.",
                  cJSON_IsTrue(json_get(sweep->basis, "random")) ? "most likely chance"
                                                                 : "an optimum or a step, not a trend");
    table_say("Of the other figures, %zu matter less, %zu change nothing, %zu gave no answer and %d cannot be moved. "
              "Each moved alone, so what they do together is not seen. An efficiency moves by that share of its loss, "
              "and a temperature by that share of 20 K.",
              smaller, idle, unknown, cJSON_GetArraySize(json_get(sweep->basis, "not_ranked")));
}

static void print_variants(Screen *screen, const Sweep *sweep, const cJSON *summary) {
    screen_rows(screen, NEED_HIGH, "every variant");
    putchar('\n');
    if (sweep->kind == SWEEP_RANK)
        print_ranking(sweep, summary);
    else
        print_rows(screen, sweep, summary);
    screen_part(screen, NEED_ALWAYS, "");
    if (json_get(sweep->basis, "demand_gpus"))
        table_say("Whatever the racks, the demand's load is a share of %s, unless a variant gives demand.gpus.",
                  label_plural(json_number(sweep->basis, "demand_gpus"), "GPU").text);
    print_phase_notes(sweep);
    if (sweep->kind == SWEEP_GRID)
        print_goals(sweep);
    screen_part(screen, NEED_MIDDLE, "the ranges");
    uncertainty_answer_print_rows(summary, json_text(sweep->basis, "currency"));
}

static void print_answer(const Sweep *sweep, const cJSON *summary, const char *folder, bool all) {
    Screen *screen = first_screen_open(summary, NULL, all);
    screen_part(screen, NEED_HIGH, "the ranges");
    if (sweep->kind == SWEEP_DRAWS)
        uncertainty_answer_print(summary, json_text(sweep->basis, "currency"));
    else
        print_variants(screen, sweep, summary);
    first_screen_close(screen, folder);
}

static void print_warnings(const Sweep *sweep) {
    const char *said[MOST_WARNINGS];
    size_t count = 0;
    LIST_EACH (row, sweep->rows) {
        const cJSON *warnings = json_get(*row, "warnings"), *warning;
        cJSON_ArrayForEach (warning, warnings) {
            size_t known = 0;
            while (cJSON_IsString(warning) && known < count && !text_equal(said[known], warning->valuestring))
                known++;
            if (known < count || count == MOST_WARNINGS || !cJSON_IsString(warning))
                continue;
            Document *document = document_create();
            document_warn(document, NULL, "variant %.0f: %s\n", json_number(*row, "variant"), warning->valuestring);
            terminal_diagnostics(document);
            document_destroy(document);
            said[count++] = warning->valuestring;
        }
    }
}

static void warn_of_chance(const Sweep *sweep) {
    if (sweep->kind != SWEEP_RANK || !cJSON_IsTrue(json_get(sweep->basis, "random")) ||
        json_number(sweep->basis, "runs") > 1)
        return;
    Document *document = document_create();
    document_warn(
        document, NULL,
        "with random faults and one run, this order may be chance\nadd --runs 20, and raise it until the order holds");
    terminal_diagnostics(document);
    document_destroy(document);
}

/* That some variants fail their checks is what a sweep is there to find. That all do is a failure. */
static ExitStatus conclude(const Sweep *sweep, const cJSON *summary) {
    fflush(stdout);
    print_warnings(sweep);
    warn_of_chance(sweep);
    LIST_EACH (row, sweep->rows)
        if (variant_status(*row) == VARIANT_ERROR) {
            terminal_error("%s broke down, the first with: %s\nrepeat the sweep to try again",
                           label_plural(count_of(summary, VARIANT_ERROR), "variant").text, json_text(*row, "error"));
            return EXIT_FAILED;
        }
    const bool ranks = sweep->kind == SWEEP_RANK;
    if (ranks ? variant_status(sweep->rows.items[0]) != VARIANT_FAILED
              : count_of(summary, VARIANT_PASSED) > 0 || count_of(summary, VARIANT_FAILED) == 0)
        return EXIT_DONE;
    fprintf(stderr, "%scheck failed:%s %s\n", terminal_style(stderr, STYLE_RED), terminal_style(stderr, STYLE_PLAIN),
            ranks ? json_text(sweep->rows.items[0], "failed_checks.0") : "no variant passes all its checks");
    return EXIT_CHECK_FAILED;
}

ExitStatus sweep_answer(const Sweep *sweep, const char *folder, const Arguments *arguments) {
    cJSON *summary = sweep_summary(sweep);
    Error error;
    ExitStatus status = EXIT_FAILED;
    if (folder && !sweep_table_write_results(summary, folder, &error)) {
        terminal_error("%s", error.text);
    } else {
        if (arguments->values[OPTION_JSON])
            terminal_json(summary);
        else if (!arguments->values[OPTION_QUIET])
            print_answer(sweep, summary, folder, arguments->values[OPTION_ALL]);
        status = conclude(sweep, summary);
    }
    cJSON_Delete(summary);
    return status;
}
