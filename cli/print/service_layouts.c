#include "cli/print/service_layouts.h"

#include "cli/terminal/table.h"
#include "sim/input/units.h"

#include <math.h>
#include <string.h>

#define SAFE_IN_A_SHELL "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.="

enum { FRONT_ROWS = 8, LINE_WIDTH = 78 };

static Label figure(const cJSON *object, const char *path, Unit unit) {
    return isnan(json_number(object, path)) ? label_format("-") : units_format(json_number(object, path), unit);
}

/* "tp 2, dp 4, ep 8". */
static Label describe_shape(const cJSON *shape) {
    static const char *const keys[] = {"tp", "pp", "attention_dp", "ep"}, *const words[] = {"tp", "pp", "dp", "ep"};
    Label list = {.text = {0}};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (json_number(shape, keys[i]) > 1)
            label_list(&list, label_format("%s %g", words[i], json_number(shape, keys[i])).text);
    return list.text[0] ? list : label_format("1 GPU");
}

static Label describe_replicas(const cJSON *shape) {
    return shape ? label_format("%s x %s", label_count(json_number(shape, "replicas")).text, describe_shape(shape).text)
                 : label_format("-");
}

static Label describe_load(const cJSON *summary) {
    const Label rate = figure(summary, "requests_per_s", UNIT_RATE);
    if (json_get(summary, "concurrency"))
        return label_plural(json_number(summary, "concurrency"), "user");
    return cJSON_IsTrue(json_get(summary, "from_trace")) ? label_format("a trace of %s on average", rate.text)
                                                         : label_format("a peak of %s", rate.text);
}

static void print_goal(const cJSON *summary) {
    table_say("%s: %s for %s; %g%% within %s to the first token and %s between tokens.", json_text(summary, "job"),
              json_text(summary, "model"), describe_load(summary).text, 100 * json_number(summary, "target.within"),
              figure(summary, "target.ttft_s", UNIT_TIME).text, figure(summary, "target.itl_s", UNIT_TIME).text);
    table_say("%s%s", json_text(summary, "outcome_detail"),
              cJSON_IsTrue(json_get(summary, "projection")) ? " Times are projections." : "");
}

static void print_ranking(const cJSON *layouts) {
    Table table = {0};
    const cJSON *layout;
    table_add_column(&table, "GPUs", false);
    table_add_column(&table, "replicas", true);
    table_add_column(&table, "prefill apart", true);
    table_add_column(&table, "chunk", false);
    table_add_column(&table, "TTFT", false);
    table_add_column(&table, "ITL", false);
    table_add_column(&table, "check", true);
    cJSON_ArrayForEach (layout, layouts) {
        table_add_row(&table);
        table_add_cell(&table, label_count(json_number(layout, "gpus")).text);
        table_add_cell(&table, describe_replicas(layout).text);
        table_add_cell(&table, describe_replicas(json_get(layout, "prefill")).text);
        table_add_cell(&table, json_display(json_get(layout, "chunk")).text);
        table_add_cell(&table, figure(layout, "ttft_s.p99", UNIT_TIME).text);
        table_add_cell(&table, figure(layout, "itl_s.p99", UNIT_TIME).text);
        table_add_cell(&table, cJSON_IsTrue(json_get(layout, "fits")) ? json_text(layout, "checked") : "no room");
    }
    putchar('\n');
    table_print(&table);
    table_say("Times are at P99, and dp is attention_dp.");
}

/* Ready to paste into a shell. */
static void print_arguments(const cJSON *assignments) {
    const cJSON *assignment;
    int column = 1;
    printf("\nTo run the first, add:\n ");
    cJSON_ArrayForEach (assignment, assignments) {
        const char *text = assignment->valuestring, *quote = text[strspn(text, SAFE_IN_A_SHELL)] ? "\"" : "";
        if (column > 1 && column + (int)(strlen(" --set ") + strlen(text)) > LINE_WIDTH) {
            printf(" \\\n ");
            column = 1;
        }
        column += printf(" --set %s%s%s", quote, text, quote);
    }
    putchar('\n');
}

/* Points spread evenly along it, with both its ends. */
static void print_front(const cJSON *front) {
    const int count = cJSON_GetArraySize(front), rows = count < FRONT_ROWS ? count : FRONT_ROWS;
    Table table = {0};
    table_add_column(&table, "a user", false);
    table_add_column(&table, "a GPU", false);
    table_add_column(&table, "replica", true);
    table_add_column(&table, "users", false);
    table_add_column(&table, "prefill for each", true);
    table_add_column(&table, "chunk", false);
    for (int row = 0; row < rows; row++) {
        const cJSON *point = cJSON_GetArrayItem(front, rows > 1 ? row * (count - 1) / (rows - 1) : 0),
                    *prefill = json_get(point, "prefill");
        table_add_row(&table);
        table_add_cell(&table, figure(point, "user_tokens_per_s", UNIT_NONE).text);
        table_add_cell(&table, figure(point, "tokens_per_gpu_s", UNIT_NONE).text);
        table_add_cell(&table, describe_shape(point).text);
        table_add_cell(&table, label_count(json_number(point, "concurrency")).text);
        table_add_cell(
            &table, prefill
                        ? label_format("%.3g x %s", json_number(prefill, "replicas"), describe_shape(prefill).text).text
                        : "-");
        table_add_cell(&table, json_display(json_get(point, "chunk")).text);
    }
    putchar('\n');
    table_say("The most tokens/s for a GPU at each speed for a user, for the mean request:");
    table_print(&table);
}

void service_layouts_print(const cJSON *summary) {
    print_goal(summary);
    if (json_get(summary, "layouts")->child)
        print_ranking(json_get(summary, "layouts"));
    if (cJSON_IsTrue(json_get(summary, "cut_short")))
        table_say("Only the %s most promising were sized. Add --exact to finish the search.",
                  label_count(json_number(summary, "tried")).text);
    if (json_get(summary, "set"))
        print_arguments(json_get(summary, "set"));
    if (json_get(summary, "front")->child)
        print_front(json_get(summary, "front"));
}
