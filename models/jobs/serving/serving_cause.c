#include "models/jobs/serving/serving_cause.h"

#include "models/jobs/serving/deployment.h"
#include "models/workload/serving/balance.h"

#include <string.h>

#define MOST_OF_IT 0.5
#define MUCH_OF_IT 0.2
#define NEARLY_FULL 0.85
#define NOTABLE_STALL 0.1 /* of the time between tokens */
#define USERS_STEP 1.05
#define NOTABLY_YIELDED 0.02 /* of its size, to other jobs */
#define LONE_REQUESTS 1000.0

typedef struct {
    const Job *job;
    const Serving *serving;
    const cJSON *section;
    Rehearsal *rehearsal;
    LiveReplicas nominal;
    double late; /* the share that was, in the run */
} Inquiry;

static Label time_of(double seconds) {
    return units_format(seconds, UNIT_TIME);
}

static double share_beyond(const Tally *tally, Latency latency, double limit_s) {
    double all = 0, beyond = 0;
    for (const LatencyBin *bin = tally->bins[latency]; bin < tally->bins[latency] + LATENCY_BINS; bin++) {
        all += bin->weight;
        beyond += bin->sum_s > limit_s * bin->weight ? bin->weight : 0;
    }
    return all > 0 ? beyond / all : 0;
}

/* The times between tokens are weighted by tokens, so only those to the first token give a share of the requests. */
bool serving_cause_is_first_token(const Job *job, const cJSON *section) {
    const Tally *tally = &deployment_of(job)->tally;
    const LatencyTarget target = serving_of(job)->target;
    const double refused = tally->sums[SUM_TIMED_OUT] / fmax(1, tally->sums[SUM_ARRIVED]),
                 first = refused + (1 - refused) * share_beyond(tally, LATENCY_FIRST, target.ttft_s),
                 between = share_beyond(tally, LATENCY_BETWEEN, target.itl_s);
    return between == 0 || (first > between && first > MOST_OF_IT * (1 - json_number(section, "within_target")));
}

Label serving_cause_describe_losses(const Job *job, const cJSON *section) {
    const Deployment *deployment = deployment_of(job);
    const char *bottleneck = json_text(section, "bottleneck");
    const bool only_capped = text_equal(bottleneck, "power") && json_number(section, "lost_s.power") == 0;
    if (!text_equal(bottleneck, "compute") && !only_capped)
        return label_format("%s", json_text(section, "bottleneck_detail"));
    if (job->record.dropped + job->record.stalls)
        return label_format("It had %s out or stalled for a while.",
                            label_plural(fmax(job->record.dropped, job->record.stalls), "replica").text);
    if (deployment->worst_slow_share > 0)
        return label_format("A slow GPU, %s, took up to %s of its replica's speed.",
                            pool_part_name(job->spec.pool, PART_GPU, deployment->slowest.index).text,
                            units_format(deployment->worst_slow_share, UNIT_SHARE).text);
    if (json_number(section, "yielded") > 0)
        return label_format("Other jobs had some of its GPUs for a while.");
    const cJSON *worst = json_get(section, "lost_s")->child;
    for (const cJSON *loss = worst; loss; loss = loss->next)
        worst = loss->valuedouble > worst->valuedouble ? loss : worst;
    if (worst && worst->valuedouble > 0)
        return label_format("Replicas were slow or not up for a while: see lost_s.%s.", worst->string);
    return (Label){.text = {0}};
}

/* Whether most of the lateness goes with this change. */
static bool does_much_better(const Inquiry *inquiry, const Serving *serving, const Speed *speeds) {
    const Standard standard = {.allowed_late = MOST_OF_IT * inquiry->late};
    return rehearsal_play(inquiry->rehearsal, serving, speeds, standard).late <= standard.allowed_late;
}

static Label blame_length(const Inquiry *inquiry) {
    const double too_long =
        json_number(inquiry->section, "requests.too_long") / json_number(inquiry->section, "requests.arrived");
    return too_long > MOST_OF_IT * inquiry->late
               ? label_format("%s of the requests were too long for a replica's cache.",
                              units_format(too_long, UNIT_SHARE).text)
               : (Label){.text = {0}};
}

