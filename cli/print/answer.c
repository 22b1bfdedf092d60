#include "cli/print/answer.h"

#include "analysis/words/names.h"
#include "cli/print/answer_parts.h"
#include "cli/print/first_screen.h"
#include "cli/print/uncertainty_answer.h"
#include "cli/terminal/table.h"
#include "models/world/summary.h"

#include <math.h>
#include <string.h>

#define LEAST_SHOWN_SHARE 0.001

enum { MOST_STEP_ROWS = 5, FEW_JOBS = 2 };

static void print_heading(const char *text) {
    printf("%s%s%s", terminal_style(stdout, STYLE_BOLD), text, terminal_style(stdout, STYLE_PLAIN));
}

static Ranking causes_in(const cJSON *job, const char *group) {
    Ranking causes = {0};
    const cJSON *members = json_get(job, group), *member;
    cJSON_ArrayForEach (member, members)
        ranking_add(&causes, summary_metric(label_format("jobs.NAME.%s.%s", group, member->string).text)->help,
                    member->valuedouble);
    return causes;
}

static Label cause_row(const Ranking *causes, size_t row, int width, double total_s) {
    if (row >= causes->count)
        return (Label){.text = {0}};
    const double seconds = causes->items[row].value;
    return label_format("  %-*s%8s%6s", width, causes->items[row].label.text, units_format(seconds, UNIT_TIME).text,
                        seconds < 0.9995 * total_s ? percent(seconds / total_s).text : "100%");
}

static void print_causes(const cJSON *job, double duration_s) {
    enum { RUN_WIDTH = 20, STEP_WIDTH = 26 };
    Ranking run = causes_in(job, "lost_s"), step = causes_in(job, "step_s");
    ranking_add(&run, "Useful work", json_number(job, "credited_s"));
    for (; step.count > MOST_STEP_ROWS; step.count--) {
        step.items[step.count - 2].label = label_format("The rest");
        step.items[step.count - 2].value += step.items[step.count - 1].value;
    }
    const double step_s = json_number(job, "nominal_step_time_s");
    putchar('\n');
    print_heading(label_format("  %-*s%8s%10s%-*s%8s", RUN_WIDTH, "The run", units_format(duration_s, UNIT_TIME).text,
                               "", STEP_WIDTH, "A healthy step", units_format(step_s, UNIT_TIME).text)
                      .text);
    putchar('\n');
    for (size_t row = 0; row < run.count || row < step.count; row++)
        printf("%-*s%s\n", RUN_WIDTH + 18, cause_row(&run, row, RUN_WIDTH, duration_s).text,
               cause_row(&step, row, STEP_WIDTH, step_s).text);
}

/* The wait for the first racks of a bring-up is no cost of failures. */
static void print_failures(const cJSON *job, bool brought_up) {
    static const char *const causes[] = {"lost_s.rework", "lost_s.detect", "lost_s.restart", "lost_s.waiting",
                                         "lost_s.shrunk"};
    const double queued_s = json_number(job, "started_s") - json_number(job, "arrival_s");
    double lost_s = brought_up && queued_s > 0 ? -queued_s : 0;
    for (size_t i = 0; i < COUNT_OF(causes); i++)
        lost_s += json_number(job, causes[i]);
    Label events = {.text = {0}};
    if (json_number(job, "interruptions") > 0)
        label_list(&events, counted(job, "interruptions", "interruption").text);
    if (json_number(job, "dropped_replicas") > 0)
        label_list(&events, counted(job, "dropped_replicas", "dropped replica").text);
    if (!events.text[0])
        return;
    Label besides = {.text = {0}};
    if (json_number(job, "preemptions") > 0 || (queued_s > 0 && !brought_up))
        besides = label_format(" and the queue");
    else if (json_number(job, "planned_stops") > 0)
        besides = label_format(" and %s", counted(job, "planned_stops", "planned stop").text);
    terminal_paragraph("  Failures", INDENT,
                       label_format("%s%s cost %s, or %s GPU-hours", events.text, besides.text,
                                    units_format(lost_s, UNIT_TIME).text,
                                    label_count(json_number(job, "failure_gpu_s") / 3600).text)
                           .text);
}

