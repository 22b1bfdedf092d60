#include "models/jobs/job_result.h"

#include "models/jobs/job_bottleneck.h"
#include "models/jobs/workloads.h"

#include <float.h>

#define LOST(name, cause, text) \
    { .key = "lost_s." name, MEASURE(JobResult, lost_s[cause], UNIT_TIME), .help = (text) }

static const char *const bottlenecks[] = {
    "compute",  "tp",     "cp",         "ep",       "fsdp",     "imbalance",  "pp",        "dp",       "bubble",
    "host",     "jitter", "checkpoint", "rework",   "detect",   "restart",    "waiting",   "slow_gpu", "network",
    "thermal",  "power",  "shrunk",     "overload", "latency",  "collisions", "recabling", "transfer", "peers",
    "generate", "tail",   "tools",      "scoring",  "logprobs", "train",      "refit",     "swap",     NULL};

/* The help of each lost_s entry is also its label in the terminal and the report. */
const Metric job_metrics[] = {
    {.key = "kind",
     STATEMENT(JobResult, kind),
     .words = built_in_workloads.names,
     .help = "What the job does. The keys from model on depend on it"},
    {.key = "gpus", MEASURE(JobResult, gpus, UNIT_NONE), .help = "Its size at the end"},
    {.key = "mean_gpus", MEASURE(JobResult, mean_gpus, UNIT_NONE), .help = "Its mean size"},
    {.key = "full_gpus", MEASURE(JobResult, full_gpus, UNIT_NONE), .help = "Its size in a healthy pool"},
    {.key = "shortfall",
     MEASURE(JobResult, shortfall, UNIT_SHARE),
     .help = "How far it ran below that size on average; while racks are still to come, below its largest so far"},
    {.key = "yielded",
     MEASURE(JobResult, yielded, UNIT_SHARE),
     .help = "The part of that shortfall which other jobs had. Goodput leaves it out, and counts the rest as shrunk"},
    {.key = "too_large_by",
     MEASURE(JobResult, too_large_by, UNIT_NONE),
     .help = "The GPUs that it lacks for good, since racks have retired. It waits for ever unless this is 0"},
    {.key = "goodput", MEASURE(JobResult, goodput, UNIT_SHARE), .help = "credited_s over the elapsed time"},
    {.key = "cap_slowdown",
     MEASURE(JobResult, cap_slowdown, UNIT_SHARE),
     .help =
         "The share of its speed that power.gpu_cap takes. That cap is part of the design, so goodput leaves it out"},
    {.key = "interruptions",
     MEASURE(JobResult, interruptions, UNIT_NONE),
     .help = "Times that a fault stopped it, or stopped its restart"},
    {.key = "planned_stops",
     MEASURE(JobResult, planned_stops, UNIT_NONE),
     .help = "Times that it was stopped for a drain, an eviction or a pre-emption, or to grow or move"},
    {.key = "preemptions", MEASURE(JobResult, preemptions, UNIT_NONE), .help = "Times that it had to give up its GPUs"},
    {.key = "arrival_s", MEASURE(JobResult, arrival_s, UNIT_TIME), .help = "When it joined the queue"},
    {.key = "started_s",
     MEASURE(JobResult, started_s, UNIT_TIME),
     .help = "When it first started; null if it never did"},
    {.key = "finished_s",
     MEASURE(JobResult, finished_s, UNIT_TIME),
     .help = "When it reached its length, its tokens or its time limit; null if it did not"},
    {.key = "elapsed_s",
     MEASURE(JobResult, elapsed_s, UNIT_TIME),
     .help = "From its arrival until then, or until the end of the run"},
    {.key = "credited_s",
     MEASURE(JobResult, credited_s, UNIT_TIME),
     .help = "The time that its kept work would take alone, with nothing broken. With lost_s it adds up to elapsed_s"},
    {.key = "held_gpu_s",
     MEASURE(JobResult, held_gpu_s, UNIT_TIME),
     .help = "The time of the working GPUs that it held, whatever it did with them"},
    {.key = "useful_gpu_s", MEASURE(JobResult, useful_gpu_s, UNIT_TIME), .help = "Its part of cluster.useful_gpu_s"},
    LOST("checkpoint", LOST_CHECKPOINT, "Checkpoint stalls"),
    LOST("rework", LOST_REWORK, "Work rolled back"),
    LOST("detect", LOST_DETECT, "Detecting failures"),
    LOST("restart", LOST_RESTART, "Restarting"),
    LOST("waiting", LOST_WAITING, "Waiting for GPUs"),
    LOST("shrunk", LOST_SHRUNK, "Short of GPUs"),
    LOST("slow_gpu", LOST_SLOW_GPU, "Slow GPUs"),
    LOST("network", LOST_NETWORK, "Slow or busy links"),
    LOST("collisions", LOST_COLLISIONS, "ECMP collisions"),
    LOST("recabling", LOST_RECABLING, "Recabling"),
    LOST("thermal", LOST_THERMAL, "Thermal throttling"),
    LOST("power", LOST_POWER, "Power caps"),
    {.key = "bottleneck",
     STATEMENT(JobResult, bottleneck),
     .words = bottlenecks,
     .help = "The key in lost_s of the largest loss, if losses take 2% of the run; otherwise \"compute\" or the "
             "largest key in step_s. \"shrunk\" or \"power\" if leaving GPUs to other jobs, or cap_slowdown, cost "
             "more. For an inference job, \"overload\" "
             "if it had more requests than it could serve, or else \"latency\" if over 1% missed the target"},
    {.key = "bottleneck_detail", STATEMENT(JobResult, bottleneck_detail), .help = "The same in a sentence"},
    {0},
};

