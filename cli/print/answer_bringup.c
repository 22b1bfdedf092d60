/* The part of the answer about phases and bring-up: its ramp, its crews, and what gets past the tests.
 */
#include "analysis/words/briefing.h"
#include "cli/print/answer_parts.h"

#include <string.h>

enum { SHOWN = 4, SHOWN_STUCK = 3 };

static void say(const char *label, Label text) {
    terminal_paragraph(label, INDENT, text.text);
}

static Label moment(const cJSON *summary, double seconds) {
    return brief_moment(json_text(summary, "bringup.start"), seconds);
}

static void print_ramp(const cJSON *summary, const cJSON *bringup) {
    const cJSON *stuck = json_get(bringup, "stuck")->child;
    const double ready_s = json_number(bringup, "ready_s");
    for (int shown = 0; stuck && shown < SHOWN_STUCK; stuck = stuck->next)
        terminal_paragraph(shown++ ? "" : "  Stuck", INDENT, stuck->valuestring);
    Label ramp = {.text = {0}};
    if (json_number(bringup, "first_s") != ready_s && !isnan(json_number(bringup, "first_s")))
        label_list(&ramp, label_format("first rack %s", moment(summary, json_number(bringup, "first_s")).text).text);
    if (ramp.text[0] && !isnan(json_number(bringup, "ramp_s.to_50")))
        label_list(&ramp, label_format("half %s", moment(summary, json_number(bringup, "ramp_s.to_50")).text).text);
    if (ramp.text[0])
        say("  Ramp", label_format("%s%s", ramp.text, json_number(summary, "runs") > 1 ? ", on average" : ""));
    if (json_number(bringup, "trays_out") > 0)
        say("  Short",
            label_format("of %s, still waiting to be swapped at the end", counted(bringup, "trays_out", "tray").text));
}

/* "4 install, 2 plumbing": of those that worked, the limited ones by their count, or the others by their peak. */
static Label list_resources(const cJSON *group, bool limited) {
    Label list = {.text = {0}};
    for (const cJSON *resource = group->child; resource; resource = resource->next)
        if (!isnan(json_number(resource, "count")) == limited && json_number(resource, "most_busy") > 0)
            label_list(&list,
                       label_format("%s %s", label_count(json_number(resource, limited ? "count" : "most_busy")).text,
                                    names_words(resource->string).text)
                           .text);
    return list;
}

static void print_resources(const cJSON *bringup) {
    const char *name = json_text(bringup, "busiest");
    const cJSON *busiest = json_find(bringup, name);
    const Label crews = list_resources(json_get(bringup, "crews"), true);
    const Label equipment = list_resources(json_get(bringup, "equipment"), true);
    const Label unlimited = list_resources(json_get(bringup, "crews"), false);
    if (crews.text[0])
        say("  Crews", crews);
    if (equipment.text[0])
        say("  Equipment", equipment);
    if (busiest)
        say("  Busiest",
            label_format("%s: %.0f, at work for %s of the paid hours", names_words(strchr(name, '.') + 1).text,
                         json_number(busiest, "count"),
                         percent(json_number(busiest, "busy_s") / fmax(1, json_number(busiest, "paid_s"))).text));
    if (unlimited.text[0])
        say("  Unlimited", label_format("crews; at most %s at once", unlimited.text));
}

static void print_gates(const cJSON *bringup) {
    Ranking ranking = {0};
    Label list = {.text = {0}};
    for (const cJSON *stage = json_get(bringup, "stages")->child; stage; stage = stage->next)
        ranking_add(&ranking, names_words(stage->string).text, 1 - json_number(stage, "yield"));
    for (size_t at = 0; at < ranking.count && at < SHOWN; at++)
        label_list(&list,
                   label_format("%s %.0f%%", ranking.items[at].label.text, 100 * (1 - ranking.items[at].value)).text);
    if (ranking.count)
        say("  Worst yield", label_format("%s; %s", list.text, counted(bringup, "false_alarms", "false alarm").text));
}

static void print_defects(const cJSON *summary, const cJSON *bringup) {
    Ranking ranking = {0};
    Label list = {.text = {0}};
    if (json_number(bringup, "arrived_defects") == 0)
        return;
    for (const cJSON *kind = json_get(bringup, "defects")->child; kind; kind = kind->next)
        ranking_add(&ranking, names_words(kind->string).text, json_number(kind, "escaped"));
    for (size_t at = 0; at < ranking.count && at < SHOWN; at++)
        label_list(&list, label_format("%s %s", ranking.items[at].label.text,
                                       units_format(ranking.items[at].value, UNIT_NONE).text)
                              .text);
    say("  Defects",
        label_format("%s: %s found, %s escaped%s", figure(bringup, "arrived_defects", UNIT_NONE).text,
                     figure(bringup, "found_defects", UNIT_NONE).text,
                     figure(bringup, "escaped_defects", UNIT_NONE).text,
                     json_number(bringup, "waiting_defects") > 0
                         ? label_format(", %s still waiting", figure(bringup, "waiting_defects", UNIT_NONE).text).text
                         : ""));
    if (ranking.count)
        say("  Escapes",
            label_format("%s%s; %s", list.text, ranking.count > SHOWN ? ", ..." : "",
                         json_get(summary, "jobs")->child
                             ? label_format("they cost jobs %s GPU-hours",
                                            label_count(json_number(bringup, "escapes_lost_gpu_s") / 3600).text)
                                   .text
                             : "add a job to see what they cost"));
}

