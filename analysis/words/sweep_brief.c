/* The brief of a sweep: the variant to choose, the trade that the best ones leave, or how far a result moves. */
#include "analysis/words/variant_words.h"

enum { MOST_RANKED_FIGURES = 3 };

static void say_left_out(Brief *brief, const cJSON *summary) {
    const cJSON *rows = json_get(summary, "rows"), *row;
    const double failed = json_number(summary, "counts.failed"), invalid = json_number(summary, "counts.invalid");
    const char *flaw = "";
    double flawed = 0;
    cJSON_ArrayForEach (row, rows)
        if (json_get(row, "ruled_out")) {
            flaw = json_text(row, "ruled_out");
            flawed++;
        }
    if (flawed > 0)
        brief_say(brief, POINT_CAUSE, "A variant cannot win if %s, which goes for %s here.", flaw,
                  label_count(flawed).text);
    if (failed > 0)
        brief_say(brief, POINT_CAUSE, "%s %s a check.", label_plural(failed, "variant").text,
                  failed == 1 ? "fails" : "fail");
    if (invalid > 0)
        brief_say(brief, POINT_CAUSE, "The scenario refuses %s.", label_plural(invalid, "variant").text);
}

/* With no aim given, the first result that varies and is better one way; else the first that is a number. */
static const cJSON *telling_column(const cJSON *summary) {
    const cJSON *columns = json_get(summary, "columns"), *rows = json_get(summary, "rows"), *column, *first = NULL;
    cJSON_ArrayForEach (column, columns) {
        const cJSON *low = variants_furthest(rows, column, GOAL_MINIMISE),
                    *high = variants_furthest(rows, column, GOAL_MAXIMISE);
        if (low && names_better(json_text(column, "path")) &&
            variants_result(low, column) != variants_result(high, column))
            return column;
        first = first || !low ? first : column;
    }
    return first;
}

/* Why a variant's figure cannot be had, in brackets; "" for a sound one. */
static Label note_flaw(const cJSON *row) {
    if (json_get(row, "ruled_out"))
        return label_format(" (%s)", json_text(row, "ruled_out"));
    return label_format("%s", text_equal(json_text(row, "status"), "failed") ? " (it fails a check)" : "");
}

static void say_span(Brief *brief, const cJSON *summary, const cJSON *column) {
    const cJSON *rows = json_get(summary, "rows"), *low = variants_furthest(rows, column, GOAL_MINIMISE);
    const cJSON *high = variants_furthest(rows, column, GOAL_MAXIMISE);
    const Goal better = names_better(json_text(column, "path"));
    const Label least = variants_show(summary, column, variants_result(low, column));
    const Label most = variants_show(summary, column, variants_result(high, column));
    if (text_equal(least.text, most.text)) {
        brief_say(brief, POINT_VERDICT, "The %s stays at %s.", variants_name(column).text, least.text);
        return;
    }
    brief_say(brief, POINT_VERDICT, "The %s is lowest, at %s, with %s%s. It is highest, at %s, with %s%s.",
              variants_name(column).text, least.text, variants_describe(low).text, note_flaw(low).text, most.text,
              variants_describe_briefly(high).text, note_flaw(high).text);
    variants_say_interval(brief, summary, better == GOAL_MINIMISE ? low : high, column);
    brief_say(brief, POINT_ACTION, "To have the best one chosen, give an aim with --minimise or --maximise.");
}

static void say_grid(Brief *brief, const cJSON *summary) {
    const cJSON *aim, *column = telling_column(summary);
    const int aims = variants_count_aims(summary, &aim), front = variants_count_front(summary);
    const cJSON *best = aim ? variants_best(json_get(summary, "rows"), aim, variants_goal(aim)) : NULL;
    if (best && aims > 1 && front > 1) {
        variants_say_front(brief, summary, front, "variant");
        variants_say_interval(brief, summary, best, aim);
        brief_say(brief, POINT_ACTION, "Choose from the front: some variant on it beats any other.");
    } else if (best) {
        variants_say_best(brief, summary, best, aim, "The best variant");
    } else if (column && !aim) {
        say_span(brief, summary, column);
    } else {
        brief->tone = TONE_BAD;
        brief_say(brief, POINT_VERDICT, "No variant is sound, passes its checks and has a figure to judge it by.");
    }
    say_left_out(brief, summary);
}

/* "" if there is no such row. */
static Label value_tried(const cJSON *values, const cJSON *row) {
    return text_tidy(json_text(values, label_format("%.0f", json_number(row, "variant")).text));
}

