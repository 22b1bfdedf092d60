/* The brief of a plan: whether it fits and is on time, what stops it, and what would lift that. */
#include "analysis/plan/backlog.h"
#include "analysis/plan/limits.h"
#include "analysis/words/briefing.h"

#define DAY_S 86400.0

static const LimitInfo *limit_called(const char *key) {
    for (LimitKind kind = 0; kind < LIMITS; kind++)
        if (text_equal(limit_infos[kind].key, key))
            return &limit_infos[kind];
    return NULL;
}

static Label describe_limit(const cJSON *phases, const cJSON *phase) {
    const LimitInfo *info = limit_called(json_text(phase, "first_limit"));
    const char *where = json_text(phase, "first_limit_in");
    const bool is_placed = *where && cJSON_GetArraySize(json_get(phases->child->prev, "halls")) > 1;
    return label_format("%s%s%s", names_in_lower_case(info ? info->label : "").text, is_placed ? " in " : "",
                        is_placed ? where : "");
}

static const cJSON *first_short(const cJSON *phases) {
    const cJSON *phase = phases->child;
    while (phase && !cJSON_IsFalse(json_get(phase, "fits")))
        phase = phase->next;
    return phase;
}

/* NULL if all are on time. */
static const cJSON *latest_phase(const cJSON *phases) {
    const cJSON *latest = NULL, *phase;
    cJSON_ArrayForEach (phase, phases)
        if (json_number(phase, "late_s") > (latest ? json_number(latest, "late_s") : 0))
            latest = phase;
    return latest;
}

static Label describe_lateness(const cJSON *phase) {
    const char *date = json_text(phase, "earliest_date");
    return label_format("phase %s can begin %s %s at the earliest, %s late", key_of(phase), *date ? "on" : "after",
                        *date ? date : figure(phase, "earliest_s", UNIT_TIME).text,
                        label_plural(ceil(json_number(phase, "late_s") / DAY_S), "day").text);
}

static Label describe_room(const cJSON *summary, const cJSON *last, const cJSON *short_phase) {
    const double within = json_number(summary, "plan.racks_within_limits");
    if (within < json_number(last, "racks"))
        return label_format("the site can have %s of its %s", label_count(within).text,
                            counted(last, "racks", "rack").text);
    return label_format("phase %s can have %s of its %s", key_of(short_phase),
                        label_count(json_number(short_phase, "racks_that_fit")).text,
                        counted(short_phase, "racks", "rack").text);
}

static void say_verdict(Brief *brief, const cJSON *summary, const cJSON *phases) {
    const cJSON *last = phases->child->prev, *late = latest_phase(phases), *short_phase = first_short(phases);
    brief->tone = late || short_phase ? TONE_BAD : TONE_GOOD;
    if (short_phase)
        brief_say(brief, POINT_VERDICT, "The plan %sdoes not fit: %s%s%s.", late ? "is late and " : "",
                  describe_room(summary, last, short_phase).text, late ? ", and " : "",
                  late ? describe_lateness(late).text : "");
    else if (late)
        brief_say(brief, POINT_VERDICT, "The plan is late, though it fits: %s.", describe_lateness(late).text);
    else
        brief_say(brief, POINT_VERDICT, "The plan fits: %s with %s, for %s of capital.",
                  counted(last, "racks", "rack").text, counted(last, "gpus", "GPU").text,
                  money(summary, json_number(last, "cost.capital")).text);
}

/* "24 racks in phase summer", for each phase whose `key` a cut lowers. */
static Label list_cuts(const cJSON *phases, const char *key) {
    const Label kept = label_format("%s_that_fit", key);
    const cJSON *phase;
    Label cuts = {.text = {0}};
    cJSON_ArrayForEach (phase, phases)
        if (json_number(phase, kept.text) < json_number(phase, key))
            label_list(&cuts,
                       label_format("%s in phase %s", counted(phase, kept.text, "rack").text, key_of(phase)).text);
    return cuts;
}

static void say_shortage(Brief *brief, const cJSON *summary, const cJSON *phases, const cJSON *short_phase) {
    const char *lift = json_text(short_phase, "lift.advice");
    const double capital = json_number(summary, "plan.cut_capital");
    const Label added = list_cuts(phases, "add_racks"), retired = list_cuts(phases, "retire_racks");
    const bool can_cut = *added.text && !isnan(json_number(summary, "plan.racks_within_limits"));
    brief_say(brief, POINT_CAUSE, "Phase %s is short of %s.", key_of(short_phase),
              describe_limit(phases, short_phase).text);
    const double later = json_number(summary, "plan.short_phases") - 1;
    if (later > 0)
        brief_say(brief, POINT_CAUSE, "%s %s short too.", label_plural(later, "later phase").text,
                  later > 1 ? "are" : "is");
    if (can_cut)
        brief_say(brief, POINT_ACTION, "Add only %s%s%s.", added.text, *retired.text ? ", and retire only " : "",
                  retired.text);
    if (can_cut && capital > 0)
        brief_say(brief, POINT_ACTION, "The whole site then takes %s of capital%s.", money(summary, capital).text,
                  latest_phase(phases) && json_number(summary, "plan.cut_late_s") == 0 ? ", and is on time" : "");
    if (*lift)
        brief_say(brief, POINT_ACTION, "%s, %s.", can_cut ? "Or, to lift the first limit" : "To lift the first limit",
                  brief_plain(brief, lift));
}

