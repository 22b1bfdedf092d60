#include "analysis/plan/delivery.h"

#include "models/jobs/choice.h"
#include "models/jobs/workloads.h"

#include <string.h>

#define LEAST_WEIGHT 1e-30 /* so that GPUs which cost nothing still divide the cost by their time */

typedef struct {
    double tokens_per_s, tokens_per_j, cost_per_million_tokens;
} TokenResult;

const Metric delivery_metrics[] = {
    {.key = "tokens_per_s",
     MEASURE(Delivery, tokens_per_s, UNIT_NONE),
     .help =
         "Of all its jobs over window_s, after every loss. Null if they are of several kinds: see trained and served"},
    {.key = "goodput",
     MEASURE(Delivery, goodput, UNIT_SHARE),
     .help = "Useful work as a share of the installed GPU time, spares included"},
    {.key = "scaling_efficiency",
     MEASURE(Delivery, scaling_efficiency, UNIT_SHARE),
     .help = "That of its jobs, weighted by their GPU time"},
    {.key = "within_target",
     MEASURE(Delivery, within_target, UNIT_SHARE),
     .help = "Requests served within target by the inference job that does worst; null without one"},
    {.key = "peak_load",
     MEASURE(Delivery, peak_load, UNIT_SHARE),
     .help = "Peak demand over capacity, of the busiest inference job"},
    {.key = "jobs_finished",
     MEASURE(Delivery, jobs_finished, UNIT_NONE),
     .help = "Jobs that reached their length or their tokens"},
    {.key = "mean_w",
     MEASURE(Delivery, mean_w, UNIT_POWER),
     .help = "Mean power at the meter, through a year's weather"},
    {.key = "pue", MEASURE(Delivery, pue, UNIT_NONE), .help = "Energy over that of the IT load"},
    {.key = "tokens_per_j",
     MEASURE(Delivery, tokens_per_j, UNIT_NONE),
     .help = "Tokens for each joule of their part of the energy at the meter; null if they are of several kinds"},
    {0},
};

const Metric token_metrics[] = {
    {.key = "tokens_per_s",
     MEASURE(TokenResult, tokens_per_s, UNIT_NONE),
     .help = "Tokens of one model over window_s, after every loss; null if none of its jobs runs in the phase"},
    {.key = "tokens_per_j",
     MEASURE(TokenResult, tokens_per_j, UNIT_NONE),
     .help = "Those over their part of the site's energy, which is divided by the rated power of the GPU time held"},
    {.key = "cost_per_million_tokens",
     MEASURE(TokenResult, cost_per_million_tokens, UNIT_NONE),
     .help = "From their part of the write-off and running cost, which is divided by the price of the GPU time held"},
    {0},
};

const Metric job_delivery_metrics[] = {
    {.key = "gpus",
     MEASURE(JobDelivery, gpus, UNIT_NONE),
     .help = "A job's mean size in the phase; null if it cannot run there, and \"left_out\" says why"},
    {.key = "tokens_per_s",
     MEASURE(JobDelivery, tokens_per_s, UNIT_NONE),
     .help = "Its throughput from its arrival to its end, after every loss"},
    {.key = "copy_steps_per_s",
     MEASURE(JobDelivery, copy_steps_per_s, UNIT_NONE),
     .help = "The same for a trace job, in steps of one copy of its trace; null for other kinds"},
    {.key = "finished_s",
     MEASURE(JobDelivery, finished_s, UNIT_TIME),
     .help = "When it reached its length or its tokens, from the beginning of the window; null if it did not"},
    {.key = "layout",
     STATEMENT(JobDelivery, layout),
     .help = "The keys that were chosen for it in this phase; empty if it has a layout of its own"},
    {.key = "step_time_s", MEASURE(JobDelivery, step_time_s, UNIT_TIME), .help = "Its mean step"},
    {.key = "mfu", MEASURE(JobDelivery, mfu, UNIT_SHARE), .help = "Its model FLOP utilisation"},
    {.key = "goodput", MEASURE(JobDelivery, goodput, UNIT_SHARE), .help = "Its credited share of the time"},
    {.key = "interruptions_per_day",
     MEASURE(JobDelivery, interruptions_per_day, UNIT_NONE),
     .help = "How often a fault stops it"},
    {.key = "scaling_efficiency",
     MEASURE(JobDelivery, scaling_efficiency, UNIT_SHARE),
     .help = "Its throughput for each GPU, over that in the first phase in which it runs"},
    {.key = "within_target",
     MEASURE(JobDelivery, within_target, UNIT_SHARE),
     .help = "Of an inference job, and otherwise null: the requests served within its target"},
    {.key = "peak_load", MEASURE(JobDelivery, peak_load, UNIT_SHARE), .help = "Its peak demand over its capacity"},
    {.key = "ttft_s.p99", MEASURE(JobDelivery, ttft_s, UNIT_TIME), .help = "Its time to the first token"},
    {.key = "itl_s.p99", MEASURE(JobDelivery, itl_s, UNIT_TIME), .help = "Its time between tokens"},
    {0},
};

