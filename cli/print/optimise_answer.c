#include "cli/print/optimise_answer.h"

#include "analysis/optimise/evaluated.h"
#include "analysis/optimise/optimisation_summary.h"
#include "analysis/sweep/slurm.h"
#include "analysis/sweep/sweep_summary.h"
#include "analysis/sweep/sweep_table.h"
#include "analysis/words/names.h"
#include "cli/print/first_screen.h"
#include "cli/print/sweep_answer.h"
#include "cli/terminal/table.h"
#include "cli/terminal/terminal.h"

enum { MOST_FRONT_ROWS = 20 };

static double result_of(const cJSON *row, const char *path) {
    return cJSON_GetNumberValue(json_get(json_get(row, "results"), path));
}

/* A formula has no unit, whatever its last path has. */
static Label show_aim(const Optimisation *optimisation, const cJSON *row, const Aim *aim) {
    const Formula *formula = &aim->formula;
    return formula_is_path(formula) ? sweep_result(&optimisation->sweep, row, formula->text)
                                    : column_format("", result_of(row, formula->text));
}

static Label list_values(const cJSON *row) {
    Label list = {.text = {0}};
    const cJSON *values = json_get(row, "values"), *value;
    cJSON_ArrayForEach (value, values)
        label_list(&list, value->valuestring);
    return list;
}

Label optimise_answer_so_far(const Optimisation *optimisation) {
    const cJSON *row = evaluated_leader(optimisation);
    if (!row || variant_status(row) == VARIANT_FAILED)
        return label_format("none passes yet");
    return label_format("best so far %s, with %s", show_aim(optimisation, row, optimisation->aims.items).text,
                        list_values(row).text);
}

static void add_line(Table *table, const char *path, const char *value, const char *note) {
    table_add_named_row(table, names_capitalised(names_plain(path).text).text);
    table_add_cell(table, value);
    if (note)
        table_add_note(table, note);
}

/* An end that the user chose may be what holds the answer back. */
static const char *note_end(const Optimisation *optimisation, size_t key, const char *value) {
    const Axis *axis = &optimisation->sweep.axes.items[key];
    if (!optimisation->space.keys[key].positions || axis->values.count < 3)
        return NULL;
    if (text_equal(value, axis->values.items[0]))
        return "the least that was allowed";
    return text_equal(value, axis->values.items[axis->values.count - 1]) ? "the most that was allowed" : NULL;
}

static void print_design(const Optimisation *optimisation, const cJSON *summary, const cJSON *row, const char *title) {
    const cJSON *values = json_get(row, "values"), *columns = json_get(summary, "columns"), *item;
    Table table = {0};
    size_t index = 0;
    table_add_column(&table, title, true);
    table_add_column(&table, "", true);
    cJSON_ArrayForEach (item, values)
        add_line(&table, item->string, item->valuestring, note_end(optimisation, index++, item->valuestring));
    table_print(&table);
    putchar('\n');
    table_add_column(&table, "It gives", true);
    table_add_column(&table, "", true);
    index = 0;
    cJSON_ArrayForEach (item, columns) {
        const char *path = json_text(item, "path");
        const Aim *aim = index < optimisation->aims.count ? &optimisation->aims.items[index++] : NULL;
        if (aim)
            add_line(&table, path, show_aim(optimisation, row, aim).text,
                     aim->goal == GOAL_MINIMISE ? "minimised" : "maximised");
        else
            add_line(&table, path, sweep_result(&optimisation->sweep, row, path).text, NULL);
    }
    table_print(&table);
    putchar('\n');
}

static Label heading_of(const Optimisation *optimisation, const Aim *aim) {
    return formula_is_path(&aim->formula) ? sweep_heading(&optimisation->sweep, aim->formula.text)
                                          : label_format("%s", aim->formula.text);
}