static void say_room(Brief *brief, const cJSON *phases) {
    const cJSON *last = phases->child->prev;
    const double room = json_number(last, "racks_that_fit") - json_number(last, "racks");
    if (isnan(room) || !limit_called(json_text(last, "first_limit")))
        brief_say(brief, POINT_CAUSE, "Nothing that the scenario gives limits its size.");
    else if (room > 0)
        brief_say(brief, POINT_CAUSE, "There is room for %s, and then the limit is %s.",
                  label_plural(room, "more rack").text, describe_limit(phases, last).text);
    else
        brief_say(brief, POINT_CAUSE, "There is no room for another rack: the limit is %s.",
                  describe_limit(phases, last).text);
}

typedef struct {
    const cJSON *item, *phase;
} Purchase;

/* Among the phases from `first` up to `last`, the order with the earliest date, or else the longest lead time. */
static Purchase foremost_order(const cJSON *first, const cJSON *last, bool by_lead_time) {
    Purchase foremost = {0};
    double least_s = INFINITY;
    for (const cJSON *phase = first; phase && phase != last->next; phase = phase->next) {
        const cJSON *materials = json_get(phase, "materials"), *item;
        cJSON_ArrayForEach (item, materials) {
            const double seconds = json_number(item, "order_by_s") - (by_lead_time ? json_number(phase, "date_s") : 0);
            foremost = seconds < least_s ? (Purchase){.item = item, .phase = phase} : foremost;
            least_s = fmin(least_s, seconds);
        }
    }
    return foremost;
}

static Label name_item(const cJSON *item) {
    return label_format("%s%s", names_words(key_of(item)).text,
                        text_has_word("electrical cooling", key_of(item)) ? " plant" : "");
}

static void say_orders(Brief *brief, const cJSON *phases) {
    const cJSON *late = latest_phase(phases), *first = phases->child->next ? phases->child->next : phases->child;
    const Purchase order = foremost_order(first, late ? late : phases->child->prev, late);
    if (!order.item)
        return;
    const double seconds = json_number(order.item, "order_by_s");
    const char *date = json_text(order.item, "order_by");
    if (late) {
        brief_say(brief, POINT_CAUSE, "The %s for phase %s cannot come until %s after the order.",
                  name_item(order.item).text, key_of(order.phase), figure(late, "earliest_s", UNIT_TIME).text);
        brief_say(brief, POINT_ACTION, "To be on time, move the late phases to their earliest dates.");
    } else if (!brief->points[POINT_ACTION]) {
        brief_say(brief, POINT_ACTION, "Order the %s first, %s.", name_item(order.item).text,
                  *date ? label_format("by %s", date).text
                        : label_format("%s %s the start", units_format(fabs(seconds), UNIT_TIME).text,
                                       seconds < 0 ? "before" : "after")
                              .text);
    }
}

static void say_range(Brief *brief, const cJSON *summary, const cJSON *last) {
    const bool is_drawn = json_get(summary, "uncertainty");
    const char *key = json_number(last, "within_target") >= 0 ? "within_target"
                      : json_number(last, "tokens_per_s") > 0 ? "tokens_per_s"
                                                              : "mean_w";
    const Label paths[] = {
        label_format("phases.%s.%s", key_of(last), key),
        label_format(json_number(summary, "finance.total.revenue") > 0 ? "finance.npv" : "cost.capital")};
    /* Chance moves the work that is delivered, but neither the capital nor the dates. */
    const size_t count = is_drawn ? COUNT_OF(paths) : !text_equal(key, "mean_w");
    if (!brief_say_ranges(brief, summary, paths, count) || !is_drawn)
        brief_say(brief, POINT_RANGE, "Prices and lead times are taken as given; --uncertain gives their range.");
}

/* The first job that ran in one phase and is not done, but that the next phase cannot run. */
static void say_outgrown(Brief *brief, const cJSON *phases) {
    for (const cJSON *phase = phases->child->next; phase; phase = phase->next) {
        const cJSON *jobs = json_get(phase, "jobs"), *job;
        cJSON_ArrayForEach (job, jobs) {
            const char *reason = json_text(job, "left_out");
            if (!*reason || text_equal(reason, LEFT_OUT_DONE) ||
                !(json_number(json_get(json_get(phase->prev, "jobs"), job->string), "gpus") > 0))
                continue;
            brief_say(brief, POINT_WARNING, "%s stops, unfinished, in phase %s. There %s.", key_of(job), key_of(phase),
                      reason);
            return;
        }
    }
}

void plan_brief(Brief *brief, const cJSON *summary) {
    const cJSON *phases = json_get(summary, "phases");
    if (!phases->child)
        return;
    const cJSON *last = phases->child->prev, *short_phase = first_short(phases);
    say_verdict(brief, summary, phases);
    if (json_number(summary, "finance.total.revenue") > 0 && json_number(summary, "finance.npv") < 0)
        brief_say(brief, POINT_WARNING, "As planned, it does not pay: its net present value is %s.",
                  money(summary, json_number(summary, "finance.npv")).text);
    say_outgrown(brief, phases);
    brief_say_checks(brief, json_get(summary, "checks"), "It", json_text(summary, "currency"));
    say_range(brief, summary, last);
    if (short_phase)
        say_shortage(brief, summary, phases, short_phase);
    say_orders(brief, phases);
    if (!short_phase) /* after the cause of any lateness, which the verdict leads with */
        say_room(brief, phases);
    brief_say_basis(brief, summary, json_get(summary, "assumptions"));
    if (*json_text(summary, "plan.caution"))
        brief_say(brief, POINT_BASIS, "No weather is given, so fit is judged on a design summer of up to %s.",
                  figure(summary, "plan.hottest_c", UNIT_TEMPERATURE).text);
}