/* The numbers of one job in one run. They stand together among the samples, so a long queue is searched once a job. */
typedef struct {
    const Samples *samples;
    const double *values; /* NULL if the run has not been made */
    Label prefix;
    size_t first;
} JobSamples;

static JobSamples find_job(const Samples *samples, size_t run, const char *name) {
    const Label first_path = label_format("jobs.%s.gpus", name);
    JobSamples job = {.samples = samples,
                      .values = run < samples->runs.count ? samples->runs.items[run] : NULL,
                      .prefix = label_format("jobs.%s.", name)};
    while (job.first < samples->paths.count && !text_equal(samples->paths.items[job.first], first_path.text))
        job.first++;
    return job;
}

static double value_of(const JobSamples *job, const char *key) {
    const char *const *paths = job->samples->paths.items;
    for (size_t at = job->first;
         job->values && at < job->samples->paths.count && text_starts_with(paths[at], job->prefix.text); at++)
        if (text_equal(paths[at] + strlen(job->prefix.text), key))
            return job->values[at];
    return NAN;
}

static JobDelivery measure_job(const PhaseRun *phase_run, size_t run, const cJSON *section) {
    const JobSamples job = find_job(&phase_run->samples, run, section->string);
    const cJSON *resolved = json_get(json_get(phase_run->scenario, "jobs"), section->string);
    return (JobDelivery){.section = section,
                         .layout = choice_describe(json_get(resolved, "layout")),
                         .left_out = cJSON_GetStringValue(json_get(phase_run->left_out, section->string)),
                         .gpus = value_of(&job, "mean_gpus"),
                         .tokens = value_of(&job, "tokens"),
                         .tokens_per_s = value_of(&job, "tokens_per_s"),
                         .copy_steps_per_s = value_of(&job, "copy_steps_per_s"),
                         .elapsed_s = value_of(&job, "elapsed_s"),
                         .finished_s = value_of(&job, "finished_s"),
                         .step_time_s = value_of(&job, "step_time_s"),
                         .mfu = value_of(&job, "mfu"),
                         .goodput = value_of(&job, "goodput"),
                         .interruptions_per_day = value_of(&job, "interruptions") * 86400 / value_of(&job, "elapsed_s"),
                         .scaling_efficiency = NAN,
                         .within_target = value_of(&job, "within_target"),
                         .peak_load = value_of(&job, "peak_load"),
                         .ttft_s = value_of(&job, "ttft_s.p99"),
                         .itl_s = value_of(&job, "itl_s.p99")};
}

/* A model that the scenario describes itself is named after the first job that has it. */
static Label model_name(const cJSON *jobs, const cJSON *job) {
    const cJSON *model = json_get(job, "model"), *first = jobs->child;
    if (cJSON_IsString(model))
        return label_format("%s", model->valuestring);
    while (first != job && !cJSON_Compare(json_get(first, "model"), model, true))
        first = first->next;
    return label_format("model-of-%s", first->string);
}

