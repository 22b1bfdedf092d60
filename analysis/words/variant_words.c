#include "analysis/words/variant_words.h"

#include <ctype.h>

enum { MOST_SETTINGS = 4, MOST_RESULTS = 2 };

const char *variants_currency(const cJSON *summary) {
    return json_text(summary, "basis.currency");
}

double variants_result(const cJSON *row, const cJSON *column) {
    return cJSON_GetNumberValue(json_get(json_get(row, "results"), json_text(column, "path")));
}

static double interval_of(const cJSON *row, const cJSON *column) {
    return cJSON_GetNumberValue(json_get(json_get(row, "ci95"), json_text(column, "path")));
}

Label variants_name(const cJSON *item) {
    return names_plain(json_text(item, "path"));
}

/* A formula has no unit, whatever its last path has. */
static const char *unit_path(const cJSON *column) {
    return names_is_formula(json_text(column, "path")) ? "" : json_text(column, "path");
}

Label variants_show(const cJSON *summary, const cJSON *column, double value) {
    return column_show(unit_path(column), variants_currency(summary), value);
}

Goal variants_goal(const cJSON *column) {
    for (Goal goal = GOAL_MINIMISE; goal < GOALS; goal++)
        if (text_equal(json_text(column, "goal"), goal_names[goal]))
            return goal;
    return GOAL_NONE;
}

/* "at 800 W", "set to backfill" or "not set". */
static Label describe_setting(const cJSON *value) {
    if (cJSON_IsNull(value))
        return label_format("not set");
    const Label shown = text_tidy(json_display(value).text);
    return label_format("%s %s", isalpha((unsigned char)*shown.text) ? "set to" : "at", shown.text);
}

Label variants_describe(const cJSON *row) {
    const cJSON *values = json_get(row, "values"), *value;
    Label list = {.text = {0}};
    int count = 0;
    cJSON_ArrayForEach (value, values)
        if (count++ < MOST_SETTINGS)
            list = label_format("%s%sthe %s %s", list.text,
                                count == 1    ? ""
                                : value->next ? ", "
                                              : " and ",
                                names_plain(key_of(value)).text, describe_setting(value).text);
    return count > MOST_SETTINGS ? label_format("%s and %d more", list.text, count - MOST_SETTINGS) : list;
}

Label variants_describe_briefly(const cJSON *row) {
    const cJSON *values = json_get(row, "values");
    return cJSON_GetArraySize(values) == 1 ? text_tidy(json_display(values->child).text) : variants_describe(row);
}

/* One that fails a check, or does not fit, looks better than it is. */
static bool may_win(const cJSON *row) {
    return json_get(row, "results") && !json_get(row, "ruled_out") && !text_equal(json_text(row, "status"), "failed") &&
           !cJSON_IsFalse(json_get(row, "pareto"));
}

static const cJSON *furthest(const cJSON *rows, const cJSON *column, Goal goal, bool must_win) {
    const double sign = goal == GOAL_MINIMISE ? -1 : 1;
    const cJSON *best = NULL, *row;
    cJSON_ArrayForEach (row, rows)
        if ((!must_win || may_win(row)) &&
            sign * variants_result(row, column) > (best ? sign * variants_result(best, column) : -INFINITY))
            best = row;
    return best;
}

const cJSON *variants_best(const cJSON *rows, const cJSON *column, Goal goal) {
    return furthest(rows, column, goal, true);
}

const cJSON *variants_furthest(const cJSON *rows, const cJSON *column, Goal goal) {
    return furthest(rows, column, goal, false);
}

Label variants_describe_results(const cJSON *summary, const cJSON *row, const cJSON *told, bool only_aims) {
    const cJSON *columns = json_get(summary, "columns"), *column;
    Label list = {.text = {0}};
    int count = 0;
    cJSON_ArrayForEach (column, columns)
        if (column != told && !isnan(variants_result(row, column)) &&
            (only_aims ? variants_goal(column) != GOAL_NONE : count++ < MOST_RESULTS))
            list = label_format("%s%sthe %s is %s", list.text, *list.text ? ", and " : "", variants_name(column).text,
                                variants_show(summary, column, variants_result(row, column)).text);
    return list;
}

