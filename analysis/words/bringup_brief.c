/* The brief of a bring-up: when the racks are ready, and what holds them up. */
#include "analysis/words/briefing.h"
#include "models/world/summary.h"

enum { MOST_HOLD_UPS = 4 };

static Label moment(const cJSON *summary, double seconds) {
    return brief_moment(json_text(summary, "bringup.start"), seconds);
}

static void say_ready(Brief *brief, const cJSON *summary, const cJSON *bringup) {
    const cJSON *spread = json_get(json_get(summary, "spread"), "bringup.ready_s");
    const double runs = json_number(summary, "runs"), never = json_number(spread, "nulls");
    const double ready_s = spread ? json_number(spread, "p50") : json_number(bringup, "ready_s");
    const bool are_added = json_number(bringup, "racks") < json_number(summary, "cluster.racks");
    const Label racks = counted(bringup, "racks", are_added && json_get(summary, "expansion") ? "added rack" : "rack");
    const Label cost = money(summary, json_number(bringup, "cost.total"));
    if (isnan(ready_s)) {
        brief->tone = TONE_BAD;
        brief_say(brief, POINT_VERDICT, "Not ready: after %s, bring-up has admitted %s of %s%s.",
                  figure(summary, "duration_s", UNIT_TIME).text,
                  label_count(json_number(bringup, "admitted_racks")).text, racks.text, spread ? " on average" : "");
    } else {
        brief_say(brief, POINT_VERDICT, "The %s %s ready %s %s%s, for %s.", racks.text,
                  json_number(bringup, "racks") == 1 ? "is" : "are", *json_text(bringup, "start") ? "by" : "after",
                  moment(summary, ready_s).text, spread ? " in half of the runs" : "", cost.text);
    }
    if (!spread)
        brief_say(brief, POINT_RANGE, "This is one draw of chance; --runs 20 gives the spread.");
    if (!isnan(json_number(spread, "p90")))
        brief_say(brief, POINT_RANGE, "In nine runs of ten it is ready by %s.",
                  moment(summary, json_number(spread, "p90")).text);
    if (never > 0)
        brief_say(brief, POINT_RANGE, "It is not ready by the end in %.0f of %.0f runs.", never, runs);
}

static void say_hold_ups(Brief *brief, const cJSON *bringup) {
    const cJSON *causes = json_get(bringup, "critical_s"), *crews = json_get(bringup, "crews");
    const cJSON *equipment = json_get(bringup, "equipment"), *item;
    Ranking ranking = {0};
    cJSON_ArrayForEach (item, causes) {
        const Metric *metric = summary_metric(label_format("bringup.critical_s.%s", key_of(item)).text);
        if (metric && !text_has_word("crews equipment before_phase", key_of(item)))
            ranking_add(&ranking, names_in_lower_case(metric->help).text, item->valuedouble);
    }
    cJSON_ArrayForEach (item, crews)
        ranking_add(&ranking, label_format("waiting for %s crews", names_words(key_of(item)).text).text,
                    json_number(item, "critical_s"));
    cJSON_ArrayForEach (item, equipment)
        ranking_add(&ranking, label_format("waiting for a %s", names_words(key_of(item)).text).text,
                    json_number(item, "critical_s"));
    Label list = {.text = {0}};
    for (size_t at = 0; at < ranking.count && at < MOST_HOLD_UPS; at++)
        label_list(&list, label_format("%s %s", ranking.items[at].label.text,
                                       units_format(ranking.items[at].value, UNIT_TIME).text)
                              .text);
    if (ranking.count)
        brief_say(brief, POINT_CAUSE, "%s up by %s.",
                  json_number(causes, "before_phase") > 0 ? "From its phase's date, the last rack is held" : "Held",
                  list.text);
}

/* The longest wait on the critical path that the site can do something about. */
static void say_remedy(Brief *brief, const cJSON *bringup) {
    static const char *const remedies[][2] = {{"delivery", "earlier deliveries"},
                                              {"parts", "more spare parts"},
                                              {"off_shift", "longer shifts"},
                                              {"power_on", "power that comes on sooner"},
                                              {"cooling_on", "cooling that comes on sooner"}};
    const cJSON *crews = json_get(bringup, "crews"), *equipment = json_get(bringup, "equipment"), *item;
    Ranking ranking = {0};
    for (size_t at = 0; at < COUNT_OF(remedies); at++)
        ranking_add(&ranking, remedies[at][1], json_number(json_get(bringup, "critical_s"), remedies[at][0]));
    cJSON_ArrayForEach (item, crews)
        ranking_add(&ranking, label_format("more %s crews", names_words(key_of(item)).text).text,
                    json_number(item, "critical_s"));
    cJSON_ArrayForEach (item, equipment)
        ranking_add(&ranking, label_format("another %s", names_words(key_of(item)).text).text,
                    json_number(item, "critical_s"));
    if (ranking.count)
        brief_say(brief, POINT_ACTION, "Try %s, against a wait of %s. " BRIEF_ADVISE, ranking.items[0].label.text,
                  units_format(ranking.items[0].value, UNIT_TIME).text);
}

void bringup_brief(Brief *brief, const cJSON *summary) {
    const cJSON *bringup = json_get(summary, "bringup");
    say_ready(brief, summary, bringup);
    if (*json_text(bringup, "stuck.0"))
        brief_say(brief, POINT_CAUSE, "Stuck: %s.", brief_plain(brief, json_text(bringup, "stuck.0")));
    say_hold_ups(brief, bringup);
    if (!*json_text(bringup, "stuck.0"))
        say_remedy(brief, bringup);
}
