#include "analysis/studies/attribution.h"

#include <math.h>
#include <string.h>

/* In patterns, the one * stands for a name. In those of a job, @ stands for "jobs.NAME". */
typedef enum { LOST, STEP, GPU_TIME, STOPS, FAILURES, FAULTS, ENERGY, CRITICAL, LEDGERS } LedgerKind;

typedef struct {
    const char *parts, *title;
    const char *useful; /* what is left of the whole, if the other parts are losses */
} LedgerForm;

static const LedgerForm ledgers[LEDGERS] = {
    [LOST] = {"@.lost_s.*", "Time lost by ", "@.credited_s"},
    [STEP] = {"@.step_s.*", "A healthy step of "},
    [GPU_TIME] = {"cluster.gpu_s.*", "GPU time", "cluster.gpu_s.useful"},
    [STOPS] = {"causes.*.interruptions", "Interruptions"},
    [FAILURES] = {"causes.*.lost_gpu_s", "GPU time lost to faults"},
    [FAULTS] = {"causes.*.count", "Faults"},
    [ENERGY] = {"power.used_j.*", "Energy"},
    [CRITICAL] = {"bringup.critical_s.*", "The critical path of bring-up"},
};

typedef struct {
    const char *result;
    LedgerKind ledger;
    int sign;  /* -1 if the result falls as a part grows */
    bool pace; /* it also follows the healthy step and the job's size */
} Explanation;

static const Explanation explanations[] = {
    {"@.goodput", LOST, -1},
    {"@.credited_s", LOST, -1},
    {"@.tokens", LOST, -1, true},
    {"@.tokens_per_s", LOST, -1, true},
    {"@.steps", LOST, -1, true},
    {"@.mfu", LOST, -1, true},
    {"@.step_time_s", LOST, 1, true},
    {"@.finished_s", LOST, 1, true},
    {"@.nominal_step_time_s", STEP, 1},
    {"@.interruptions", STOPS, 1},
    {"@.failure_gpu_s", FAILURES, 1},
    {"cluster.goodput", GPU_TIME, -1},
    {"faults.count", FAULTS, 1},
    {"power.mean_w", ENERGY, 1},
    {"power.energy_j", ENERGY, 1},
    {"bringup.ready_s", CRITICAL, 1},
};

/* One job, or the site if its section is "". */
typedef struct {
    cJSON *differences;
    Label section;
} Scope;

static Label expand(const Scope *scope, const char *pattern) {
    return *pattern == '@' ? label_format("%s%s", scope->section.text, pattern + 1) : label_format("%s", pattern);
}

static cJSON *find(const Scope *scope, const char *pattern) {
    return json_get(scope->differences, expand(scope, pattern).text);
}

/* What the * stands for; "" unless the path is one of the ledger's parts. */
static Label part_name(const Scope *scope, LedgerKind kind, const char *path) {
    const char *pattern = ledgers[kind].parts, *tail = strchr(pattern, '*') + 1;
    const Label head = expand(scope, label_format("%.*s", (int)(tail - 1 - pattern), pattern).text);
    if (!text_starts_with(path, head.text) || !text_ends_with(path + strlen(head.text), tail))
        return (Label){{0}};
    return label_format("%.*s", (int)(strlen(path) - strlen(head.text) - strlen(tail)), path + strlen(head.text));
}

bool attribution_is_part(const char *path) {
    for (LedgerKind kind = 0; kind < LEDGERS; kind++)
        if (*ledgers[kind].parts != '@' && *part_name(&(Scope){0}, kind, path).text)
            return true;
    return false;
}

/* Losses are compared as shares of their whole, since the designs may differ in size or length. */
static double whole_of(const Scope *scope, LedgerKind kind, const char *side) {
    if (!ledgers[kind].useful)
        return 1;
    const cJSON *useful = find(scope, ledgers[kind].useful);
    double whole = json_number(useful, side);
    for (const cJSON *item = scope->differences->child; item; item = item->next)
        if (item != useful && *part_name(scope, kind, item->string).text)
            whole += json_number(item, side);
    return whole;
}