static void print_cap(const cJSON *job) {
    if (json_number(job, "cap_slowdown") >= LEAST_SHOWN_SHARE &&
        !strstr(json_text(job, "bottleneck_detail"), "gpu_cap"))
        terminal_paragraph("  Capped", INDENT,
                           label_format("power.gpu_cap takes %s of its speed, which goodput leaves out",
                                        percent(json_number(job, "cap_slowdown")).text)
                               .text);
}

static void print_site_range(const cJSON *job) {
    const double least_shown = 0.03, slow_s = json_number(job, "slow_site_step_time_s");
    if (slow_s > (1 + least_shown) * json_number(job, "nominal_step_time_s"))
        terminal_paragraph(
            "  Slow site", INDENT,
            label_format(
                "sites differ in their collectives: on the slowest that is published, a healthy step would take %s",
                units_format(slow_s, UNIT_TIME).text)
                .text);
}

static void print_unmeasured(const cJSON *job) {
    if (*json_text(job, "unmeasured_layers"))
        terminal_paragraph("  Caution", INDENT,
                           label_format("no measurement backs these kinds of layer, so their speed is assumed: %s",
                                        json_text(job, "unmeasured_layers"))
                               .text);
}

static void print_stragglers(const cJSON *job, const cJSON *summary) {
    enum { SHOWN = 2 };
    const double gain = json_number(job, "stragglers.gain");
    const double lost = json_number(job, "lost_s.slow_gpu") / json_number(job, "elapsed_s");
    const bool passing = lost < 0.8 * gain / (1 + gain);
    const cJSON *parts = json_find(job, "stragglers.parts"), *part;
    int shown = 0;
    const char *first_part = passing ? "it, while slow" : "it";
    cJSON_ArrayForEach (part, parts) {
        if (shown == SHOWN)
            break;
        terminal_paragraph(shown ? "" : "  Stragglers", INDENT,
                           label_format("%s at %s speed: %s faster without %s", json_text(part, "part"),
                                        figure(part, "speed", UNIT_SHARE).text,
                                        percent(json_number(part, "cumulative_gain")).text,
                                        shown ? "that too" : first_part)
                               .text);
        shown++;
    }
    if (shown > 1)
        terminal_paragraph("", INDENT,
                           label_format("%s faster without all %s", percent(gain).text,
                                        counted(job, "stragglers.gpus", "slow GPU").text)
                               .text);
    if (shown && json_number(summary, "telemetry.slow_alerts") == 0)
        terminal_paragraph("", INDENT, "No alert was raised; see telemetry.slow_threshold and window");
    if (json_number(job, "evictions") > 0)
        terminal_paragraph("  Evicted", INDENT,
                           label_format("%s, %s by mistake", counted(job, "evictions", "part").text,
                                        label_count(json_number(job, "false_evictions")).text)
                               .text);
}

static void print_synthetic(const cJSON *job) {
    putchar('\n');
    print_heading(job->string);
    printf(": synthetic load on %s\n", counted(job, "gpus", "GPU").text);
    terminal_paragraph("  Delivers", INDENT,
                       label_format("%s of its work. %s", percent(json_number(job, "goodput")).text,
                                    json_text(job, "bottleneck_detail"))
                           .text);
}

static void print_serving(const cJSON *job, const cJSON *summary) {
    putchar('\n');
    print_heading(job->string);
    printf(": serves %s on %s%s\n", json_text(job, "model"), answer_autoscales(job) ? "up to " : "",
           counted(job, "full_gpus", "GPU").text);
    answer_print_serving(job, summary);
}

static void print_trace(const cJSON *job, const cJSON *summary) {
    putchar('\n');
    print_heading(job->string);
    answer_print_trace(job);
    answer_print_outlook(job, summary);
    print_failures(job, json_get(summary, "bringup") != NULL);
    terminal_paragraph("  Bottleneck", INDENT, json_text(job, "bottleneck_detail"));
}