static Label hours(const cJSON *section, const char *key) {
    return label_count(json_number(section, key) / 3600);
}

static void print_costs(const cJSON *summary, const cJSON *bringup) {
    static const char *const parts[][2] = {{"idle", "idle GPUs"},      {"crews", "crews"},
                                           {"equipment", "equipment"}, {"spares", "spare trays"},
                                           {"energy", "energy"},       {"escapes", "escaped defects"}};
    Label list = {.text = {0}};
    for (size_t at = 0; at < COUNT_OF(parts); at++) {
        const double cost = json_number(json_get(bringup, "cost"), parts[at][0]);
        if (cost > 0)
            label_list(&list, label_format("%s %s", parts[at][1], money(summary, cost).text).text);
    }
    say("  Uses", label_format("%s crew-hours of %s paid, %s and %s idle GPU-hours", hours(bringup, "crew_s").text,
                               hours(bringup, "paid_crew_s").text, figure(bringup, "energy_j", UNIT_ENERGY).text,
                               hours(bringup, "idle_gpu_s").text));
    if (list.text[0])
        say("  Costs", label_format("%s: %s", money(summary, json_number(bringup, "cost.total")).text, list.text));
}

static void print_first_month(const cJSON *summary, const cJSON *bringup) {
    const cJSON *month = json_get(bringup, "first_month");
    const cJSON *spread = json_get(json_get(summary, "spread"), "bringup.first_month.stragglers_gpu_s");
    const double held_gpu_s = json_number(month, "held_gpu_s");
    if (held_gpu_s > 0)
        say("  First month",
            label_format(
                "stragglers (slow GPUs, links and heat) take %s GPU-hours (%s of the jobs', worth %s)%s; stops take %s",
                hours(month, "stragglers_gpu_s").text,
                percent(json_number(month, "stragglers_gpu_s") / held_gpu_s).text,
                money(summary, json_number(month, "stragglers_cost")).text,
                spread ? label_format(", and up to %s in nine runs of ten", hours(spread, "p90").text).text : "",
                hours(month, "stops_gpu_s").text));
    else if (isnan(held_gpu_s) && json_get(summary, "jobs")->child && json_number(bringup, "escaped_defects") > 0 &&
             !isnan(json_number(bringup, "ready_s")))
        say("  First month", label_format("not in the run; let it last 30 d past the last admission"));
}

/* A demand fills the site at some moment of any phase, so its wait says more than its size. */
static Label describe_work(const cJSON *summary, const cJSON *phase) {
    if (!json_get(summary, "demand"))
        return label_count(json_number(phase, "job_gpus"));
    return isnan(json_number(phase, "queue.wait_s.p90")) ? label_format("-")
                                                         : figure(phase, "queue.wait_s.p90", UNIT_TIME);
}

void answer_print_expansion(const cJSON *summary) {
    const cJSON *phases = json_get(summary, "expansion");
    if (phases)
        printf("\n%s%-14s%7s%9s  %-22s%13s%12s%s\n", terminal_style(stdout, STYLE_BOLD), "Phase", "Racks", "GPUs",
               "Ready", json_get(summary, "demand") ? "P90 wait" : "Jobs grew to", "Mean power",
               terminal_style(stdout, STYLE_PLAIN));
    for (const cJSON *phase = phases ? phases->child : NULL; phase; phase = phase->next)
        printf("%-14s%7s%9s  %-22s%13s%12s\n", text_tidy(phase->string).text,
               label_count(json_number(phase, "racks")).text, label_count(json_number(phase, "gpus")).text,
               isnan(json_number(phase, "ready_s")) ? "not in the run"
                                                    : moment(summary, json_number(phase, "ready_s")).text,
               describe_work(summary, phase).text,
               isnan(json_number(phase, "mean_w")) ? "-" : figure(phase, "mean_w", UNIT_POWER).text);
}

static void print_retests(const cJSON *retests) {
    const double unresolved = json_number(retests, "unresolved");
    say("  Retests",
        label_format("%s after maintenance, held from jobs for %s GPU-hours; %s%s",
                     counted(retests, "parts", "part").text,
                     label_count(round(json_number(retests, "held_gpu_s") / 3600)).text,
                     counted(retests, "failures", "failed test").text,
                     unresolved > 0 ? label_format(", %s given up", label_count(unresolved).text).text : ""));
}

void answer_print_bringup(const cJSON *summary) {
    const cJSON *bringup = json_get(summary, "bringup");
    if (json_number(bringup, "retests.parts") > 0)
        print_retests(json_get(bringup, "retests"));
    if (json_number(bringup, "racks") == 0)
        print_defects(summary, bringup); /* those that maintenance left */
    if (!(json_number(bringup, "racks") > 0))
        return;
    printf("\n%sBring-up%s of %s\n", terminal_style(stdout, STYLE_BOLD), terminal_style(stdout, STYLE_PLAIN),
           counted(bringup, "racks", "rack").text);
    print_ramp(summary, bringup);
    print_resources(bringup);
    print_gates(bringup);
    print_defects(summary, bringup);
    print_costs(summary, bringup);
    print_first_month(summary, bringup);
}
