#include "cli/print/uncertainty_answer.h"

#include "analysis/uncertainty/answers.h"
#include "analysis/words/names.h"
#include "cli/terminal/table.h"

enum { MOST_DRIVERS = 5, MOST_ROWS = 20 };

#define LEAST_SHOWN 0.005

static Label percent_of(double share) {
    return label_format("%.0f%%", 100 * share);
}

static void add_range_columns(Table *table) {
    static const char *const headings[] = {"5%", "Median", "95%"};
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        table_add_column(table, headings[i], false);
    table_add_column(table, "Driven most by", true);
}

static void add_range_cells(Table *table, const cJSON *answer, const char *currency) {
    static const char *const keys[] = {"p05", "p50", "p95"};
    const char *path = json_text(answer, "path");
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        table_add_cell(table,
                       column_in_currency(path, currency, column_format(path, json_number(answer, keys[i]))).text);
    const cJSON *first = json_find(answer, "drivers.0");
    const bool by_chance = json_number(answer, "chance") > (first ? json_number(first, "share") : 0.5);
    const Label figure = first ? names_short(json_text(first, "figure")) : label_format("no single figure");
    table_add_note(table, by_chance ? "chance" : figure.text);
}

static void add_share(Table *table, const char *label, double share, const char *range) {
    if (!(share >= LEAST_SHOWN))
        return;
    table_add_row(table);
    table_add_cell(table, percent_of(share).text);
    table_add_note(table, label_format("%s%s%s", label, *range ? ": " : "", range).text);
}

/* Below it goes the key by which the user sets the figure. */
static void add_driver(Table *table, const cJSON *driver) {
    const char *key = json_text(driver, "figure");
    add_share(table, names_short(key).text, json_number(driver, "share"), json_text(driver, "range"));
    table_add_row(table);
    table_add_cell(table, " ");
    table_add_note(table, label_format("(%s)", key).text);
}

static void print_invalid(const cJSON *section) {
    const cJSON *reasons = json_get(section, "invalid_reasons"), *reason;
    if (reasons && reasons->child)
        table_say("%s of the draws made the scenario invalid, and are left out:",
                  label_count(json_number(section, "invalid")).text);
    cJSON_ArrayForEach (reason, reasons)
        table_say("%.0f such as %s", json_number(reason, "draws"), json_text(reason, "reason"));
}

void uncertainty_answer_print_drivers(const cJSON *section, const char *subject) {
    const cJSON *drivers = json_get(section, "drivers"), *driver;
    double other = json_number(section, "other");
    if (drivers->child) {
        Table table = {0};
        table_say("To narrow %s, measure these first:", subject);
        table_add_column(&table, "  Share", false);
        table_add_column(&table, "Figure, and its range", true);
        cJSON_ArrayForEach (driver, drivers)
            if (table.rows.count < MOST_DRIVERS)
                add_driver(&table, driver);
            else
                other += json_number(driver, "share");
        add_share(&table, "chance", json_number(section, "chance"), "");
        add_share(&table, "the rest, and figures together", other, "");
        table_print(&table);
    } else if (other > 0 || json_number(section, "chance") > 0) {
        table_say("No figure stands out as a driver of %s%s. More --runs may show one.", subject,
                  json_number(section, "chance") > 0 ? label_format("; chance gives %s of its variance",
                                                                    percent_of(json_number(section, "chance")).text)
                                                           .text
                                                     : "");
    }
    print_invalid(section);
}

void uncertainty_answer_print(const cJSON *summary, const char *currency) {
    const cJSON *section = json_get(summary, "uncertainty"), *answers = json_get(section, "answers"), *answer;
    if (!section)
        return;
    const double valid = json_number(section, "draws") - json_number(section, "invalid");
    putchar('\n');
    table_say("How sure it is, from %s of %s:", label_plural(json_number(section, "draws"), "draw").text,
              label_plural(json_number(section, "figures"), "uncertain figure").text);
    Table table = {0};
    table_add_column(&table, "Answer", true);
    add_range_columns(&table);
    cJSON_ArrayForEach (answer, answers) {
        table_add_named_row(&table, names_capitalised(names_plain(json_text(answer, "path")).text).text);
        add_range_cells(&table, answer, currency);
    }
    table_print(&table);
    cJSON_ArrayForEach (answer, answers)
        if (json_number(answer, "known") < valid)
            table_say("The %s has no value in %s, which its range leaves out.",
                      names_plain(json_text(answer, "path")).text,
                      label_plural(valid - json_number(answer, "known"), "draw").text);
    putchar('\n');
    uncertainty_answer_print_drivers(section,
                                     label_format("the %s", names_plain(json_text(section, "answer")).text).text);
}

void uncertainty_answer_print_rows(const cJSON *summary, const char *currency) {
    const cJSON *rows = json_get(summary, "rows"), *row;
    const char *path = json_text(summary, "uncertainty.answer");
    double invalid = 0;
    Table table = {0};
    if (!*path)
        return;
    table_add_column(&table, "Variant", true);
    add_range_columns(&table);
    cJSON_ArrayForEach (row, rows) {
        invalid += json_get(row, "uncertainty") ? json_number(row, "uncertainty.invalid") : 0;
        if (!answers_find(json_get(row, "uncertainty"), path) || table.rows.count == MOST_ROWS)
            continue;
        Label values = {.text = {0}};
        for (const cJSON *value = json_get(row, "values")->child; value; value = value->next)
            label_list(&values, text_tidy(json_display(value).text).text);
        table_add_row(&table);
        table_add_cell(&table, values.text);
        add_range_cells(&table, answers_find(json_get(row, "uncertainty"), path), currency);
    }
    table_say("The range of the %s, with the uncertain figures drawn:", names_plain(path).text);
    table_print(&table);
    if (invalid > 0)
        table_say("Left out: %s that made a variant invalid. --json gives the reasons.",
                  label_plural(invalid, "draw").text);
    putchar('\n');
    uncertainty_answer_print_drivers(json_get(summary, "uncertainty"), "these ranges");
}
