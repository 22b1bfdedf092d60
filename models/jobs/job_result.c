#include "models/jobs/job_result.h"

#include "models/jobs/job_bottleneck.h"
#include "models/jobs/serving/deployment.h"

#include <float.h>

#define LOST(name, cause, text) \
    { "lost_s." name, MEASURE(JobResult, lost_s[cause], UNIT_TIME), .help = (text) }
#define SPLIT(name, cause, text) \
    { "step_s." name, MEASURE(JobResult, step.cause_s[cause], UNIT_TIME), .help = (text) }
#define MEMORY(name, field, text) \
    { "memory_bytes." name, MEASURE(JobResult, field, UNIT_BYTES), .help = (text) }

static const char *const bottlenecks[] = {
    "compute", "tp",     "cp",         "ep",       "fsdp",    "imbalance",  "pp",        "dp",       "bubble",
    "host",    "jitter", "checkpoint", "rework",   "detect",  "restart",    "waiting",   "slow_gpu", "network",
    "thermal", "power",  "shrunk",     "overload", "latency", "collisions", "recabling", NULL};

/* The help of each lost_s and step_s entry is also its label in the terminal and the report. */
const Metric job_metrics[] = {
    {.key = "kind",
     STATEMENT(JobResult, kind),
     .words = job_kind_names,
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
     .help = "When it reached its length or its tokens; null if it did not"},
    {.key = "elapsed_s",
     MEASURE(JobResult, elapsed_s, UNIT_TIME),
     .help = "From its arrival until then, or until the end of the run"},
    {.key = "credited_s",
     MEASURE(JobResult, credited_s, UNIT_TIME),
     .help = "The time that its kept work would take alone, with nothing broken. With lost_s it adds up to elapsed_s"},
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

const Metric training_metrics[] = {
    {.key = "model", STATEMENT(JobResult, model), .help = "The model's name"},
    {.key = "layout", STATEMENT(JobResult, layout), .help = "Precision and parallel sizes"},
    {.key = "replicas", MEASURE(JobResult, replicas, UNIT_NONE), .help = "Data-parallel replicas at the end"},
    {.key = "microbatches",
     MEASURE(JobResult, microbatches, UNIT_NONE),
     .help = "Micro-batches of each replica in a step, at the end"},
    {.key = "step_time_s",
     MEASURE(JobResult, step_time_s, UNIT_TIME),
     .help = "Mean time of the steps that ran; null if none did"},
    {.key = "nominal_step_time_s",
     MEASURE(JobResult, nominal_step_time_s, UNIT_TIME),
     .help = "A step at full size, alone on a healthy pool with no collisions; the sum of step_s"},
    {.key = "steps",
     MEASURE(JobResult, steps, UNIT_NONE),
     .help = "Steps that were not rolled back, with the partial one at the end"},
    {.key = "tokens", MEASURE(JobResult, tokens, UNIT_NONE), .help = "Tokens in those steps"},
    {.key = "tokens_per_s", MEASURE(JobResult, tokens_per_s, UNIT_NONE), .help = "Those tokens over elapsed_s"},
    {.key = "tokens_per_gpu_s",
     MEASURE(JobResult, tokens_per_gpu_s, UNIT_NONE),
     .help = "The same for each of its GPUs"},
    {.key = "mfu",
     MEASURE(JobResult, mfu, UNIT_SHARE),
     .help = "Model FLOPs of those tokens, over its GPUs' dense peak at the job's precision for the whole run"},
    {.key = "failure_gpu_s",
     MEASURE(JobResult, failure_gpu_s, UNIT_TIME),
     .help = "GPU time in rework, detection, restarts and waiting, and that of the GPUs that it was short of"},
    {.key = "target_tokens", MEASURE(JobResult, target_tokens, UNIT_NONE), .help = "Its target; 0 without one"},
    {.key = "stalls",
     MEASURE(JobResult, stalls, UNIT_NONE),
     .help = "Times that a flap, a hang or a dropped replica held it up, whether or not it survived"},
    {.key = "dropped_replicas",
     MEASURE(JobResult, dropped, UNIT_NONE),
     .help = "Replicas that it went on without for a while"},
    {.key = "checkpoint_interval_s",
     MEASURE(JobResult, checkpoint_interval_s, UNIT_TIME),
     .help = "The interval at full size, as given or as first chosen; 0 without checkpoints"},
    {.key = "checkpoint_stall_s",
     MEASURE(JobResult, checkpoint_stall_s, UNIT_TIME),
     .help = "A checkpoint at full size, alone on a healthy pool; 0 without checkpoints"},
    SPLIT("matmul", STEP_MATMUL, "Matrix products"),
    SPLIT("attention", STEP_ATTENTION, "Attention"),
    SPLIT("elementwise", STEP_ELEMENTWISE, "Memory-bound kernels"),
    SPLIT("optimizer", STEP_OPTIMIZER, "Optimiser"),
    SPLIT("tp", STEP_TP, "Tensor-parallel transfers"),
    SPLIT("cp", STEP_CP, "Context-parallel transfers"),
    SPLIT("ep", STEP_EP, "Expert dispatch, combine"),
    SPLIT("fsdp", STEP_FSDP, "FSDP gathers and scatters"),
    SPLIT("pp", STEP_PP, "Pipeline transfers"),
    SPLIT("dp", STEP_DP, "Data-parallel sync"),
    SPLIT("bubble", STEP_BUBBLE, "Pipeline bubble"),
    SPLIT("host", STEP_HOST, "Waiting for the host"),
    SPLIT("imbalance", STEP_IMBALANCE, "Uneven experts, sequences"),
    SPLIT("jitter", STEP_JITTER, "Jitter between ranks"),
    MEMORY("weights", memory.weight_bytes, "Weights on the fullest GPU, at the job's last size"),
    MEMORY("gradients", memory.gradient_bytes, "Its gradients"),
    MEMORY("optimizer", memory.optimizer_bytes, "Its shard of the optimiser's state"),
    MEMORY("activations", memory.activation_bytes, "Its activations at their peak"),
    MEMORY("total", memory.total_bytes, "Their sum"),
    MEMORY("capacity", memory_capacity_bytes, "The GPU's memory"),
    {.key = "evictions", MEASURE(JobResult, evictions, UNIT_NONE), .help = "Parts taken out for being slow"},
    {.key = "false_evictions",
     MEASURE(JobResult, false_evictions, UNIT_NONE),
     .help = "Those that were not below the threshold"},
    {.key = "stragglers.gpus",
     MEASURE(JobResult, laggards.slow_gpus, UNIT_NONE),
     .help = "Its slow GPUs in the stretch that lost most to them. stragglers.parts lists the worst, with the gain "
             "from removing each"},
    {.key = "stragglers.gain",
     MEASURE(JobResult, laggards.gain_all, UNIT_SHARE),
     .help = "The gain in throughput then, had none been slow"},
    {0},
};

static void add_training(const Job *job, double elapsed_s, JobResult *result) {
    const Training *training = &job->spec.training;
    const Ledger *ledger = &job->ledger;
    const Progress progress = ledger->kept;
    const uint32_t replicas = job->pace.gpus / training_replica_gpus(training);
    *result = (JobResult){
        .model = label_format("%s", training->model_name),
        .layout = training_describe(training, replicas),
        .failure_gpu_s = ledger->failure_gpu_s + ledger->short_gpu_s,
        .checkpoint_stall_s = job_checkpoint_stall_s(job, job->nominals.items),
        .checkpoint_interval_s = job_checkpoint_interval_s(job, job->nominals.items),
        .target_tokens = job->spec.tokens,
        .stalls = job->stalls,
        .dropped = job->dropped,
        .replicas = replicas,
        .microbatches = training_shape(training, replicas).microbatches,
        .step_time_s = ledger->ran_s / ledger->steps_ran,
        .nominal_step_time_s = job->nominals.items[0].step_s,
        .steps = progress.steps,
        .tokens = progress.tokens,
        .tokens_per_s = progress.tokens / elapsed_s,
        .tokens_per_gpu_s = progress.tokens / fmax(DBL_MIN, ledger->allocated_gpu_s),
        .mfu = progress.tokens * training_flop_per_token(training) /
               fmax(DBL_MIN, ledger->allocated_gpu_s * training_peak_flop_s(training)),
        .evictions = job->evicted,
        .false_evictions = job->wrongly_evicted,
        .laggards = job->laggards,
        .step = job->nominals.items[0].split,
        .memory = footprint_of(training, replicas),
        .memory_capacity_bytes = training->platform->hbm_bytes,
    };
}

static double cap_slowdown(const Job *job) {
    if (job->deployment)
        return job->deployment->cap_slowdown;
    if (job->spec.kind == JOB_TRAINING)
        return fmax(0, 1 - job->nominals.items[0].uncapped_s / job->nominals.items[0].step_s);
    return job->burn.cap_slowdown;
}

JobResult job_result(const Job *job) {
    const Progress progress = job->ledger.kept;
    const double elapsed_s = fmax(0, fmin(job->finished_s, clock_seconds(job->accrued_until)) - job->spec.arrival_s);
    JobResult result = {0};
    if (job->spec.kind == JOB_TRAINING)
        add_training(job, elapsed_s, &result);
    result.kind = label_format("%s", job_kind_names[job->spec.kind]);
    result.gpus = job->pace.gpus;
    result.full_gpus = job->full_gpus;
    result.goodput = progress.credited_s / elapsed_s;
    result.cap_slowdown = cap_slowdown(job);
    result.interruptions = job->interruptions;
    result.planned_stops = job->planned_stops;
    result.preemptions = job->preemptions;
    result.arrival_s = job->spec.arrival_s;
    result.started_s = job->started_s;
    result.finished_s = job->finished_s;
    result.elapsed_s = elapsed_s;
    result.credited_s = progress.credited_s;
    result.useful_gpu_s = progress.credited_gpu_s;
    for (LostCause cause = 0; cause < LOST_CAUSES; cause++)
        result.lost_s[cause] = ledger_lost_s(&job->ledger, cause);
    result.mean_gpus = job->ledger.allocated_gpu_s > 0 ? job->ledger.allocated_gpu_s / (elapsed_s - job->before_racks_s)
                                                       : result.full_gpus;
    result.shortfall = job->short_gpu_s / fmax(DBL_MIN, job->short_gpu_s + job->ledger.allocated_gpu_s);
    result.yielded = fmax(0, job->short_gpu_s - job->ledger.short_gpu_s) /
                     fmax(DBL_MIN, job->short_gpu_s + job->ledger.allocated_gpu_s);
    bottleneck_name(job, &result);
    return result;
}

void job_result_write(const Job *job, const JobResult *result, cJSON *section) {
    metric_write(job_metrics, result, section);
    if (job->spec.kind != JOB_TRAINING)
        return;
    metric_write(training_metrics, result, section);
    cJSON *parts = cJSON_AddArrayToObject(json_section(section, "stragglers"), "parts");
    for (const Laggard *laggard = job->laggards.items; laggard < job->laggards.items + job->laggards.count; laggard++) {
        cJSON *item = json_append_object(parts);
        cJSON_AddStringToObject(item, "part", pool_part_name(job->spec.pool, laggard->kind, laggard->index).text);
        cJSON_AddNumberToObject(item, "speed", laggard->speed);
        cJSON_AddNumberToObject(item, "gain", laggard->gain_alone);
        cJSON_AddNumberToObject(item, "cumulative_gain", laggard->gain_with_earlier);
    }
}