static Label blame_losses(const Inquiry *inquiry) {
    const Label losses = serving_cause_describe_losses(inquiry->job, inquiry->section);
    return losses.text[0] && does_much_better(inquiry, inquiry->serving, inquiry->nominal.speeds)
               ? losses
               : (Label){.text = {0}};
}

static Label blame_caps(const Inquiry *inquiry) {
    double slowest = 1, fastest = 0;
    LIST_EACH (gpu, inquiry->job->placement.ranks) {
        const double clock = inquiry->job->spec.pool->clocks.gpus[gpu->index].configured;
        slowest = fmin(slowest, clock);
        fastest = fmax(fastest, clock);
    }
    LiveReplicas alike = inquiry->nominal;
    for (Duty duty = 0; duty < DUTIES; duty++)
        alike.speeds[duty].clock = fastest;
    if (slowest >= fastest || !does_much_better(inquiry, inquiry->serving, alike.speeds))
        return (Label){.text = {0}};
    return label_format("A lower gpu_cap holds some of its replicas to %s of the others' clock.",
                        units_format(slowest / fastest, UNIT_SHARE).text);
}

/* A rehearsal has its most replicas throughout. */
static Label blame_autoscaler(const Inquiry *inquiry) {
    const JobRecord *record = &inquiry->job->record;
    if (!inquiry->serving->autoscale.section || json_number(inquiry->section, "yielded") > NOTABLY_YIELDED ||
        record->dropped + record->stalls > 0 || deployment_of(inquiry->job)->worst_slow_share > 0 ||
        !does_much_better(inquiry, inquiry->serving, inquiry->nominal.speeds))
        return (Label){.text = {0}};
    return label_format("Autoscaling added replicas too late, or too few.");
}

static Label blame_spike(const Inquiry *inquiry) {
    const Surge *highest = NULL;
    LIST_EACH (surge, inquiry->serving->demand.surges)
        if (surge->at_s < clock_seconds(job_now(inquiry->job)) && surge->factor > (highest ? highest->factor : 1))
            highest = surge;
    Serving calm = *inquiry->serving;
    calm.demand.surges.count = 0;
    if (!highest || !does_much_better(inquiry, &calm, inquiry->nominal.speeds))
        return (Label){.text = {0}};
    return label_format("The spike at %s, to %g times the rate, outran the replicas.", time_of(highest->at_s).text,
                        highest->factor);
}

static Label blame_slow_pass(const Inquiry *inquiry) {
    const double itl_s = balance_find(inquiry->serving, inquiry->nominal.speeds, 1).itl_s;
    return itl_s > inquiry->serving->target.itl_s
               ? label_format("Even one user alone waits %s between tokens.", time_of(itl_s).text)
               : (Label){.text = {0}};
}

static Label blame_hand_over(const Inquiry *inquiry) {
    Speed free_sending[DUTIES];
    memcpy(free_sending, inquiry->nominal.speeds, sizeof free_sending);
    free_sending[DUTY_PREFILL].send_byte_s = 0;
    if (!serving_is_split(inquiry->serving) || !does_much_better(inquiry, inquiry->serving, free_sending))
        return (Label){.text = {0}};
    return label_format("The hand-over is slow: sending the cache of a mean prompt to decode takes up to %s.",
                        time_of(deployment_of(inquiry->job)->longest_send_s).text);
}