static void print_job(const cJSON *job, const cJSON *summary, bool alone) {
    putchar('\n');
    print_heading(job->string);
    const bool grows =
        json_get(summary, "bringup") && json_number(job, "mean_gpus") < json_number(job, "full_gpus") - 0.5;
    const double full_gpus = json_number(job, "full_gpus");
    Label shrinking = {.text = {0}};
    if (!grows && json_number(job, "gpus") < full_gpus && json_number(summary, "runs") == 1)
        shrinking = label_format(", shrunk to %s at the end", label_count(json_number(job, "gpus")).text);
    else if (json_number(job, "mean_gpus") < full_gpus - 0.5)
        shrinking = label_format(", %s%s on average", grows ? "" : "shrunk to ",
                                 label_count(json_number(job, "mean_gpus")).text);
    printf(": %s on %s%s%s\n", json_text(job, "model"), grows ? "up to " : "", counted(job, "full_gpus", "GPU").text,
           shrinking.text);
    if (json_get(job, "waiting_side"))
        answer_print_roles(job);
    else if (alone)
        terminal_paragraph("  Layout", INDENT,
                           label_format("%s; %s of %s", json_text(job, "layout"),
                                        figure(job, "memory_bytes.total", UNIT_BYTES).text,
                                        figure(job, "memory_bytes.capacity", UNIT_BYTES).text)
                               .text);
    if (alone && *json_text(job, "chosen"))
        terminal_paragraph("  Chosen", INDENT, json_text(job, "chosen"));
    terminal_paragraph(
        "  Delivers", INDENT,
        isnan(json_number(job, "step_time_s"))
            ? "nothing: it never ran"
            : label_format("%s tokens/s, %s a step, MFU %s, goodput %s", figure(job, "tokens_per_s", UNIT_NONE).text,
                           figure(job, "step_time_s", UNIT_TIME).text, percent(json_number(job, "mfu")).text,
                           percent(json_number(job, "goodput")).text)
                  .text);
    answer_print_outlook(job, summary);
    print_failures(job, json_get(summary, "bringup") != NULL);
    if (json_number(summary, "runs") == 1)
        print_stragglers(job, summary);
    terminal_paragraph("  Bottleneck", INDENT, json_text(job, "bottleneck_detail"));
}

static int count_checks(const cJSON *summary, const char *result) {
    int count = 0;
    const cJSON *checks = json_get(summary, "checks"), *check;
    cJSON_ArrayForEach (check, checks)
        count += text_equal(json_text(check, "result"), result);
    return count;
}

/* The busiest link on NVLink, and the busiest off it. */
static void print_links(const cJSON *summary) {
    const cJSON *kinds = json_find(summary, "fabric.traffic"), *kind, *busiest[2] = {0};
    cJSON_ArrayForEach (kind, kinds) {
        const cJSON **best = &busiest[!text_ends_with(kind->string, "nvlink")];
        if (json_number(kind, "peak_utilisation") > (*best ? json_number(*best, "peak_utilisation") : 0))
            *best = kind;
    }
    for (size_t i = 0; i < COUNT_OF(busiest); i++)
        if (busiest[i])
            printf("Busiest %s: %s, %s of the time.\n", i ? "network link" : "NVLink", json_text(busiest[i], "busiest"),
                   percent(json_number(busiest[i], "peak_utilisation")).text);
}

static Label describe_checks(const cJSON *summary) {
    static const char *const results[] = {"passed", "failed", "not run"};
    Label checks = {.text = {0}};
    for (size_t i = 0; i < COUNT_OF(results); i++)
        if (count_checks(summary, results[i]))
            label_list(&checks, label_format("%d %s", count_checks(summary, results[i]), results[i]).text);
    return checks;
}

void answer_conclude(Screen *screen, const cJSON *summary, const char *out) {
    const Label checks = describe_checks(summary);
    screen_part(screen, NEED_ASKED, "the ranges");
    uncertainty_answer_print(summary, json_text(summary, "currency"));
    screen_part(screen, NEED_ALWAYS, "");
    if (json_get(summary, "uncertainty") && (checks.text[0] || out))
        putchar('\n');
    if (checks.text[0])
        printf("Checks: %s.\n", checks.text);
    first_screen_close(screen, out);
}

static void print_in_full(const cJSON *job, const cJSON *summary, bool alone) {
    if (json_get(job, "ttft_s"))
        print_serving(job, summary);
    else if (json_get(job, "trace"))
        print_trace(job, summary);
    else if (json_get(job, "model"))
        print_job(job, summary, alone);
    else
        print_synthetic(job);
    print_cap(job);
    print_site_range(job);
    print_unmeasured(job);
}