static TokenKind *find_kind(Delivery *delivery, const cJSON *jobs, const cJSON *job) {
    const TokenKind wanted = {
        .served = workloads_of_section(job)->sells_tokens, .model = model_name(jobs, job), .tokens_per_s = NAN};
    LIST_EACH (kind, delivery->kinds)
        if (kind->served == wanted.served && text_equal(kind->model.text, wanted.model.text))
            return kind;
    LIST_PUSH(delivery->kinds, wanted);
    return &delivery->kinds.items[delivery->kinds.count - 1];
}

static const Platform *platform_of(const Cluster *cluster, const cJSON *job) {
    LIST_EACH (pool, cluster->pools)
        if (text_equal(pool->name, json_text(job, "pool")))
            return pool->platform;
    return cluster->pools.items[0].platform;
}

/* `section` is that of a job, or of the demand. */
static void add_held(const World *world, const cJSON *section, double gpu_s, HeldTime *held) {
    if (!(gpu_s > 0))
        return;
    const Platform *platform = platform_of(world->cluster, section);
    held->by_price += gpu_s * fmax(LEAST_WEIGHT, costs_per_gpu_s(&world->costs, platform));
    held->by_power += gpu_s * platform->gpu_power_w;
}

static HeldTime held_for_tokens(const Delivery *delivery) {
    HeldTime held = {0};
    LIST_EACH (kind, delivery->kinds) {
        held.by_price += kind->held.by_price;
        held.by_power += kind->held.by_power;
    }
    return held;
}

/* `held` is that of the jobs which make these tokens. */
static TokenResult rate_tokens(const Delivery *delivery, double tokens_per_s, HeldTime held, double cost_per_year) {
    const HeldTime all = held_for_tokens(delivery);
    const double cost_share = held.by_price / (all.by_price + delivery->tokenless.by_price);
    const double energy_share = held.by_power / (all.by_power + delivery->tokenless.by_power);
    return (TokenResult){.tokens_per_s = tokens_per_s,
                         .tokens_per_j = tokens_per_s == 0 ? 0 : tokens_per_s / (delivery->mean_w * energy_share),
                         .cost_per_million_tokens = cost_per_year * cost_share / (tokens_per_s * YEAR_S / 1e6)};
}

static void add_tokens(const World *world, const JobDelivery *job, double window_s, Delivery *delivery) {
    TokenKind *kind = find_kind(delivery, world->scenario.jobs, job->section);
    if (isnan(job->tokens))
        return;
    kind->tokens_per_s = fmax(0, kind->tokens_per_s) + job->tokens / window_s;
    add_held(world, job->section, job->tokens > 0 ? job->gpus * job->elapsed_s : 0, &kind->held);
}

/* NaN if they are of several kinds. */
static double all_tokens_per_s(const Delivery *delivery) {
    double tokens_per_s = 0;
    size_t kinds = 0;
    LIST_EACH (kind, delivery->kinds)
        if (!isnan(kind->tokens_per_s)) {
            tokens_per_s = kind->tokens_per_s;
            kinds++;
        }
    return kinds > 1 ? NAN : tokens_per_s;
}

