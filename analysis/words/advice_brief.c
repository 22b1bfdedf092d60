#include "analysis/words/advice_brief.h"

#include "analysis/words/briefing.h"

enum { MOST_JOBS = 3 };

static const struct {
    const char *verdict, *words;
} verdicts[] = {
    {.verdict = "not_yet_confirmed", .words = "promising, but not yet confirmed"},
    {.verdict = "no_gain", .words = "no gain"},
    {.verdict = "too_dear", .words = "costs more than it gains"},
    {.verdict = "adds_nothing", .words = "adds nothing to better ones"},
    {.verdict = "outdone", .words = "another value does better"},
    {.verdict = "within_chance", .words = "could be chance"},
};

/* A job with an end does the same work whatever is changed, but sooner. */
static const char *work_words(const cJSON *summary) {
    const cJSON *jobs = json_find(summary, "together.jobs"), *job;
    cJSON_ArrayForEach (job, jobs)
        if (isfinite(json_number(job, "finished_s")))
            return "useful work an hour";
    return "useful work";
}

static Label aim_words(const cJSON *summary) {
    const char *kind = json_text(summary, "aim.kind");
    if (text_equal(kind, "useful_work"))
        return label_format("more %s", work_words(summary));
    if (!text_equal(kind, "own"))
        return label_format(text_equal(kind, "ready_time") ? "less time until ready" : "less waiting");
    return label_format("%s %s", text_equal(json_text(summary, "aim.goal"), "minimise") ? "less" : "more",
                        names_plain(json_text(summary, "aim.path")).text);
}

/* Where the scenario then stands: "pretrain has 93% goodput". */
static Label advice_words_results(const cJSON *summary, const cJSON *item) {
    const char *path = json_text(summary, "aim.path");
    const char *kind = json_text(summary, "aim.kind");
    const char *subject = text_equal(kind, "ready_time") ? "the time until the last rack is ready" : "the mean wait";
    if (*path)
        return label_format("%s is %s",
                            text_equal(kind, "own") ? label_format("the %s", names_plain(path).text).text : subject,
                            column_show(path, json_text(summary, "currency"), json_number(item, "value")).text);
    const cJSON *jobs = json_get(item, "jobs"), *job;
    if (cJSON_GetArraySize(jobs) > MOST_JOBS)
        return label_format("the jobs do %s GPU-hours of useful work",
                            label_count(json_number(item, "value") / 3600).text);
    Label all = {.text = {0}};
    cJSON_ArrayForEach (job, jobs) {
        const bool serves = json_get(job, "within_target") != NULL;
        const Label share = units_format(json_number(job, serves ? "within_target" : "goodput"), UNIT_SHARE);
        const Label pace = json_number(job, "tokens_per_s") > 0
                               ? label_format(" and %s tokens/s", label_count(json_number(job, "tokens_per_s")).text)
                               : (Label){.text = {0}};
        label_list(&all, label_format("%s has %s %s%s", key_of(job), share.text,
                                      serves ? "within its target" : "goodput", pace.text)
                             .text);
    }
    return all;
}

Label advice_words_gain(const cJSON *summary, const cJSON *item) {
    const double gain = json_number(item, "gain"), ci95 = json_number(item, "ci95"), cost = json_number(item, "cost");
    const Label spread = ci95 > 0 ? label_format(" ± %.*f", ci95 < 0.001 ? 2 : 1, 100 * ci95) : (Label){.text = {0}};
    const Label price = cost == 0 ? label_format("at no cost")
                                  : label_format(cost > 0 ? "for %s more" : "and %s saved",
                                                 currency_format(json_text(summary, "currency"), fabs(cost)).text);
    if (!isfinite(gain))
        return label_format("Work where there was none, %s", price.text);
    if (gain >= 1 && text_equal(json_text(summary, "aim.kind"), "useful_work"))
        return label_format("%.2f%s times the %s, %s", 1 + gain, ci95 > 0 ? label_format(" ± %.2f", ci95).text : "",
                            work_words(summary), price.text);
    return label_format("%.1f%%%s %s, %s", 100 * gain, spread.text, aim_words(summary).text, price.text);
}

const char *advice_words_refusal(const cJSON *item) {
    for (size_t i = 0; !*json_text(item, "reason") && i < COUNT_OF(verdicts); i++)
        if (text_equal(verdicts[i].verdict, json_text(item, "verdict")))
            return verdicts[i].words;
    return json_text(item, "reason");
}

void advice_words_add(cJSON *summary) {
    cJSON *advice = json_get(summary, "advice"), *tried = json_get(summary, "tried"), *item;
    cJSON_ArrayForEach (item, advice)
        cJSON_AddStringToObject(item, "words", advice_words_gain(summary, item).text);
    cJSON_ArrayForEach (item, tried)
        cJSON_AddStringToObject(item, "words", advice_words_refusal(item));
}

static void say_verdict(Brief *brief, const cJSON *summary, const cJSON *first) {
    const cJSON *together = json_get(summary, "together");
    const int count = cJSON_GetArraySize(json_get(summary, "advice"));
    const bool adds_up = together && !*json_text(together, "reason");
    brief->tone = TONE_GOOD;
    brief_say(brief, POINT_VERDICT, "%s %s. %s: %s.", label_plural(count, "change").text, count > 1 ? "pay" : "pays",
              count == 1 ? "It gives"
              : adds_up  ? "Together"
                         : "The best",
              advice_words_gain(summary, adds_up ? together : first).text);
    brief_say(brief, POINT_ACTION, "%s.%s", brief_plain(brief, json_text(first, "what")),
              count > 1 ? " That gains the most." : "");
    if (adds_up)
        brief_say(brief, POINT_ACTION, "%s %s.", count > 1 ? "With them all," : "Then",
                  advice_words_results(summary, together).text);
    else if (together)
        brief_say(brief, POINT_WARNING, "Do not take them all at once: %s.", json_text(together, "reason"));
}

void advice_brief(Brief *brief, const cJSON *summary) {
    const cJSON *base = json_get(summary, "as_it_stands"), *first = json_find(summary, "advice.0");
    const bool is_complete = cJSON_IsTrue(json_get(summary, "complete"));
    brief_add_subject(brief, "As it stands, %s.", advice_words_results(summary, base).text);
    if (!first) {
        brief_say(brief, POINT_VERDICT, "%s",
                  !is_complete                    ? "The trials were interrupted before any change was confirmed."
                  : json_find(summary, "tried.0") ? "Nothing that was tried pays."
                                                  : "It loses nothing that a known lever could win back.");
        return;
    }
    say_verdict(brief, summary, first);
    if (json_number(summary, "runs") > 1)
        brief_say(brief, POINT_RANGE,
                  "Each gain is from %.0f fresh runs with the same faults, and has its 95%% interval.",
                  json_number(summary, "runs"));
    brief_say(brief, POINT_BASIS, "Costs are for %s, beside %s as it stands.",
              text_equal(json_text(summary, "aim.kind"), "ready_time") ? "the bring-up"
                                                                       : figure(summary, "duration_s", UNIT_TIME).text,
              money(summary, json_number(base, "cost")).text);
    brief_say_basis(brief, summary, json_get(summary, "assumptions"));
}
