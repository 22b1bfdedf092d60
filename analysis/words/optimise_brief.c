/* The brief of an optimisation: its best design or its nearest miss, and how far to trust it. */
#include "analysis/words/variant_words.h"

static void say_effort(Brief *brief, const cJSON *summary) {
    const double designs = json_number(summary, "designs"), refused = json_number(summary, "counts.invalid");
    const Label size = designs < 1e15 ? label_plural(designs, "design") : label_format("%.2g designs", designs);
    brief_add_subject(brief, "%s, %s %s%s", counted(summary, "evaluations", "evaluation").text,
                      cJSON_IsTrue(json_get(summary, "exhaustive")) ? "which cover all" : "in a space of", size.text,
                      refused > 0 ? label_format("; the scenario refused %s more", label_count(refused).text).text
                                  : "");
}

static void say_trust(Brief *brief, const cJSON *summary, const cJSON *best) {
    const bool passes = text_equal(json_text(best, "status"), "passed");
    if (cJSON_IsTrue(json_get(summary, "confirmed")))
        brief_say(brief, POINT_RANGE, "These figures are from %s on fresh seeds, which played no part in the search.%s",
                  counted(best, "runs", "run").text, passes ? " It passes the checks on them." : "");
    else if (cJSON_IsTrue(json_find(summary, "basis.random")))
        brief_say(brief, POINT_RANGE, "It has not been confirmed on fresh seeds, so these figures may flatter it.");
    else if (passes)
        brief_say(brief, POINT_ACTION, "It passes the checks.");
    if (!cJSON_IsTrue(json_get(summary, "exhaustive")))
        brief_say(brief, POINT_RANGE, "A design that was not tried may be better.");
}

/* How much the choice matters: the worst design that the search met, among those that pass. */
static void say_worst(Brief *brief, const cJSON *summary, const cJSON *best, const cJSON *aim) {
    const cJSON *worst = variants_best(json_get(summary, "rows"), aim,
                                       variants_goal(aim) == GOAL_MINIMISE ? GOAL_MAXIMISE : GOAL_MINIMISE);
    if (worst && !cJSON_Compare(json_get(worst, "values"), json_get(best, "values"), true))
        brief_say(brief, POINT_TRADE, "The worst sound design that was tried, with %s, gives %s.",
                  variants_describe_briefly(worst).text, variants_show(summary, aim, variants_result(worst, aim)).text);
}

static void say_miss(Brief *brief, const cJSON *summary, const cJSON *miss) {
    const cJSON *blocking = json_get(summary, "blocking"), *item;
    brief_say(brief, POINT_VERDICT, "No design passes. The nearest miss has %s.", variants_describe(miss).text);
    cJSON_ArrayForEach (item, blocking)
        if (json_get(item, "flaw"))
            brief_say(brief, POINT_CAUSE, "It cannot win, because %s.", json_text(item, "flaw"));
        else
            brief_say(brief, POINT_CAUSE, "It is blocked by the check that %s, which %s passed.",
                      brief_check(json_text(item, "check"), variants_currency(summary)).text,
                      counted(item, "passed_by", "design").text);
}

void optimise_brief(Brief *brief, const cJSON *summary) {
    const cJSON *best = json_get(summary, "best"), *miss = json_get(summary, "nearest_miss"), *aim;
    const int aims = variants_count_aims(summary, &aim), front = variants_count_front(summary);
    const bool finished = cJSON_IsTrue(json_get(summary, "finished"));
    say_effort(brief, summary);
    brief->tone = cJSON_IsObject(best) ? TONE_NEUTRAL : TONE_BAD;
    if (cJSON_IsObject(best) && aims > 1 && front > 1) {
        variants_say_front(brief, summary, front, "design");
        brief_say(brief, POINT_ACTION, "The evenest compromise has %s. Then %s.", variants_describe(best).text,
                  variants_describe_results(summary, best, NULL, true).text);
    } else if (cJSON_IsObject(best) && aim) {
        variants_say_best(brief, summary, best, aim, finished ? "The best design" : "The best design so far");
        say_worst(brief, summary, best, aim);
    } else if (cJSON_IsObject(miss)) {
        say_miss(brief, summary, miss);
    } else {
        brief_say(brief, POINT_VERDICT, "No design could be run.");
    }
    if (cJSON_IsObject(best))
        say_trust(brief, summary, best);
    if (!finished)
        brief_say(brief, POINT_WARNING, "The search was interrupted.");
    brief_say_basis(brief, summary, json_find(summary, "basis.assumptions"));
}