static void add_job_row(Table *table, const cJSON *job) {
    const char *bottleneck = json_text(job, "bottleneck");
    const Metric *loss = summary_metric(label_format("jobs.NAME.lost_s.%s", bottleneck).text);
    table_add_row(table);
    table_add_cell(table, job->string);
    table_add_cell(table, label_count(json_number(job, json_get(job, "full_gpus") ? "full_gpus" : "gpus")).text);
    table_add_cell(table, json_number(job, "tokens_per_s") > 0 ? figure(job, "tokens_per_s", UNIT_NONE).text : "-");
    table_add_cell(table, isnan(json_number(job, "goodput")) ? "-" : percent(json_number(job, "goodput")).text);
    table_add_cell(table, loss ? loss->help : names_capitalised(names_words(bottleneck).text).text);
}

/* The largest jobs, a line each. */
static void print_job_table(const cJSON *jobs) {
    static const char *const headings[] = {"GPUs", "Tokens/s", "Goodput"};
    const cJSON *job;
    Ranking largest = {0};
    cJSON_ArrayForEach (job, jobs)
        ranking_add(&largest, job->string, 1 + fmax(json_number(job, "full_gpus"), json_number(job, "gpus")));
    const double count = cJSON_GetArraySize(jobs);
    Table table = {0};
    table_add_column(&table,
                     count > MOST_RANKED ? label_format("Largest of %s", label_plural(count, "job").text).text : "Job",
                     true);
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        table_add_column(&table, headings[i], false);
    table_add_column(&table, "Held back by", true);
    for (size_t at = 0; at < largest.count; at++)
        add_job_row(&table, json_get(jobs, largest.items[at].label.text));
    putchar('\n');
    table_print(&table);
}

/* Of more than a few jobs, a table and the queue's answer stand for all. */
static void print_jobs(Screen *screen, const cJSON *summary, bool alone) {
    const cJSON *jobs = json_get(summary, "jobs"), *job;
    const bool is_crowded = cJSON_GetArraySize(jobs) > FEW_JOBS;
    if (is_crowded) {
        screen_rows(screen, NEED_MIDDLE, "each job in full");
        print_job_table(jobs);
    }
    if (!is_crowded || screen_has_room_for(screen, "each job in full"))
        cJSON_ArrayForEach (job, jobs) {
            screen_part(screen, alone ? NEED_HIGH : NEED_MIDDLE, "each job in full");
            print_in_full(job, summary, alone);
        }
}

static void print_site(Screen *screen, const cJSON *summary) {
    screen_part(screen, NEED_HIGH, "power and cooling");
    answer_print_facility(summary);
    screen_part(screen, NEED_HIGH, "the service levels");
    answer_print_service_levels(summary);
    screen_part(screen, NEED_HIGH, "the faults");
    answer_print_operations(summary);
    screen_rows(screen, NEED_HIGH, "the findings");
    answer_print_findings(summary);
    screen_rows(screen, NEED_HIGH, "the phases");
    answer_print_expansion(summary);
    const bool has_work = json_get(summary, "jobs")->child || json_get(summary, "demand");
    screen_part(screen, has_work ? NEED_MIDDLE : NEED_HIGH, "the bring-up");
    answer_print_bringup(summary);
    if (!json_get(summary, "demand") && !(json_number(summary, "queue.jobs") > 1))
        return;
    screen_part(screen, NEED_HIGH, "the queue");
    answer_print_queue(summary);
    screen_rows(screen, NEED_HIGH, "the waits in full");
    answer_print_waits(summary);
}

void answer_print(const cJSON *summary, const cJSON *scenario, const char *out, bool all) {
    const cJSON *jobs = json_get(summary, "jobs");
    const bool alone = cJSON_GetArraySize(jobs) == 1 && !json_get(summary, "demand");
    Screen *screen = first_screen_open(summary, scenario, all);
    print_site(screen, summary);
    if (!jobs->child && !json_get(summary, "bringup") && !json_get(summary, "demand"))
        printf("\nThe fabric has %s leaves, %s and %s.\n", label_count(json_number(summary, "fabric.leaves")).text,
               counted(summary, "fabric.spines", "spine").text, counted(summary, "fabric.cores", "core").text);
    print_jobs(screen, summary, alone);
    screen_part(screen, NEED_MIDDLE, "where the time goes");
    if (alone && json_get(jobs->child, "step_s"))
        print_causes(jobs->child, json_number(jobs->child, "elapsed_s"));
    screen_part(screen, NEED_ALWAYS, "");
    putchar('\n');
    screen_part(screen, NEED_LOW, "the busiest links");
    print_links(summary);
    answer_conclude(screen, summary, out);
}
