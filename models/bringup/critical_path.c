#include "models/bringup/critical_path.h"

enum { MOST_STUCK_LINES = 12 };

static Label describe(const Bringup *bringup, Outlay outlay) {
    static const char *const phrases[SPENT_KINDS] = {"work",
                                                     "rework",
                                                     "waiting for delivery",
                                                     "waiting for cooling to come on",
                                                     "waiting for power to come on",
                                                     "waiting for the crew",
                                                     "waiting for the equipment",
                                                     "waiting for spare parts",
                                                     "waiting for room in the power supply",
                                                     "waiting for room in its CDU",
                                                     "waiting for another test on its GPUs",
                                                     "waiting for an outage to end",
                                                     [SPENT_BEFORE_PHASE] = "before its phase's date"};
    REQUIRE(outlay.on < SPENT_KINDS);
    return outlay.on == SPENT_CREW || outlay.on == SPENT_EQUIPMENT
               ? label_format("%s \"%s\"", phrases[outlay.on], bringup->plan->resources.items[outlay.resource].name)
               : label_format("%s", phrases[outlay.on]);
}

static Outlay present_outlay(const Bringup *bringup, const StageTask *task) {
    const BringupPlan *plan = bringup->plan;
    Spent last;
    switch (task->phase) {
    case PHASE_EARLY:
        task_earliest(bringup, task, &last);
        return (Outlay){.on = last};
    case PHASE_QUEUED:
        return bringup->lines[task->stage].blocked_by;
    case PHASE_TO_DIAGNOSE:
    case PHASE_TO_REPAIR:
        return (Outlay){.on = SPENT_CREW,
                        .resource = task->phase == PHASE_TO_REPAIR ? plan->repair_crew : plan->diagnose_crew};
    case PHASE_OUTAGE:
        return (Outlay){.on = SPENT_OUTAGE};
    case PHASE_PARTS:
        return (Outlay){.on = SPENT_PARTS};
    default:
        return (Outlay){.on = task->failures ? SPENT_REWORK : SPENT_WORK};
    }
}

static bool is_under_way(const StageTask *task) {
    return task->phase != PHASE_BLOCKED && task->phase != PHASE_DONE && !task->is_swap && !task->is_retest;
}

static bool keeps_failing(const StageTask *task) {
    return task->rework && task->rework->fruitless > 1 && task->phase != PHASE_OUTAGE;
}

Label critical_path_state(const Bringup *bringup, const StageTask *task) {
    const Outlay outlay = present_outlay(bringup, task);
    if (task->phase == PHASE_BLOCKED)
        return label_format("waiting for earlier stages");
    if (keeps_failing(task))
        return label_format("failing again and again with no defect found");
    return spent_is_work(outlay.on) ? label_format("still in %s", describe(bringup, outlay).text)
                                    : describe(bringup, outlay);
}

static void add_step(const Bringup *bringup, const StageTask *task, TaskSpan span, CriticalPath *path, cJSON *steps) {
    const double seconds = fmax(0, clock_seconds(span.to - span.from) - span.off_shift_s);
    const Label what = seconds < 1 && span.off_shift_s > 0 ? label_format("waiting for the next shift")
                                                           : describe(bringup, span.outlay);
    const Label unit = task_unit_name(bringup, task);
    cJSON *later = steps->child;
    path->spent_s[span.outlay.on] += seconds;
    path->spent_s[SPENT_OFF_SHIFT] += span.off_shift_s;
    path->stage_s[task->stage] += spent_is_work(span.outlay.on) ? seconds : 0;
    if (span.outlay.on == SPENT_CREW || span.outlay.on == SPENT_EQUIPMENT)
        path->resource_s[span.outlay.resource] += seconds;
    if (text_equal(json_text(later, "what"), what.text) &&
        text_equal(json_text(later, "stage"), task_stage(bringup, task)->name)) {
        json_get(later, "from_s")->valuedouble = clock_seconds(span.from);
        return;
    }
    cJSON *step = memory_checked(cJSON_CreateObject());
    cJSON_AddStringToObject(step, "stage", task_stage(bringup, task)->name);
    cJSON_AddStringToObject(step, "on", unit.text);
    cJSON_AddStringToObject(step, "what", what.text);
    cJSON_AddNumberToObject(step, "from_s", clock_seconds(span.from));
    cJSON_AddNumberToObject(step, "to_s", clock_seconds(span.to));
    cJSON_InsertItemInArray(steps, 0, step);
}