/* Plays the requests one after another, so that none waits for any other. */
static Label blame_long_prompts(const Inquiry *inquiry) {
    Serving lone = *inquiry->serving;
    lone.shapes[DUTY_DECODE].replicas = 1;
    lone.shapes[DUTY_PREFILL].replicas = serving_is_split(&lone);
    lone.demand.concurrency = 1;
    lone.demand.rounds = 0;
    const double seconds = LONE_REQUESTS / balance_find(&lone, inquiry->nominal.speeds, 1).requests_per_s;
    Tally *tally = NEW(Tally, 1);
    Fleet *fleet = fleet_create((FleetSetup){
        .serving = &lone, .tally = tally, .stream = random_stream(inquiry->job->context->seed, "lone user", "")});
    fleet_limit_stretches(fleet, seconds);
    for (uint32_t replica = 0; replica < serving_replicas(&lone); replica++)
        fleet_set_speed(fleet, replica, &inquiry->nominal.speeds[serving_duty_of(&lone, replica)]);
    fleet_open(fleet);
    fleet_advance(fleet, clock_after(0, fmin(seconds, LONGEST_TIME_S)));
    const double late = share_beyond(tally, LATENCY_FIRST, lone.target.ttft_s),
                 longest_s = tally_percentile_s(tally, LATENCY_FIRST, 0.99);
    fleet_destroy(fleet);
    free(tally);
    const bool bars_target = late > USUALLY_ALLOWED_LATE && late > MUCH_OF_IT * inquiry->late;
    if (late <= MOST_OF_IT * inquiry->late && !bars_target)
        return (Label){.text = {0}};
    return label_format("Long prompts: even with no queue %s are late, and the first token takes %s at P99.",
                        units_format(late, UNIT_SHARE).text, time_of(longest_s).text);
}

/* The mean time between tokens at the peak, in closed form. */
static double peak_itl_s(const Inquiry *inquiry, const Serving *serving) {
    const Demand *demand = &serving->demand;
    const Speed *speeds = inquiry->nominal.speeds;
    if (demand->concurrency)
        return balance_find(serving, speeds, demand->concurrency).itl_s;
    const double per_s = demand_peak_per_s(demand, deployment_of(inquiry->job)->opened, job_now(inquiry->job));
    Balance balance = balance_find(serving, speeds, 1);
    for (double users = 1; balance.requests_per_s < per_s && users < 2 * balance_slots(serving);)
        balance = balance_find(serving, speeds, users = ceil(users * USERS_STEP));
    return balance.itl_s;
}

static Label blame_stall(const Inquiry *inquiry) {
    if (serving_is_split(inquiry->serving))
        return (Label){.text = {0}};
    const Serving *serving = inquiry->serving;
    Serving unburdened = *serving; /* the same requests, with no prompts to share their passes with */
    unburdened.prefix_cache = true;
    unburdened.demand.mean.reused = fmax(0, serving->demand.mean.input - 1);
    const double alone_s = peak_itl_s(inquiry, &unburdened), slow_s = json_number(inquiry->section, "itl_s.p99");
    /* What prompts add to the mean, and what one more prompt adds to each token of an unlucky answer. */
    const double stretch_s = peak_itl_s(inquiry, serving) - alone_s +
                             balance_find(serving, inquiry->nominal.speeds, 1).ttft_s / serving->demand.mean.output;
    if (stretch_s < MUCH_OF_IT * (slow_s - alone_s))
        return (Label){.text = {0}};
    if (alone_s > fmax(inquiry->serving->target.itl_s, MOST_OF_IT * slow_s) || alone_s > (1 - NOTABLE_STALL) * slow_s)
        return (Label){.text = {0}};
    return label_format("Prefill stalls decoding: tokens would come every %s, and passes that take prompts in stretch "
                        "that to %s at P99.",
                        time_of(alone_s).text, time_of(slow_s).text);
}

static Label blame_batches(const Inquiry *inquiry) {
    return label_format("The batches are too large: a replica ran up to %s at once.",
                        label_plural(json_number(inquiry->section, "batch_most"), "request").text);
}

/* Prompts that wait for their turn in prefill hold no place in a batch, so a long queue alone is no sign. */
static bool batches_were_full(const Inquiry *inquiry) {
    const double slots = json_number(inquiry->section, "cache.requests_that_fit"),
                 peak = json_number(inquiry->section, "peak_load") / json_number(inquiry->section, "load");
    return json_number(inquiry->section, "cache.use") * fmax(1, peak) > NEARLY_FULL ||
           json_number(inquiry->section, "batch_most") >= slots;
}