static Delivery measure_phase(const World *world, const PhaseRun *phase_run, size_t run) {
    const cJSON *jobs = world->scenario.jobs;
    Delivery delivery = {.goodput = samples_value(&phase_run->samples, run, "cluster.goodput"),
                         .mean_w = samples_value(&phase_run->samples, run, "power.mean_w"),
                         .pue = samples_value(&phase_run->samples, run, "power.pue"),
                         .within_target = NAN,
                         .peak_load = NAN};
    for (const cJSON *section = jobs ? jobs->child : NULL; section; section = section->next) {
        const JobDelivery job = measure_job(phase_run, run, section);
        LIST_PUSH(delivery.jobs, job);
        delivery.within_target = fmin(delivery.within_target, job.within_target);
        delivery.peak_load = fmax(delivery.peak_load, job.peak_load);
        delivery.jobs_finished += !isnan(job.finished_s);
        if (json_get(section, "model"))
            add_tokens(world, &job, phase_run->window_s, &delivery);
        else
            add_held(world, section, job.gpus * job.elapsed_s, &delivery.tokenless);
    }
    add_held(world, world->scenario.demand, samples_value(&phase_run->samples, run, "queue.demand_gpu_s"),
             &delivery.tokenless);
    delivery.tokens_per_s = *phase_run->not_simulated.text ? NAN : all_tokens_per_s(&delivery);
    delivery.tokens_per_j = rate_tokens(&delivery, delivery.tokens_per_s, held_for_tokens(&delivery), NAN).tokens_per_j;
    return delivery;
}

/* Of training jobs only, because a service's tokens follow its demand. */
static void add_scaling(const Deliveries *deliveries, Delivery *delivery) {
    double gpu_s = 0, scaled_gpu_s = 0;
    for (size_t index = 0; index < delivery->jobs.count; index++) {
        JobDelivery *job = &delivery->jobs.items[index];
        if (workloads_of_section(job->section)->sells_tokens || !(job->tokens_per_s > 0))
            continue;
        const Delivery *first = deliveries->items;
        while (!(first->jobs.items[index].tokens_per_s > 0))
            first++;
        const JobDelivery *then = &first->jobs.items[index];
        job->scaling_efficiency = job->tokens_per_s / job->gpus / (then->tokens_per_s / then->gpus);
        gpu_s += job->gpus * job->elapsed_s;
        scaled_gpu_s += job->gpus * job->elapsed_s * job->scaling_efficiency;
    }
    delivery->scaling_efficiency = gpu_s > 0 ? scaled_gpu_s / gpu_s : NAN;
}

Deliveries deliveries_measure(const World *world, const PhaseRun *phase_runs, size_t run) {
    Deliveries deliveries = {0};
    for (size_t phase = 0; phase < world->expansion.phases.count; phase++)
        LIST_PUSH(deliveries, measure_phase(world, &phase_runs[phase], run));
    LIST_EACH (delivery, deliveries)
        add_scaling(&deliveries, delivery);
    return deliveries;
}

void deliveries_destroy(Deliveries *deliveries) {
    LIST_EACH (delivery, *deliveries) {
        free(delivery->jobs.items);
        free(delivery->kinds.items);
    }
    free(deliveries->items);
}

double delivery_cost_per_million(const Delivery *delivery, double cost_per_year) {
    return rate_tokens(delivery, delivery->tokens_per_s, held_for_tokens(delivery), cost_per_year)
        .cost_per_million_tokens;
}

static void write_kinds(const Delivery *delivery, double cost_per_year, cJSON *phase) {
    cJSON *trained = json_section(phase, "trained"), *served = json_section(phase, "served");
    LIST_EACH (kind, delivery->kinds) {
        const TokenResult result = rate_tokens(delivery, kind->tokens_per_s, kind->held, cost_per_year);
        metric_write(token_metrics, &result, json_section(kind->served ? served : trained, kind->model.text));
    }
}

void delivery_write(const Delivery *delivery, double cost_per_year, cJSON *phase) {
    metric_write(delivery_metrics, delivery, phase);
    write_kinds(delivery, cost_per_year, phase);
    cJSON *jobs = json_section(phase, "jobs");
    LIST_EACH (job, delivery->jobs) {
        cJSON *section = memory_checked(cJSON_AddObjectToObject(jobs, job->section->string));
        metric_write(job_delivery_metrics, job, section);
        if (job->left_out)
            cJSON_AddStringToObject(section, "left_out", job->left_out);
    }
}
