#include "teaching/drill/debrief.h"

#include "models/world/assumptions.h"
#include "models/world/ranges.h"
#include "sim/input/assumed.h"
#include "teaching/drill/acceptance_debrief.h"

#include <string.h>

enum { MOST_TIMELINE_ROWS = 200 };

static void add_text(const Scene *scene, cJSON *object, const char *key, const char *text) {
    Error error;
    const char *filled = text ? scene_fill_in(scene, text, &error) : NULL;
    cJSON_AddStringToObject(object, key, filled ? filled : "");
}

void debrief_list_faults(const Scene *scene, const Score *score, cJSON *list) {
    static const Score unscored = {0};
    LIST_EACH (fault, scene->faults) {
        const ScriptEvent event = script_event(scene->world->script, fault->event);
        cJSON *item = json_append_object(list);
        cJSON_AddStringToObject(item, "part", scene_name_parts(scene, fault).text);
        cJSON_AddStringToObject(item, "cause", fault_kind_names[event.kind]);
        cJSON_AddNumberToObject(item, "at_s", event.at_s);
        cJSON_AddBoolToObject(item, "false_lead", fault->false_lead);
        cJSON_AddBoolToObject(item, "injected", scene_is_injected(scene, fault));
        add_text(scene, item, "explanation", fault->explanation);
        const char *diagnosis = "";
        LIST_EACH (handling, (score ? score : &unscored)->handlings)
            diagnosis = handling->fault == fault && handling->diagnosis ? handling->diagnosis->text : diagnosis;
        cJSON_AddStringToObject(item, "diagnosis", diagnosis);
    }
}

static void add_times(ResponseTimes times, cJSON *item) {
    cJSON_AddNumberToObject(item, "detect_s", times.detect_s);
    cJSON_AddNumberToObject(item, "diagnose_s", times.diagnose_s);
    cJSON_AddNumberToObject(item, "recover_s", times.recover_s);
}

/* To each fault in `faults`: how long the trainee took over it, and how a good response handles it. */
static void add_handlings(const Scene *scene, const Score *score, const Yardstick *yardstick, const cJSON *faults) {
    static const char *const excuses[] = {
        [EXCUSE_NONE] = "",
        [EXCUSE_NO_SYMPTOM] = "It raised no alert and slowed no job, so it does not count.",
        [EXCUSE_TOO_LATE] = "It showed too late for you to answer it, so it does not count."};
    LIST_EACH (handling, score->handlings) {
        const Par par = score_par(yardstick, scene, handling->fault);
        cJSON *item = cJSON_GetArrayItem(faults, (int)(handling->fault - scene->faults.items));
        cJSON_AddBoolToObject(item, "counts", !handling->excuse);
        cJSON_AddStringToObject(item, "excuse", excuses[handling->excuse]);
        cJSON_AddNumberToObject(item, "saved", handling->saved);
        cJSON_AddNumberToObject(item, "from_s", handling->from_s);
        add_times(handling->times, item);
        add_times(par.times, json_section(item, "model"));
        if (scene_is_injected(scene, handling->fault))
            responder_list_orders(scene, handling->fault, par.response, cJSON_AddArrayToObject(item, "response"));
    }
}

/* A row only counts if it repeats an earlier one with no order in between: of the same kind, and of the same subject or
 * at the same time. */
static void add_row(cJSON *list, TimeNs time, const char *who, const char *kind, const char *subject,
                    const char *text) {
    const cJSON *same = NULL, *row;
    cJSON_ArrayForEach (row, list)
        if (text_equal(json_text(row, "who"), "you"))
            same = NULL;
        else if (text_equal(json_text(row, "kind"), kind) &&
                 (text_equal(json_text(row, "subject"), subject) || json_number(row, "at_s") == clock_seconds(time)))
            same = row;
    if (same && !text_equal(who, "you")) {
        json_get(same, "times")->valuedouble++;
    } else if (cJSON_GetArraySize(list) < MOST_TIMELINE_ROWS) {
        cJSON *added = json_append_object(list);
        cJSON_AddNumberToObject(added, "at_s", clock_seconds(time));
        cJSON_AddStringToObject(added, "who", who);
        cJSON_AddStringToObject(added, "kind", kind);
        cJSON_AddStringToObject(added, "subject", subject);
        cJSON_AddStringToObject(added, "text", text);
        cJSON_AddNumberToObject(added, "times", 1);
    }
}

/* A fault's detail is its kind, and perhaps a comma and more. An interruption's is its cause, a semicolon and its cost.
 */
static void add_happening(cJSON *list, const Happening *happening) {
    const char *event = happening->event, *subject = happening->subject, *detail = happening->detail;
    const bool of_fault = text_equal(event, "fault") || text_equal(event, "cleared");
    const bool interrupts = text_equal(event, "interrupted");
    const bool of_job = interrupts || (text_equal(event, "resumed") && !text_starts_with(detail, "replica"));
    const int named = (int)strcspn(detail, ","), cause = (int)strcspn(detail, ";");
    const Label kind =
        of_fault || interrupts ? label_format("%s %.*s", event, cause, detail) : label_format("%s", event);
    Label text;
    if (of_job)
        text = label_format("%s is %s %s", subject, event, detail);
    else if (of_fault && *event == 'f')
        text = label_format("%s: %.*s begins%s", subject, named, detail, detail + named);
    else if (of_fault)
        text = label_format("%s: %.*s ends", subject, named, detail);
    else
        text = label_format("%s: %s", subject, detail);
    add_row(list, happening->time, "site", kind.text, subject, text.text);
}

