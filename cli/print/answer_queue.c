/* The answer for a queue: its totals, and its waits by size and by tenant. */
#include "cli/print/answer_parts.h"
#include "cli/terminal/table.h"
#include "models/queue/queue_tally.h"

#include <string.h>

#define NOTABLE_SHARE 0.0005

enum { MOST_TENANT_ROWS = 5 };

static Label gpu_hours(const cJSON *section, const char *key) {
    return label_count(json_number(section, key) / 3600);
}

static void list_count(Label *list, const cJSON *section, const char *key, const char *words) {
    if (json_number(section, key) > 0)
        label_list(list, label_format("%s %s", label_count(ceil(json_number(section, key))).text, words).text);
}

static void print_fates(const cJSON *queue) {
    Label fates = {.text = {0}};
    list_count(&fates, queue, "finished", "finished");
    list_count(&fates, queue, "running", "still running");
    list_count(&fates, queue, "waiting", "still waiting");
    list_count(&fates, queue, "timed_out", "timed out");
    list_count(&fates, queue, "lost", "lost to faults");
    list_count(&fates, queue, "too_large", "too large to run");
    if (fates.text[0])
        terminal_paragraph("  Jobs", INDENT, fates.text);
    if (*json_text(queue, "too_large_jobs"))
        terminal_paragraph("  Too large", INDENT, json_text(queue, "too_large_jobs"));
}

static void print_use(const cJSON *queue) {
    const double idle = json_number(queue, "idle_with_backlog");
    const Label unused = label_format("; %s stood free while jobs waited, %s for fragmentation", percent(idle).text,
                                      percent(json_number(queue, "fragmentation")).text);
    terminal_paragraph("  Use", INDENT,
                       label_format("%s of the GPU time, with %s asked for%s", percent(json_number(queue, "use")).text,
                                    percent(json_number(queue, "load")).text, idle >= NOTABLE_SHARE ? unused.text : "")
                           .text);
}

static void print_losses(const cJSON *queue) {
    Label causes = {.text = {0}};
    if (json_number(queue, "interruptions") > 0)
        label_list(&causes, counted(queue, "interruptions", "interruption").text);
    if (json_number(queue, "preemptions") > 0)
        label_list(&causes, counted(queue, "preemptions", "pre-emption").text);
    if (json_number(queue, "lost_gpu_s") > 0)
        terminal_paragraph("  Work lost", INDENT,
                           label_format("%s GPU-hours, or %s%s%s", gpu_hours(queue, "lost_gpu_s").text,
                                        percent(json_number(queue, "lost_gpu_s") / json_number(queue, "gpu_s")).text,
                                        causes.text[0] ? ", in " : "", causes.text)
                               .text);
}

static void add_time(Table *table, const cJSON *group, const char *key) {
    table_add_cell(table, isnan(json_number(group, key)) ? "-" : figure(group, key, UNIT_TIME).text);
}

static void add_group(Table *table, const char *name, const cJSON *group, bool has_log) {
    static const char *const waits[] = {"wait_s.mean", "wait_s.p50", "wait_s.p90", "wait_s.max"};
    if (!(json_number(group, "jobs") > 0))
        return;
    table_add_row(table);
    table_add_cell(table, label_format("  %s", name).text);
    table_add_cell(table, label_count(json_number(group, "jobs")).text);
    table_add_cell(table, isnan(json_number(group, "share")) ? "-" : percent(json_number(group, "share")).text);
    for (size_t i = 0; i < COUNT_OF(waits); i++)
        add_time(table, group, waits[i]);
    if (has_log)
        add_time(table, group, "logged_wait_s.mean");
}

static void add_logged(Table *table, const cJSON *queue) {
    static const char *const waits[] = {"logged_wait_s.mean", "logged_wait_s.p50", "logged_wait_s.p90",
                                        "logged_wait_s.max"};
    table_add_row(table);
    table_add_cell(table, "    as logged");
    table_add_cell(table, "");
    table_add_cell(table, "");
    for (size_t i = 0; i < COUNT_OF(waits); i++)
        add_time(table, queue, waits[i]);
}