/* False at a wait for a date: nothing before it was critical, so it counts from the date of the task's phase. */
static bool add_span(const Bringup *bringup, const StageTask *task, TaskSpan span, CriticalPath *path, cJSON *steps) {
    if (!spent_awaits_date(span.outlay.on)) {
        add_step(bringup, task, span, path, steps);
        return true;
    }
    const TimeNs begins = bringup->waves[plan_wave_of(bringup->plan, bringup->trays[task->first_tray].rack)].begins;
    span.from = begins < 0 ? 0 : begins < span.to ? begins : span.to;
    if (span.from < span.to)
        add_step(bringup, task, span, path, steps);
    if (span.from > 0)
        add_step(bringup, task, (TaskSpan){.outlay.on = SPENT_BEFORE_PHASE, .to = span.from}, path, steps);
    return false;
}

CriticalPath critical_path_find(const Bringup *bringup, cJSON *steps) {
    CriticalPath path = {.resource_s = NEW(double, bringup->plan->resources.count)};
    uint32_t index = bringup->racks_to_admit ? NO_INDEX : bringup->last_admission;
    bool goes_on = true;
    LIST_EACH (task, bringup->tasks)
        if (index == NO_INDEX && is_under_way(task) && task->since < bringup_now(bringup)) {
            index = task_index(bringup, task);
            goes_on = add_span(bringup, task, task_span(bringup, task, present_outlay(bringup, task)), &path, steps);
        }
    for (; goes_on && index != NO_INDEX; index = bringup->tasks.items[index].cause)
        for (uint32_t at = bringup->tasks.items[index].last_span; goes_on && at; at = bringup->spans.items[at].earlier)
            goes_on = add_span(bringup, &bringup->tasks.items[index], bringup->spans.items[at], &path, steps);
    return path;
}

static Label why_stuck(const Bringup *bringup, const StageTask *task) {
    if (keeps_failing(task) || task->phase == PHASE_OUTAGE)
        return label_format(" (%s)",
                            gate_describe(bringup->setup->cluster, task->rework->verdict.suspects.items[0]).text);
    if (task->phase != PHASE_EARLY)
        return (Label){.text = {0}};
    const TimeNs due = task_earliest(bringup, task, &(Spent){0});
    return label_format(", due after %s", units_format(clock_seconds(due), UNIT_TIME).text);
}

static void add_stuck(const Bringup *bringup, const StageTask *first, uint32_t count, cJSON *list) {
    const Label why = why_stuck(bringup, first);
    cJSON_AddItemToArray(
        list,
        cJSON_CreateString(label_format("%s on %s%s: %s%s", task_stage(bringup, first)->name,
                                        task_unit_name(bringup, first).text,
                                        count > 1 ? label_format(" and %s more", label_count(count - 1).text).text : "",
                                        critical_path_state(bringup, first).text, why.text)
                               .text));
}

/* Those that wait or keep failing come before those that are merely under way. */
void critical_path_list_stuck(const Bringup *bringup, cJSON *list) {
    for (int reason = SPENT_KINDS; reason >= 0; reason--)
        for (size_t stage = 0; stage < bringup->plan->stages.count && cJSON_GetArraySize(list) < MOST_STUCK_LINES;
             stage++) {
            const StageTask *first = NULL;
            uint32_t count = 0;
            for (uint32_t at = bringup->lines[stage].first; at < bringup->lines[stage].end; at++) {
                const StageTask *task = &bringup->tasks.items[at];
                if (is_under_way(task) &&
                    (keeps_failing(task) ? SPENT_KINDS : (int)present_outlay(bringup, task).on) == reason && !count++)
                    first = task;
            }
            if (first)
                add_stuck(bringup, first, count, list);
        }
}