static void add_timeline(const Console *console, cJSON *list) {
    const Scene *scene = console->scene;
    size_t told = 0;
    LIST_EACH (deed, console->conduct.deeds) {
        for (; told < scene->happenings.count && scene->happenings.items[told].time < deed->time; told++)
            add_happening(list, &scene->happenings.items[told]);
        if (deed->acts)
            add_row(list, deed->time, "you", "order", "", deed->text);
    }
    for (; told < scene->happenings.count; told++)
        add_happening(list, &scene->happenings.items[told]);
}

static void add_truth(const Console *console, const Score *score, const Yardstick *yardstick, cJSON *summary) {
    const Scene *scene = console->scene;
    cJSON *section = json_get(summary, "drill");
    cJSON *marks = cJSON_AddArrayToObject(section, "marks");
    cJSON *solution = cJSON_AddArrayToObject(section, "solution");
    const cJSON *line;
    Error error;
    LIST_EACH (mark, score->marks) {
        cJSON *item = json_append_object(marks);
        cJSON_AddStringToObject(item, "item", mark->item);
        cJSON_AddNumberToObject(item, "points", mark->points);
        cJSON_AddNumberToObject(item, "most", mark->most);
        cJSON_AddStringToObject(item, "reason", mark->reason.text);
    }
    cJSON_ArrayForEach (line, scene->spec->solution)
        cJSON_AddItemToArray(solution,
                             cJSON_CreateString(scene->acceptance ? line->valuestring
                                                                  : scene_fill_in(scene, line->valuestring, &error)));
    add_text(scene, section, "topic", scene->spec->topic);
    add_text(scene, section, "lesson", scene->spec->lesson);
    debrief_list_faults(scene, score, cJSON_AddArrayToObject(section, "faults"));
    add_handlings(scene, score, yardstick, json_get(section, "faults"));
    add_timeline(console, cJSON_AddArrayToObject(section, "timeline"));
    assumptions_add(scene->world, summary);
    assumed_add_defaults(json_get(summary, "assumptions"), "drill.actions", scene->spec->actions, oncall_params);
    ranges_attach(scene->world, json_get(summary, "assumptions"));
}

/* What each play had lost by each time, against the healthy one. */
static void add_losses(const Scene *scene, const Yardstick *yardstick, cJSON *list) {
    static const char *const keys[] = {"lost_gpu_s", "model_lost_gpu_s", "nothing_lost_gpu_s"};
    const WorkCurve *const plays[] = {&scene->work, &yardstick->model, &yardstick->nothing};
    for (size_t point = 0; point < CURVE_POINTS; point++) {
        cJSON *row = json_append_object(list);
        cJSON_AddNumberToObject(row, "at_s", clock_seconds(scene_curve_time(scene, point)));
        for (size_t play = 0; play < COUNT_OF(plays); play++)
            cJSON_AddNumberToObject(row, keys[play],
                                    round(yardstick->healthy.gpu_s[point] - plays[play]->gpu_s[point]));
    }
}

static DrillResult result_of(const Conduct *conduct, const Score *score, const Yardstick *yardstick) {
    DrillResult result = {.score = score->total,
                          .detect_s = score->times.detect_s,
                          .diagnose_s = score->times.diagnose_s,
                          .recover_s = score->times.recover_s,
                          .lost_gpu_s = score->lost_gpu_s,
                          .commands = (double)conduct->deeds.count,
                          .hints = conduct->hints,
                          .rewinds = conduct->rewinds,
                          .nothing_lost_gpu_s = yardstick->healthy_gpu_s - yardstick->nothing_gpu_s,
                          .model_lost_gpu_s = yardstick->healthy_gpu_s - yardstick->model_gpu_s,
                          .model_detect_s = yardstick->model_times.detect_s,
                          .model_diagnose_s = yardstick->model_times.diagnose_s,
                          .model_recover_s = yardstick->model_times.recover_s};
    LIST_EACH (mark, score->marks) {
        result.unsafe += text_equal(mark->item, "Unsafe");
        result.needless += text_equal(mark->item, "Needless");
    }
    return result;
}

cJSON *debrief_create(const Drill *drill, const Yardstick *yardstick) {
    const bool over = drill_is_over(drill);
    Console *played_out = over ? NULL : drill_play_out(drill);
    const Console *console = over ? drill->console : played_out;
    Score score = score_create(console->scene, &console->conduct, yardstick);
    DrillResult result = result_of(&console->conduct, &score, yardstick);
    if (!over) { /* or leaving and coming back would test a guess for free */
        result.score = score.without_verdicts;
        result.detect_s = result.diagnose_s = result.unsafe = result.needless = NAN;
        result.lost_gpu_s = console->scene->acceptance ? NAN : result.lost_gpu_s;
    }
    cJSON *summary = summary_begin(console->scene->world), *section = json_section(summary, "drill");
    metric_write(drill_metrics, &result, section);
    cJSON_AddBoolToObject(section, "finished", over);
    cJSON_AddStringToObject(section, "level", drill_level_names[console->scene->spec->level]);
    cJSON_AddNumberToObject(section, "paged_s", console->scene->spec->paged_s);
    if (over) {
        add_truth(console, &score, yardstick, summary);
        if (console->scene->acceptance)
            acceptance_debrief_add(console->scene, yardstick, section);
        else
            add_losses(console->scene, yardstick, cJSON_AddArrayToObject(section, "losses"));
    }
    score_destroy(&score);
    console_destroy(played_out);
    return summary;
}

cJSON *debrief_outline(const World *world) {
    cJSON *summary = summary_begin(world);
    metric_write(drill_metrics, &(DrillResult){0}, json_section(summary, "drill"));
    if (world->drill.deadline_s > 0)
        metric_write(acceptance_metrics, &(AcceptanceTally){0}, json_section(json_get(summary, "drill"), "acceptance"));
    return summary;
}