static Label blame_batch_limit(const Inquiry *inquiry) {
    const Serving *serving = inquiry->serving;
    const double most = (double)serving->max_batch * serving->shapes[DUTY_DECODE].attention_dp;
    return json_number(inquiry->section, "batch_most") >= most
               ? label_format("Requests queued for a place in a batch, which max_batch holds to %u.",
                              serving->max_batch)
               : (Label){.text = {0}};
}

static Label blame_cache(const Inquiry *inquiry) {
    return batches_were_full(inquiry)
               ? label_format("The KV cache was full, at about %s on a replica, and the others queued.",
                              label_plural(json_number(inquiry->section, "cache.requests_that_fit"), "request").text)
               : (Label){.text = {0}};
}

Engine serving_cause_eager_engine(const Engine *engine) {
    Engine eager = *engine;
    eager.poll_passes = fmin(1, engine->poll_passes);
    eager.hold_passes = eager.rank_hold_passes = 0;
    return eager;
}

static Label blame_engine(const Inquiry *inquiry) {
    const Engine eager = serving_cause_eager_engine(inquiry->serving->engine);
    Serving changed = *inquiry->serving;
    changed.engine = &eager;
    return does_much_better(inquiry, &changed, inquiry->nominal.speeds)
               ? label_format("The engine lets prompts wait while it decodes.")
               : (Label){.text = {0}};
}

static Label blame_queue(const Inquiry *inquiry) {
    return label_format("Prompts queued for prefill%s.",
                        inquiry->serving->demand.rounds ? ", as a benchmark's users all start together" : "");
}

/* The first suspect that is blamed is the cause. The last for each symptom always is. */
static const struct {
    LateCause cause;
    bool delays_first, delays_later; /* tokens */
    Label (*blame)(const Inquiry *inquiry);
} suspects[] = {
    {.cause = LATE_TOO_LONG, .delays_first = true, .delays_later = true, .blame = blame_length},
    {.cause = LATE_SLOW_PASS, .delays_first = true, .delays_later = true, .blame = blame_slow_pass},
    {.cause = LATE_AUTOSCALING, .delays_first = true, .delays_later = true, .blame = blame_autoscaler},
    {.cause = LATE_LOSSES, .delays_first = true, .delays_later = true, .blame = blame_losses},
    {.cause = LATE_UNEVEN_CAPS, .delays_first = true, .delays_later = true, .blame = blame_caps},
    {.cause = LATE_SPIKE, .delays_first = true, .delays_later = true, .blame = blame_spike},
    {.cause = LATE_HAND_OVER, .delays_first = true, .blame = blame_hand_over},
    {.cause = LATE_LONG_PROMPTS, .delays_first = true, .blame = blame_long_prompts},
    {.cause = LATE_BATCH_LIMIT, .delays_first = true, .blame = blame_batch_limit},
    {.cause = LATE_FULL_CACHE, .delays_first = true, .blame = blame_cache},
    {.cause = LATE_ENGINE_WAITS, .delays_first = true, .blame = blame_engine},
    {.cause = LATE_PREFILL_QUEUE, .delays_first = true, .blame = blame_queue},
    {.cause = LATE_PREFILL_STALL, .delays_later = true, .blame = blame_stall},
    {.cause = LATE_LARGE_BATCHES, .delays_later = true, .blame = blame_batches},
};

Diagnosis serving_cause_find(const Job *job, const cJSON *section, Rehearsal *rehearsal) {
    const Inquiry inquiry = {.job = job,
                             .serving = serving_of(job),
                             .section = section,
                             .rehearsal = rehearsal,
                             .nominal = deployment_nominal(job),
                             .late = 1 - json_number(section, "within_target")};
    const bool first = serving_cause_is_first_token(job, section);
    Diagnosis diagnosis = {0};
    for (size_t i = 0; i < COUNT_OF(suspects) && !diagnosis.sentence.text[0]; i++)
        if (first ? suspects[i].delays_first : suspects[i].delays_later)
            diagnosis = (Diagnosis){.cause = suspects[i].cause, .sentence = suspects[i].blame(&inquiry)};
    return diagnosis;
}