int variants_count_aims(const cJSON *summary, const cJSON **first) {
    const cJSON *columns = json_get(summary, "columns"), *column;
    int count = 0;
    *first = NULL;
    cJSON_ArrayForEach (column, columns)
        if (variants_goal(column) && count++ == 0)
            *first = column;
    return count;
}

void variants_say_interval(Brief *brief, const cJSON *summary, const cJSON *row, const cJSON *column) {
    const double ci95 = interval_of(row, column);
    const char *path = unit_path(column);
    if (ci95 > 0)
        brief_say(brief, POINT_RANGE, "The best %s is known to \u00b1%s.", variants_name(column).text,
                  column_in_currency(path, variants_currency(summary), column_format_rough(path, ci95)).text);
    else if (cJSON_IsTrue(json_find(summary, "basis.random")) && json_number(summary, "basis.runs") == 1 &&
             !cJSON_IsTrue(json_find(summary, "basis.settles")))
        brief_say(brief, POINT_RANGE, "Each variant ran once, so a small lead may be chance; --runs 10 shows.");
}

/* What a variant gives up in the other aims, against the best in each. */
static Label describe_price(const cJSON *summary, const cJSON *row) {
    const cJSON *columns = json_get(summary, "columns"), *column;
    Label list = {.text = {0}};
    cJSON_ArrayForEach (column, columns) {
        const Goal goal = variants_goal(column);
        const cJSON *best = goal ? variants_best(json_get(summary, "rows"), column, goal) : NULL;
        const double behind = variants_result(row, column) - variants_result(best, column);
        if (fabs(behind) > 0)
            list = label_format("%s%sthe %s is %s %s", list.text, *list.text ? " and " : "", variants_name(column).text,
                                column_show_distance(unit_path(column), variants_currency(summary), behind).text,
                                behind > 0 ? "higher" : "lower");
    }
    return list;
}

/* The ends of the front: each aim's best variant, with what it gives up. */
static void say_trade(Brief *brief, const cJSON *summary) {
    const cJSON *columns = json_get(summary, "columns"), *column;
    cJSON_ArrayForEach (column, columns) {
        const Goal goal = variants_goal(column);
        const cJSON *best = goal ? variants_best(json_get(summary, "rows"), column, goal) : NULL;
        if (!best)
            continue;
        const Label price = describe_price(summary, best);
        brief_say(brief, POINT_TRADE, "With %s, the %s is %s, at %s%s%s.", variants_describe_briefly(best).text,
                  variants_name(column).text, goal == GOAL_MINIMISE ? "lowest" : "highest",
                  variants_show(summary, column, variants_result(best, column)).text, *price.text ? ", but " : "",
                  price.text);
    }
}

void variants_say_best(Brief *brief, const cJSON *summary, const cJSON *best, const cJSON *aim, const char *title) {
    const Label others = variants_describe_results(summary, best, aim, false);
    brief->tone = TONE_GOOD;
    brief_say(brief, POINT_VERDICT, "%s has %s: the %s is %s.", title, variants_describe(best).text,
              variants_name(aim).text, variants_show(summary, aim, variants_result(best, aim)).text);
    variants_say_interval(brief, summary, best, aim);
    brief_say(brief, POINT_ACTION, "Choose it%s%s.", *others.text ? ". Then " : "", others.text);
}

int variants_count_front(const cJSON *summary) {
    const cJSON *rows = json_get(summary, "rows"), *row;
    int count = 0;
    cJSON_ArrayForEach (row, rows)
        count += cJSON_IsTrue(json_get(row, "pareto"));
    return count;
}

void variants_say_front(Brief *brief, const cJSON *summary, int size, const char *noun) {
    const cJSON *axes = json_get(summary, "axes"), *axis;
    Label keys = {.text = {0}};
    cJSON_ArrayForEach (axis, axes)
        keys = label_format("%s%sthe %s", keys.text, *keys.text ? " and " : "", variants_name(axis).text);
    brief_say(brief, POINT_VERDICT, "No choice of %s is best in every aim: %s are on the front.", keys.text,
              label_plural(size, noun).text);
    say_trade(brief, summary);
}