static void print_front(const Optimisation *optimisation, const cJSON *front) {
    const int size = cJSON_GetArraySize(front), shown = size < MOST_FRONT_ROWS ? size : MOST_FRONT_ROWS;
    Table table = {0};
    table_say(
        "The front has %s that no other matches in every aim and beats in one%s:", label_plural(size, "design").text,
        shown < size ? label_format(". Here are %d; --json and --out give all", shown).text : "");
    putchar('\n');
    LIST_EACH (axis, optimisation->sweep.axes)
        table_add_column(&table, sweep_heading(&optimisation->sweep, axis->path).text, true);
    LIST_EACH (aim, optimisation->aims)
        table_add_column(&table, heading_of(optimisation, aim).text, false);
    for (int line = 0; line < shown; line++) {
        const cJSON *row = cJSON_GetArrayItem(front, shown > 1 ? line * (size - 1) / (shown - 1) : 0);
        const cJSON *values = json_get(row, "values"), *value;
        table_add_row(&table);
        cJSON_ArrayForEach (value, values)
            table_add_cell(&table, value->valuestring);
        LIST_EACH (aim, optimisation->aims)
            table_add_cell(&table, show_aim(optimisation, row, aim).text);
    }
    table_print(&table);
    putchar('\n');
}

/* The other finalists whose interval for the aim overlaps the winner's. */
static void print_ties(const Optimisation *optimisation, const cJSON *summary) {
    const char *aim = optimisation->aims.items[0].formula.text;
    const cJSON *rows = json_get(summary, "rows"), *winner = NULL, *row;
    const char *playoff = search_stage_names[SEARCH_PLAYOFF];
    cJSON_ArrayForEach (row, rows)
        if (text_equal(json_text(row, "stage"), playoff) &&
            cJSON_Compare(json_get(row, "values"), json_find(summary, "best.values"), true))
            winner = row;
    const double interval = cJSON_GetNumberValue(json_get(json_get(winner, "ci95"), aim));
    Label ties = {.text = {0}};
    cJSON_ArrayForEach (row, rows)
        if (row != winner && text_equal(json_text(row, "stage"), playoff) && variant_status(row) != VARIANT_FAILED &&
            fabs(result_of(row, aim) - result_of(winner, aim)) <= interval)
            label_list(&ties,
                       label_format(optimisation->space.key_count > 1 ? "(%s)" : "%s", list_values(row).text).text);
    if (*ties.text)
        table_say("In the playoff, these came within the winner's interval: %s.", ties.text);
}

static void print_best(Screen *screen, const Optimisation *optimisation, const cJSON *summary, const cJSON *best) {
    const bool finished = cJSON_IsTrue(json_get(summary, "finished")), is_front = optimisation->aims.count > 1;
    const char *title = is_front ? "The evenest compromise" : "Best";
    screen_part(screen, NEED_HIGH, "the design");
    print_design(optimisation, summary, best, label_format("%s%s", title, finished ? "" : " so far").text);
    screen_rows(screen, NEED_MIDDLE, "the front");
    if (cJSON_GetArraySize(json_get(summary, "front")))
        print_front(optimisation, json_get(summary, "front"));
    screen_part(screen, NEED_ALWAYS, "");
    putchar('\n');
    if (!is_front)
        print_ties(optimisation, summary);
    Arena arena = {0};
    const cJSON *values = json_get(best, "values"), *value;
    puts("To use it, add");
    cJSON_ArrayForEach (value, values)
        printf("  --set %s%s\n", slurm_quote(&arena, arena_format(&arena, "%s=%s", value->string, value->valuestring)),
               value->next ? " \\" : "");
    arena_clear(&arena);
}

static void print_miss(const Optimisation *optimisation, const cJSON *summary, const cJSON *miss) {
    const cJSON *blocking = json_get(summary, "blocking"), *item;
    print_design(optimisation, summary, miss, "Nearest miss");
    cJSON_ArrayForEach (item, blocking) {
        const cJSON *value = json_get(item, "value");
        const double passed = json_number(item, "passed_by");
        const Label shown =
            cJSON_IsNumber(value) || cJSON_IsNull(value)
                ? column_format(checks_subject(json_text(item, "check")).text, cJSON_GetNumberValue(value))
                : json_display(value);
        if (json_get(item, "flaw")) {
            table_say("It cannot win, because %s. Widen the ranges, or %s.", json_text(item, "flaw"),
                      cJSON_IsBool(value) ? "see what \"rackcast plan\" says is short" : "give a longer duration");
            continue;
        }
        table_say("It is blocked by %s, with %s. %s", json_text(item, "check"), shown.text,
                  passed > 0
                      ? label_format("In the search %s passed that check, but failed another or failed on fresh seeds.",
                                     label_plural(passed, "design").text)
                            .text
                      : "No design that was tried passes that check: widen the ranges, vary other keys, or ease it.");
    }
}