static void say_found(Brief *brief, const cJSON *summary) {
    const cJSON *axis = json_find(summary, "axes.0"), *values = json_get(axis, "values");
    const bool least = text_equal(json_text(summary, "kind"), "least");
    const cJSON *found = json_get(summary, "found"), *failure = json_get(summary, "nearest_failure");
    const Label value = value_tried(values, found);
    brief->tone = *value.text ? TONE_GOOD : TONE_BAD;
    if (*value.text) {
        brief_say(brief, POINT_VERDICT, "The %s %s that passes is %s.", json_text(summary, "kind"),
                  variants_name(axis).text, value.text);
        brief_say(brief, POINT_ACTION, "Choose %s. Then %s.", value.text,
                  variants_describe_results(summary, found, NULL, false).text);
    } else {
        brief_say(brief, POINT_VERDICT, "No value of the %s that was tried passes the checks.",
                  variants_name(axis).text);
    }
    if (json_get(failure, "variant"))
        brief_say(brief, POINT_CAUSE, "%s fails the check that %s.", value_tried(values, failure).text,
                  brief_check(json_text(failure, "failed_checks.0"), variants_currency(summary)).text);
    else
        brief_say(brief, POINT_RANGE, "No value failed, so the edge may lie %s those given.",
                  least ? "below" : "above");
    if (json_number(summary, "counts.invalid") > 0)
        brief_say(brief, POINT_CAUSE, "It stepped over %s.", counted(summary, "counts.invalid", "invalid value").text);
    brief_say(brief, POINT_BASIS,
              "Bisection assumes that every value %s one that passes also passes; --vary tries all.",
              least ? "above" : "below");
}

static void say_ranking(Brief *brief, const cJSON *summary) {
    const cJSON *column = json_find(summary, "columns.0"), *ranking = json_get(summary, "ranking"), *item;
    Label list = {.text = {0}};
    int count = 0;
    cJSON_ArrayForEach (item, ranking)
        if (json_number(item, "effect") > 0 && count++ < MOST_RANKED_FIGURES)
            label_list(&list, label_format("the %s", names_plain(json_text(item, "key")).text).text);
    brief_say(brief, POINT_VERDICT, "The %s is %s, and %s.", variants_name(column).text,
              variants_show(summary, column, json_number(summary, "answer")).text,
              count ? label_format("rests most on the %s", names_plain(json_text(ranking, "0.key")).text).text
                    : "no assumed figure moves it");
    if (!count)
        return;
    brief_say(
        brief, POINT_RANGE, "It moves by up to %s when one figure moves by %s.",
        column_show_distance(json_text(column, "path"), variants_currency(summary), json_number(ranking, "0.effect"))
            .text,
        figure(summary, "basis.nudge", UNIT_SHARE).text);
    brief_say(brief, POINT_ACTION, "Measure these first: %s.", list.text);
}

static void say_draws(Brief *brief, const cJSON *summary) {
    const cJSON *answer = json_find(summary, "uncertainty.answers.0");
    if (!answer) {
        brief_say(brief, POINT_VERDICT, "No draw gave an answer.");
        return;
    }
    brief_say(brief, POINT_VERDICT, "The %s is %s in the median draw.", variants_name(answer).text,
              variants_show(summary, answer, json_number(answer, "p50")).text);
    brief_say(brief, POINT_RANGE, "In nine draws of ten it is %s to %s.",
              variants_show(summary, answer, json_number(answer, "p05")).text,
              variants_show(summary, answer, json_number(answer, "p95")).text);
}

static Label describe_runs(const cJSON *basis) {
    const double runs = json_number(basis, "runs");
    if (json_get(basis, "uncertain"))
        return label_format(", each on the same %s", label_plural(runs, "draw").text);
    if (cJSON_IsTrue(json_get(basis, "settles")))
        return label_format(", each repeated until its means settle");
    return runs > 1 ? label_format(" %.0f times on the same seeds", runs) : (Label){.text = {0}};
}

void sweep_brief(Brief *brief, const cJSON *summary) {
    const cJSON *basis = json_get(summary, "basis");
    const char *kind = json_text(summary, "kind");
    if (text_equal(kind, "draws")) {
        say_draws(brief, summary);
    } else {
        const Label runs = describe_runs(basis);
        brief_add_subject(brief, "%s %s%s%s",
                          label_plural(cJSON_GetArraySize(json_get(summary, "rows")), "variant").text,
                          cJSON_IsTrue(json_get(basis, "plans")) ? "planned" : "run", runs.text,
                          *runs.text ? "; \u00b1 is the 95% interval of a mean" : "");
        (text_equal(kind, "grid") ? say_grid : text_equal(kind, "rank") ? say_ranking : say_found)(brief, summary);
    }
    brief_say_basis(brief, summary, text_equal(kind, "rank") ? NULL : json_get(basis, "assumptions"));
}
