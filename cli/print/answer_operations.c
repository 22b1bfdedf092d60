/* The part of the answer about the spread between runs, queues, faults, repairs and maintenance. */
#include "cli/print/answer_parts.h"
#include "models/catalog/causes.h"

#include <math.h>

#define NOTABLE_STRANDED 0.01

enum { SHOWN_CAUSES = 3 };

static const cJSON *spread_of(const cJSON *job, const cJSON *summary, const char *key) {
    return json_get(json_get(summary, "spread"), label_format("jobs.%s.%s", job->string, key).text);
}

static Label finish_at(const cJSON *job, const char *percentile, double seconds) {
    const char *date = json_text(json_get(job, "finished_by"), percentile);
    return *date ? label_format("%s (%s)", date, units_format(seconds, UNIT_TIME).text)
                 : units_format(seconds, UNIT_TIME);
}

static void print_finish(const cJSON *job, const cJSON *summary) {
    const cJSON *spread = spread_of(job, summary, "finished_s");
    const double target = json_number(job, "target_tokens");
    const double runs = json_number(summary, "runs");
    const double median_s = spread ? json_number(spread, "p50") : json_number(job, "finished_s");
    const double late_s = json_number(spread, "p90");
    const double rate = json_number(job, "tokens_per_s");
    Label text = {.text = {0}};
    if (!isnan(median_s) && !spread)
        text = label_format("at %s", finish_at(job, "p50", median_s).text);
    else if (!isnan(late_s))
        text = label_format("by %s in half of the runs, and by %s in nine of ten", finish_at(job, "p50", median_s).text,
                            finish_at(job, "p90", late_s).text);
    else if (json_number(spread, "nulls") < runs)
        text = label_format(
            "in only %.0f of %.0f runs%s; lengthen the duration", runs - json_number(spread, "nulls"), runs,
            isnan(median_s) ? "" : label_format(", and by %s in half", finish_at(job, "p50", median_s).text).text);
    else if (target > 0 && json_number(job, "too_large_by") > 0)
        text = label_format("never: it has %s of its tokens, and too few GPUs are left for it",
                            percent(json_number(job, "tokens") / target).text);
    else if (target > 0 && rate > 0)
        text = label_format("not in the run: it has %s of its tokens, and at this pace needs %s",
                            percent(json_number(job, "tokens") / target).text,
                            units_format(target / rate, UNIT_TIME).text);
    if (text.text[0])
        terminal_paragraph("  Finishes", INDENT, text.text);
}

void answer_print_outlook(const cJSON *job, const cJSON *summary) {
    const cJSON *goodput = spread_of(job, summary, "goodput");
    const double queued_s = json_number(job, "started_s") - json_number(job, "arrival_s");
    if (json_number(goodput, "ci95") > 0)
        terminal_paragraph("  Spread", INDENT,
                           label_format("goodput %s to %s in nine runs of ten; its mean +/- %.2f%%",
                                        percent(json_number(goodput, "p05")).text,
                                        percent(json_number(goodput, "p95")).text, 100 * json_number(goodput, "ci95"))
                               .text);
    Label queue = {.text = {0}};
    if (queued_s > 0)
        label_list(&queue, label_format("first started after %s", units_format(queued_s, UNIT_TIME).text).text);
    if (json_number(job, "preemptions") > 0)
        label_list(&queue, label_format("pre-empted %s", counted(job, "preemptions", "time").text).text);
    if (queue.text[0])
        terminal_paragraph("  Queue", INDENT, queue.text);
    print_finish(job, summary);
}

static void print_costliest(const cJSON *summary) {
    const cJSON *causes = json_get(summary, "causes"), *cause;
    double total_s = 0;
    Ranking ranking = {0};
    Label list = {.text = {0}};
    cJSON_ArrayForEach (cause, causes) {
        if (text_equal(cause->string, cause_names[CAUSE_PLANNED]))
            continue;
        total_s += json_number(cause, "lost_gpu_s");
        ranking_add(&ranking, cause->string, json_number(cause, "lost_gpu_s"));
    }
    for (size_t at = 0; at < ranking.count && at < SHOWN_CAUSES; at++)
        label_list(
            &list,
            label_format("%s %.0f%%", ranking.items[at].label.text, 100 * ranking.items[at].value / total_s).text);
    terminal_paragraph("  Faults", INDENT,
                       label_format("%s, with %.2f%% of trays down%s%s",
                                    label_count(json_number(summary, "faults.count")).text,
                                    100 * json_number(summary, "faults.trays_down_mean"),
                                    list.text[0] ? "; costliest: " : "", list.text)
                           .text);
}

static void print_repairs(const cJSON *repairs, bool one_draw) {
    Label text = label_format("%s", label_count(json_number(repairs, "count")).text);
    if (json_number(repairs, "mean_s") > 0)
        label_list(&text, label_format("%s %s", json_number(repairs, "count") == 1 ? "out for" : "on average out for",
                                       figure(repairs, "mean_s", UNIT_TIME).text)
                              .text);
    if (json_number(repairs, "crew_wait_s") > 0)
        label_list(&text, label_format("waiting %s for a crew", figure(repairs, "crew_wait_s", UNIT_TIME).text).text);
    if (json_number(repairs, "stock_wait_s") > 0)
        label_list(&text, label_format("waiting %s for a part", figure(repairs, "stock_wait_s", UNIT_TIME).text).text);
    if (json_number(repairs, "open") == json_number(repairs, "count"))
        label_list(&text, "still open at the end");
    else if (json_number(repairs, "open") >= 1)
        label_list(&text, label_format("%s open at the end", label_count(json_number(repairs, "open")).text).text);
    terminal_paragraph("  Repairs", INDENT,
                       label_format("%s%s", text.text,
                                    one_draw ? ". Repair times are drawn by chance; --runs 20 shows their spread" : "")
                           .text);
}

void answer_print_operations(const cJSON *summary) {
    const cJSON *repairs = json_get(summary, "repairs"), *campaigns = json_get(summary, "maintenance"), *campaign;
    const bool by_chance = json_find(summary, "causes.gpu") || json_number(summary, "causes.logged.count") > 0;
    if (by_chance)
        print_costliest(summary);
    if (json_number(repairs, "count") >= 0.5)
        print_repairs(repairs, !by_chance && json_number(summary, "runs") == 1 && json_number(repairs, "drawn") > 0);
    cJSON_ArrayForEach (campaign, campaigns)
        terminal_paragraph(
            "  Maintenance", INDENT,
            label_format("%s: %s, after %s in %s%s", campaign->string,
                         text_equal(json_text(campaign, "outcome"), "rolled_back") ? "rolled back"
                                                                                   : json_text(campaign, "outcome"),
                         counted(campaign, "parts", "part").text, counted(campaign, "waves", "wave").text,
                         json_number(campaign, "broken_trays") > 0
                             ? label_format("; it broke %s", counted(campaign, "broken_trays", "tray").text).text
                             : "")
                .text);
    if (json_number(summary, "cluster.stranded_gpus") >= NOTABLE_STRANDED * json_number(summary, "cluster.gpus"))
        terminal_paragraph("  Stranded", INDENT,
                           label_format("%s on average, in domains with too few free for a segment",
                                        counted(summary, "cluster.stranded_gpus", "healthy GPU").text)
                               .text);
}