static const cJSON *largest_part(const Scope *scope, LedgerKind kind, double direction) {
    const cJSON *useful = ledgers[kind].useful ? find(scope, ledgers[kind].useful) : NULL, *largest = NULL;
    const double whole_a = whole_of(scope, kind, "a"), whole_b = whole_of(scope, kind, "b");
    double furthest = 0;
    for (const cJSON *item = scope->differences->child; item; item = item->next) {
        const double moved = direction * (json_number(item, "b") / whole_b - json_number(item, "a") / whole_a);
        if (moved > furthest && item != useful && *part_name(scope, kind, item->string).text) {
            furthest = moved;
            largest = item;
        }
    }
    return largest;
}

static double log_ratio(const cJSON *item) {
    return log(json_number(item, "b") / json_number(item, "a"));
}

/* A job's pace is its goodput times its healthy pace, so the factor that moved further takes the blame. */
static const cJSON *find_cause(const Scope *scope, const Explanation *explanation, const cJSON *result) {
    const double direction = explanation->sign * copysign(1, json_number(result, "difference"));
    const double losses = log_ratio(find(scope, "@.goodput"));
    if (!explanation->pace || isinf(losses) || fabs(losses) >= fabs(log_ratio(result)) / 2)
        return largest_part(scope, explanation->ledger, direction);
    const cJSON *gpus = find(scope, "@.gpus");
    return json_number(gpus, "difference") != 0 ? gpus : largest_part(scope, STEP, direction);
}

static int by_size(const void *left, const void *right) {
    const cJSON *a = *(const cJSON *const *)left, *b = *(const cJSON *const *)right;
    const double first = fabs(json_number(a, "difference")), second = fabs(json_number(b, "difference"));
    return first != second ? (first < second) - (first > second) : strcmp(a->string, b->string);
}

static void add_ledger(const Scope *scope, LedgerKind kind, cJSON *list) {
    LIST(const cJSON *) parts = {0};
    for (const cJSON *item = scope->differences->child; item; item = item->next)
        if (*part_name(scope, kind, item->string).text && fabs(json_number(item, "difference")) > 0)
            LIST_PUSH(parts, item);
    if (!parts.count)
        return;
    qsort(parts.items, parts.count, sizeof(const cJSON *), by_size);
    cJSON *ledger = json_append_object(list);
    const char *job = *scope->section.text ? scope->section.text + strlen("jobs.") : "";
    cJSON_AddStringToObject(ledger, "title", label_format("%s%s", ledgers[kind].title, job).text);
    cJSON *entries = cJSON_AddArrayToObject(ledger, "parts");
    LIST_EACH (part, parts) {
        cJSON *entry = json_append_object(entries);
        cJSON_AddStringToObject(entry, "label", part_name(scope, kind, (*part)->string).text);
        cJSON_AddStringToObject(entry, "path", (*part)->string);
    }
    free(parts.items);
}

static void explain(const Scope *scope, cJSON *list) {
    const bool of_job = *scope->section.text;
    for (const Explanation *explanation = explanations; explanation < explanations + COUNT_OF(explanations);
         explanation++) {
        cJSON *result = (*explanation->result == '@') == of_job ? find(scope, explanation->result) : NULL;
        const cJSON *cause =
            fabs(json_number(result, "difference")) > 0 ? find_cause(scope, explanation, result) : NULL;
        if (cause)
            cJSON_AddStringToObject(result, "cause", cause->string);
    }
    for (LedgerKind kind = 0; kind < LEDGERS; kind++)
        if ((*ledgers[kind].parts == '@') == of_job)
            add_ledger(scope, kind, list);
}

void attribution_add(cJSON *summary) {
    static const char mark[] = ".credited_s"; /* every job has one */
    cJSON *differences = json_get(summary, "differences"), *list = cJSON_AddArrayToObject(summary, "ledgers");
    for (const cJSON *item = differences->child; item; item = item->next)
        if (text_starts_with(item->string, "jobs.") && text_ends_with(item->string, mark))
            explain(
                &(Scope){differences, label_format("%.*s", (int)(strlen(item->string) - strlen(mark)), item->string)},
                list);
    explain(&(Scope){differences}, list);
}
