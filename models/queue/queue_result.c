#include "models/queue/queue_result.h"

#include "models/queue/queue_state.h"

#include <gsl/gsl_statistics_double.h>

typedef struct {
    double mean, p50, p90, max;
} WaitSpread;

typedef struct {
    GroupTally tally;
    double share, waited;
    WaitSpread wait_s, logged_wait_s;
} GroupResult;

#define GROUP(name, field, unit, text) \
    { .key = (name), MEASURE(GroupResult, field, unit), .help = (text) }

const Metric queue_group_metrics[] = {
    GROUP("jobs", tally.jobs, UNIT_NONE,
          "Jobs that arrived, of the demand or named. A named job that is there throughout counts only with a tenant"),
    GROUP("finished", tally.finished, UNIT_NONE, "Those that did all their work"),
    GROUP("too_large", tally.too_large, UNIT_NONE,
          "Those that could not run even with nothing broken, for their size or their tenant's quota. They have no "
          "wait, and fail any check that limits the waits of their group"),
    GROUP("gpu_s", tally.gpu_s, UNIT_TIME, "GPU time that they held"),
    GROUP("share", share, UNIT_SHARE, "That as a share of the whole queue's"),
    GROUP("lost_gpu_s", tally.lost_gpu_s, UNIT_TIME,
          "The part of it that faults and pre-emption wasted: work rolled back, detection and restarts"),
    GROUP("waited", waited, UNIT_SHARE, "The share of the jobs that did not start at once"),
    GROUP("wait_s.mean", wait_s.mean, UNIT_TIME,
          "Mean time from arrival to the first start. A job that still waits at the end counts with its wait so far"),
    GROUP("wait_s.p50", wait_s.p50, UNIT_TIME, "The median wait"),
    GROUP("wait_s.p90", wait_s.p90, UNIT_TIME, "The wait that nine jobs in ten keep within"),
    GROUP("wait_s.max", wait_s.max, UNIT_TIME, "The longest wait"),
    GROUP("logged_wait_s.mean", logged_wait_s.mean, UNIT_TIME,
          "The mean wait of the same jobs in their history; null if it has no waits"),
    GROUP("logged_wait_s.p50", logged_wait_s.p50, UNIT_TIME, "Their median wait there"),
    GROUP("logged_wait_s.p90", logged_wait_s.p90, UNIT_TIME, "The wait that nine in ten kept within there"),
    GROUP("logged_wait_s.max", logged_wait_s.max, UNIT_TIME, "Their longest wait there"),
    {0},
};

typedef struct {
    Label policy;
    QueueTally tally;
    double span_s, load, use, unused, fragmentation, modelled, tokens, demand_gpu_s;
} QueueResult;

#define QUEUE(name, field, unit, text) \
    { .key = (name), MEASURE(QueueResult, field, unit), .help = (text) }

const Metric queue_metrics[] = {
    {.key = "policy", STATEMENT(QueueResult, policy), .words = queue_policy_names, .help = "operations.queue"},
    QUEUE("waiting", tally.fates[JOB_FATE_WAITING], UNIT_NONE,
          "Jobs that wait at the end. With any, the waits are lower bounds"),
    QUEUE("running", tally.fates[JOB_FATE_RUNNING], UNIT_NONE, "Jobs that run at the end"),
    QUEUE("timed_out", tally.fates[JOB_FATE_TIMED_OUT], UNIT_NONE, "Jobs that their time limit ended"),
    QUEUE("lost", tally.fates[JOB_FATE_LOST], UNIT_NONE, "Jobs that a fault killed, and that were not run again"),
    QUEUE("unfinished", tally.unfinished, UNIT_NONE, "Jobs of the demand that wait or run at the end"),
    {.key = "too_large_jobs", STATEMENT(QueueResult, tally.too_large), .help = "The first jobs that were too large"},
    QUEUE("failed_in_log", tally.fates[JOB_FATE_FAILED_IN_LOG], UNIT_NONE,
          "Finished jobs that a node's failure ended in their history. With simulated faults there are none"),
    QUEUE("interruptions", tally.interruptions, UNIT_NONE, "Times that a simulated fault stopped a job"),
    QUEUE("preemptions", tally.preemptions, UNIT_NONE, "Times that a job gave up its GPUs for another"),
    QUEUE("most_waiting", tally.most_waiting, UNIT_NONE, "The most jobs that waited at once"),
    QUEUE("unchecked_starts", tally.unchecked_starts, UNIT_NONE,
          "Jobs that were backfilled past a backlog too long to book in full, and so checked against only its first 12 "
          "or more"),
    QUEUE("demand_gpu_s", demand_gpu_s, UNIT_TIME, "The part of gpu_s that the demand's jobs held, and not named jobs"),
    QUEUE("span_s", span_s, UNIT_TIME,
          "The time until the last job ended, or would have had it not been too large; or else the whole run"),
    QUEUE("load", load, UNIT_SHARE,
          "GPU time that the jobs asked for, too large or not, as a share of that installed in their pools during the "
          "span, "
          "less what named jobs that are there throughout held"),
    QUEUE("use", use, UNIT_SHARE, "GPU time that they held, as a share of the same"),
    QUEUE("idle_with_backlog", unused, UNIT_SHARE, "The share of it that was free while some job waited"),
    QUEUE("fragmentation", fragmentation, UNIT_SHARE,
          "The share of it that was free while the first job in line had enough free GPUs, but not together"),
    QUEUE("modelled", modelled, UNIT_NONE, "Jobs of the demand that a rule gave a model"),
    QUEUE("tokens", tokens, UNIT_NONE, "What those trained on"),
    {0},
};