Label answer_name_size(size_t at) {
    const uint32_t least = at ? size_classes[at - 1].most_gpus + 1 : 1, most = size_classes[at].most_gpus;
    if (at + 1 == SIZE_CLASSES)
        return label_format("%u+ GPUs", least);
    return least == most ? label_plural(most, "GPU") : label_format("%u-%u GPUs", least, most);
}

/* Some histories only number their tenants, and a bare number would read as a size. */
static Label name_tenant(const char *name) {
    return label_format("%s%s", name[strspn(name, "0123456789")] ? "" : "tenant ", text_tidy(name).text);
}

/* Those with the most GPU time. One that has had none at all is shown too, if there is room. */
static void add_tenants(Table *table, const cJSON *tenants, bool has_log) {
    Ranking ranking = {0};
    const cJSON *tenant;
    cJSON_ArrayForEach (tenant, tenants)
        ranking_add(&ranking, tenant->string, json_number(tenant, "gpu_s") + json_number(tenant, "jobs"));
    for (size_t at = 0; ranking.count > 1 && at < ranking.count && at < MOST_TENANT_ROWS; at++)
        add_group(table, name_tenant(ranking.items[at].label.text).text,
                  json_get(tenants, ranking.items[at].label.text), has_log);
}

void answer_print_waits(const cJSON *summary) {
    const cJSON *queue = json_get(summary, "queue"), *tenants = json_get(summary, "tenants");
    if (!(json_number(queue, "jobs") > 0))
        return;
    static const char *const headings[] = {"Jobs", "GPU time", "Mean", "Median", "90%", "Longest"};
    const bool has_log = !isnan(json_number(queue, "logged_wait_s.mean"));
    Table table = {0};
    table_add_column(&table, "  Waits", true);
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        table_add_column(&table, headings[i], false);
    if (has_log)
        table_add_column(&table, "Logged mean", false);
    add_group(&table, "All", queue, has_log);
    if (has_log)
        add_logged(&table, queue);
    for (size_t at = 0; at < SIZE_CLASSES; at++) {
        const cJSON *group = json_get(json_get(queue, "sizes"), size_classes[at].key);
        if (json_number(group, "jobs") < json_number(queue, "jobs"))
            add_group(&table, answer_name_size(at).text, group, has_log);
    }
    add_tenants(&table, tenants, has_log);
    putchar('\n');
    table_print(&table);
    if (cJSON_GetArraySize(tenants) > MOST_TENANT_ROWS)
        printf("  These are the %d largest of %s; --json has them all.\n", MOST_TENANT_ROWS,
               label_plural(cJSON_GetArraySize(tenants), "tenant").text);
    if (json_number(queue, "too_large") > 0)
        puts("  The waits leave out the jobs that are too large.");
    if (json_number(queue, "waiting") > 0)
        puts("  Jobs still wait at the end, so the waits are lower bounds.");
}

void answer_print_queue(const cJSON *summary) {
    const cJSON *queue = json_get(summary, "queue");
    printf("\n%sThe queue%s: %s held %s GPU-hours in %s, under %s\n", terminal_style(stdout, STYLE_BOLD),
           terminal_style(stdout, STYLE_PLAIN), counted(queue, "jobs", "job").text, gpu_hours(queue, "gpu_s").text,
           figure(queue, "span_s", UNIT_TIME).text, json_text(queue, "policy"));
    print_fates(queue);
    print_use(queue);
    print_losses(queue);
    if (json_number(queue, "modelled") > 0)
        terminal_paragraph("  Modelled", INDENT,
                           label_format("%s, which trained on %s tokens", counted(queue, "modelled", "job").text,
                                        figure(queue, "tokens", UNIT_NONE).text)
                               .text);
}