static double held_gpu_s(const Ledger *ledger) {
    double gpu_s = ledger->kept.credited_gpu_s;
    for (LostCause cause = 0; cause < LOST_CAUSES; cause++)
        gpu_s += ledger_lost_gpu_s(ledger, cause);
    return gpu_s;
}

/* Judged on the racks that have not retired, were they all in service and free of other jobs. */
static uint32_t too_large_by(const Job *job) {
    const Placement *placement = &job->placement;
    const Pool *pool = job->spec.pool;
    if (job->state != JOB_WAITING || !placement->roster->retired_trays)
        return 0;
    int32_t *more = NEW(int32_t, pool->domains.count);
    for (size_t domain = 0; domain < pool->domains.count; domain++)
        more[domain] = (int32_t)(pool->domains.items[domain].count - placement_usable_in(placement, domain));
    for (uint32_t tray = 0; tray < pool->parts[PART_TRAY].count; tray++)
        if (roster_has_bar(placement->roster, tray, BAR_RETIRED))
            more[pool->tray_domains.items[tray]] -= (int32_t)pool->platform->gpus_per_tray;
    const uint32_t most = placement_capacity_with(placement, more), least = placement->request.least_gpus;
    free(more);
    return most < least ? least - most : 0;
}

static JobResult job_result(const Job *job) {
    const JobRecord *record = &job->record;
    const Ledger *ledger = &job->ledger;
    const double elapsed_s = fmax(0, fmin(record->finished_s, clock_seconds(job->accrued_until)) - job->spec.arrival_s);
    const double due_gpu_s = fmax(DBL_MIN, record->short_gpu_s + ledger->allocated_gpu_s);
    JobResult result = {
        .kind = label_format("%s", job->spec.type->name),
        .gpus = job->pace.gpus,
        .mean_gpus = ledger->allocated_gpu_s > 0 ? ledger->allocated_gpu_s / (elapsed_s - record->before_racks_s)
                                                 : job->full_gpus,
        .full_gpus = job->full_gpus,
        .shortfall = record->short_gpu_s / due_gpu_s,
        .yielded = fmax(0, record->short_gpu_s - ledger->short_gpu_s) / due_gpu_s,
        .too_large_by = too_large_by(job),
        .goodput = ledger->kept.credited_s / elapsed_s,
        .interruptions = record->interruptions,
        .planned_stops = record->planned_stops,
        .preemptions = record->preemptions,
        .arrival_s = job->spec.arrival_s,
        .started_s = record->started_s,
        .finished_s = record->finished_s,
        .elapsed_s = elapsed_s,
        .held_gpu_s = held_gpu_s(ledger),
        .useful_gpu_s = ledger->kept.credited_gpu_s,
        .credited_s = ledger->kept.credited_s,
    };
    for (LostCause cause = 0; cause < LOST_CAUSES; cause++)
        result.lost_s[cause] = ledger_lost_s(ledger, cause);
    bottleneck_name(job, &result);
    return result;
}

void job_result_write(const Job *job, Tariff tariff, cJSON *section) {
    const JobResult result = job_result(job);
    metric_write(job_metrics, &result, section);
    if (job->spec.type->summarise)
        job->spec.type->summarise(job, &result, tariff, section);
}