PlainTime queue_result_plain_time(const JobQueue *queue) {
    PlainTime time = queue->tally.time;
    LIST_EACH (entry, queue->running)
        if (*entry) {
            QueueEntry so_far = **entry;
            plain_job_accrue(&so_far, job_queue_now(queue), &time);
        }
    return time;
}

/* The least value that at least this share of them keep within. It reorders the values. */
static double quantile(double *values, size_t count, double share) {
    return gsl_stats_select(values, 1, count, (size_t)ceil(share * (double)count) - 1);
}

static WaitSpread spread_of(double *values, size_t count) {
    if (!count)
        return (WaitSpread){.mean = NAN, .p50 = NAN, .p90 = NAN, .max = NAN};
    WaitSpread spread = {.mean = gsl_stats_mean(values, 1, count), .max = gsl_stats_max(values, 1, count)};
    spread.p50 = quantile(values, count, 0.5);
    spread.p90 = quantile(values, count, 0.9);
    return spread;
}

/* The waits of one group of jobs. */
typedef struct {
    LIST(double) simulated, logged;
} Waits;

static void add_wait(Waits *waits, const JobWait *wait) {
    LIST_PUSH(waits->simulated, wait->wait_s);
    if (!isnan(wait->logged_s))
        LIST_PUSH(waits->logged, wait->logged_s);
}

/* Frees the waits. */
static void write_group(GroupTally tally, Waits waits, const GroupTally *all, cJSON *section) {
    GroupResult result = {.tally = tally, .share = tally.gpu_s / all->gpu_s};
    LIST_EACH (wait_s, waits.simulated)
        result.waited += *wait_s > 0;
    result.waited /= (double)waits.simulated.count;
    result.wait_s = spread_of(waits.simulated.items, waits.simulated.count);
    result.logged_wait_s = spread_of(waits.logged.items, waits.logged.count);
    metric_write(queue_group_metrics, &result, section);
    free(waits.simulated.items);
    free(waits.logged.items);
}

void queue_result_write_groups(const Tenants *tenants, const QueueTally *tally, cJSON *summary) {
    Waits all = {0}, sizes[SIZE_CLASSES] = {0}, *by_tenant = NEW(Waits, tenants->all.count);
    LIST_EACH (wait, tally->waits) {
        add_wait(&all, wait);
        add_wait(&sizes[wait->size_class], wait);
        add_wait(&by_tenant[wait->tenant], wait);
    }
    cJSON *section = json_section(summary, "queue");
    write_group(tally->all, all, &tally->all, section);
    for (size_t at = 0; at < SIZE_CLASSES; at++)
        write_group(tally->sizes[at], sizes[at], &tally->all,
                    json_section(json_section(section, "sizes"), size_classes[at].key));
    for (size_t at = 0; at < tenants->all.count; at++)
        if (tenants->all.items[at].is_listed)
            write_group(tally->tenants[at], by_tenant[at], &tally->all,
                        cJSON_AddObjectToObject(json_section(summary, "tenants"), tenants->all.items[at].name));
    free(by_tenant);
}

/* That of the queue's pools, less what the jobs that are no part of it have held there. */
static double offered_gpu_s(const JobQueue *queue, InstalledTime installed, double span_s) {
    const JobContext *context = queue->setup.context;
    double gpu_s = 0;
    LIST_EACH (pool, context->cluster->pools)
        gpu_s += job_queue_uses_pool(queue, pool) ? installed.gpu_s(installed.site, pool, span_s) : 0;
    return gpu_s - job_queue_standing_gpu_s(queue) * span_s / context->duration_s;
}

double queue_result_room_gpu_s(double left_gpu_s, double held_gpu_s) {
    const double rounding_gpu_s = 1e-3;
    return fmax(left_gpu_s, held_gpu_s) > rounding_gpu_s ? fmax(left_gpu_s, held_gpu_s) : NAN;
}

static void add_record(void *tally, const QueueRecord *record) {
    queue_tally_add(tally, record);
}

void queue_result_write(const JobQueue *queue, InstalledTime installed, cJSON *summary) {
    const JobContext *context = queue->setup.context;
    if (!queue->is_used)
        return;
    QueueResult result = {.policy = label_format("%s", queue_policy_names[queue->setup.spec->policy]),
                          .tally = queue_tally_copy(&queue->tally)};
    const QueueTally *tally = &result.tally;
    job_record_list_rest(queue, (RecordSink){.write = add_record, .sink = &result.tally});
    const bool is_over = queue->has_run_dry && tally->fates[JOB_FATE_WAITING] + tally->fates[JOB_FATE_RUNNING] == 0;
    result.span_s =
        is_over && tally->last_end_s > 0 ? fmin(tally->last_end_s, context->duration_s) : context->duration_s;
    const double span_gpu_s = queue_result_room_gpu_s(offered_gpu_s(queue, installed, result.span_s), tally->all.gpu_s);
    result.load = tally->asked_gpu_s / span_gpu_s;
    result.use = tally->all.gpu_s / span_gpu_s;
    result.demand_gpu_s = queue->setup.demand ? fmax(0, tally->all.gpu_s - job_queue_passing_gpu_s(queue)) : 0;
    result.unused = tally->unused_gpu_s / span_gpu_s;
    result.fragmentation = tally->stranded_gpu_s / span_gpu_s;
    for (size_t job = context->roll->named; job < context->roll->all.count; job++) {
        result.modelled++;
        result.tokens += context->roll->all.items[job]->ledger.kept.tokens;
    }
    metric_write(queue_metrics, &result, json_section(summary, "queue"));
    queue_result_write_groups(queue->setup.tenants, tally, summary);
    if (queue->setup.demand)
        source_summarise(queue->setup.demand->source, json_section(summary, "demand"));
    queue_tally_destroy(&result.tally);
}