static void print_answer(const Optimisation *optimisation, const cJSON *summary, const char *folder, bool all) {
    const cJSON *best = json_get(summary, "best"), *miss = json_get(summary, "nearest_miss");
    Screen *screen = first_screen_open(summary, NULL, all);
    putchar('\n');
    if (cJSON_IsObject(best))
        print_best(screen, optimisation, summary, best);
    else if (cJSON_IsObject(miss))
        print_miss(optimisation, summary, miss);
    first_screen_close(screen, folder);
}

static void warn(const char *text) {
    Document *document = document_create();
    document_warn(document, NULL, "%s", text);
    terminal_diagnostics(document);
    document_destroy(document);
}

static void print_warnings(const Optimisation *optimisation, const cJSON *summary) {
    const cJSON *warnings = json_find(summary, "best.warnings"), *rows = json_get(summary, "rows"), *item;
    cJSON_ArrayForEach (item, warnings)
        warn(label_format("in the best design: %s\n", json_display(item).text).text);
    if (optimisation->escapes_are_free)
        warn("no job follows this bring-up, so the defects that escape cost nothing\n"
             "to weigh tests, add the job and a duration that covers it");
    cJSON_ArrayForEach (item, rows)
        if (variant_status(item) == VARIANT_ERROR) {
            warn(label_format("%s broke down and took no part, the first with: %s\nrepeat the command to try again",
                              label_plural(json_number(summary, "counts.error"), "design").text,
                              json_text(item, "error"))
                     .text);
            return;
        }
}

static ExitStatus conclude(const Optimisation *optimisation, const cJSON *summary, bool saved) {
    fflush(stdout);
    print_warnings(optimisation, summary);
    if (!cJSON_IsTrue(json_get(summary, "finished"))) {
        terminal_error("interrupted after %s\n%s", label_plural(json_number(summary, "evaluations"), "evaluation").text,
                       saved ? "repeat the command to go on from them"
                             : "with --out DIR, a search can go on from where it stopped");
        return EXIT_FAILED;
    }
    if (cJSON_IsObject(json_get(summary, "best")))
        return EXIT_DONE;
    if (json_find(summary, "blocking.0")) {
        fprintf(stderr, "%scheck failed:%s no design passes all its checks; the nearest fails %s\n",
                terminal_style(stderr, STYLE_RED), terminal_style(stderr, STYLE_PLAIN),
                json_text(summary, "blocking.0.check"));
        return EXIT_CHECK_FAILED;
    }
    if (cJSON_IsObject(json_get(summary, "nearest_miss"))) {
        terminal_error("no design that passes the checks has a value for every aim\n"
                       "a time that never came is null, so try a longer duration; and no formula may divide by zero");
        return EXIT_CHECK_FAILED;
    }
    terminal_error("no design could be run, the first because: %s\n%s", json_text(summary, "rows.0.error"),
                   json_text(summary, "rows.0.remedy"));
    return json_number(summary, "counts.error") > 0 ? EXIT_FAILED : EXIT_BAD_INPUT;
}

ExitStatus optimise_answer(const Optimisation *optimisation, bool finished, const Arguments *arguments) {
    const char *folder = arguments->values[OPTION_OUT];
    cJSON *summary = optimisation_summary(optimisation, finished);
    Error error;
    const bool written = !folder || sweep_table_write_results(summary, folder, &error);
    if (arguments->values[OPTION_JSON])
        terminal_json(summary);
    else if (!arguments->values[OPTION_QUIET])
        print_answer(optimisation, summary, written ? folder : NULL, arguments->values[OPTION_ALL]);
    const ExitStatus status = conclude(optimisation, summary, folder != NULL);
    cJSON_Delete(summary);
    return written || terminal_error("%s", error.text) ? status : EXIT_FAILED;
}
