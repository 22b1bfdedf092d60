#include "models/jobs/serving/scaling.h"

#include "models/jobs/serving/deployment.h"
#include "models/workload/serving/autoscaler.h"
#include "sim/base/integers.h"

#define DRAIN_CHECK_S 5.0
#define SLOWEST_SHARE 0.999 /* of the requests; at the steady level a replica drains for as long as these take */
#define LEAST_WEIGHED 30.0  /* requests, whose mean lengths say how much work one of a trace is */

struct Scaling {
    Autoscaler autoscaler;
    double profiled_clock; /* 0 until it has a profile */
    Counters counters;
    double counted_arrivals;
    double weight, weighed_sums[SUMS]; /* of a request, as found when the tally had those sums */
    /* The replicas from `kept` on take no new requests. Those from `drained` on have none, and can go. */
    uint32_t kept, drained;
    TimeNs *drained_at; /* for each replica that drains, at the steady level */
    EventTicket drain_check;
    /* Of the replicas that it held while it ran. */
    double held_s, replica_s, least_held, most_held;
    double capped_s; /* for which demand called for more than its most */
    double ups, downs;
};

static Scaling *scaling_of(const Job *job) {
    return deployment_of(job)->scaling;
}

static uint32_t replica_gpus(const Job *job) {
    return job->placement.request.unit;
}

static EventTicket schedule(Job *job, double delay_s, EventHandler *handler) {
    return queue_schedule(job->context->queue, (Event){.time = clock_after(job_now(job), delay_s),
                                                       .priority = PRIORITY_JOB,
                                                       .handler = handler,
                                                       .owner = job});
}

/* A phase that changes the GPUs' cap calls for a new profile. */
static void keep_profile(const Job *job) {
    Scaling *scaling = scaling_of(job);
    const LiveReplicas nominal = deployment_nominal(job);
    if (nominal.speeds[DUTY_DECODE].clock == scaling->profiled_clock)
        return;
    scaling->profiled_clock = nominal.speeds[DUTY_DECODE].clock;
    scaling->autoscaler.profile = replica_profile_measure(serving_of(job), &nominal, sample_stream());
}

/* The lengths in a trace drift, so its requests are weighed by those that have lately been answered. */
static void weigh_requests(const Job *job) {
    Scaling *scaling = scaling_of(job);
    const double *sums = deployment_of(job)->tally.sums, *before = scaling->weighed_sums;
    const double started = sums[SUM_STARTED] - before[SUM_STARTED];
    if (started < LEAST_WEIGHED)
        return;
    const LiveReplicas nominal = deployment_nominal(job);
    const Lengths lengths = {.input = fmax(1, (sums[SUM_INPUT] - before[SUM_INPUT]) / started),
                             .output = fmax(1, (sums[SUM_OUTPUT] - before[SUM_OUTPUT]) / started)};
    scaling->weight = replica_profile_weight(serving_of(job), &nominal, lengths);
    for (Sum sum = 0; sum < SUMS; sum++)
        scaling->weighed_sums[sum] = sums[sum];
}

static Counters read_counters(const Job *job) {
    Scaling *scaling = scaling_of(job);
    const double *sums = deployment_of(job)->tally.sums, ended = sums[SUM_JUDGED] + sums[SUM_TIMED_OUT];
    if (serving_of(job)->demand.file)
        weigh_requests(job);
    scaling->counters =
        (Counters){.at_s = clock_seconds(job_now(job)),
                   .work = scaling->counters.work + scaling->weight * (sums[SUM_ARRIVED] - scaling->counted_arrivals),
                   .ended = ended,
                   .late = ended - sums[SUM_WITHIN_TARGET]};
    scaling->counted_arrivals = sums[SUM_ARRIVED];
    return scaling->counters;
}

/* Users who come at a rate were there before the job, so its present value is known. Of a trace nothing is. */
static uint32_t starting_size(const Job *job) {
    const Serving *serving = serving_of(job);
    const AutoscaleSpec *spec = &serving->autoscale;
    TimeNs until;
    const double demand_per_s = serving->demand.file
                                    ? INFINITY
                                    : demand_rate(&serving->demand, job_now(job), &until) * serving->demand.mean_calls;
    return larger(spec->least,
                  smaller(spec->most_at_start, autoscaler_size_for(&scaling_of(job)->autoscaler, demand_per_s)));
}

static bool has_drained(const Job *job, uint32_t replica) {
    const Deployment *deployment = deployment_of(job);
    if (!replica_has_requests(&deployment->replicas[replica]))
        return true;
    if (deployment->steady)
        return job_now(job) >= scaling_of(job)->drained_at[replica];
    const ReplicaReading reading = fleet_read(deployment->fleet, replica);
    return reading.running + reading.waiting == 0;
}

/* The first replicas that it wants, and more while those are not all up. One that is not up stands in for none. */
static uint32_t replicas_to_keep(const Job *job) {
    const Deployment *deployment = deployment_of(job);
    const uint32_t wanted = scaling_of(job)->autoscaler.replicas;
    uint32_t kept = wanted;
    for (uint32_t replica = 0, up = 0; deployment->placed > wanted && replica < deployment->placed && up < wanted;
         replica++)
        if (deployment->replicas[replica].state == REPLICA_UP) {
            up++;
            kept = larger(kept, replica + 1);
        }
    return kept;
}

static void keep_only(const Job *job, uint32_t kept) {
    const Deployment *deployment = deployment_of(job);
    Scaling *scaling = scaling_of(job);
    double drain_s = 0;
    if (deployment->steady && kept < scaling->kept) {
        steady_flush(deployment->steady);
        drain_s = fmax(0, tally_percentile_s(&deployment->tally, LATENCY_WHOLE, SLOWEST_SHARE));
    }
    for (uint32_t replica = smaller(kept, scaling->kept); replica < larger(kept, scaling->kept); replica++) {
        scaling->drained_at[replica] = clock_after(job_now(job), drain_s);
        if (deployment->fleet)
            fleet_set_draining(deployment->fleet, replica, replica >= kept);
        else
            steady_set_draining(deployment->steady, replica, replica >= kept);
    }
    scaling->kept = kept;
}

static void on_drain_check(void *owner, uint32_t id);

/* The settling pass that follows gives back the replicas that this finds drained. */
static void follow_drains(Job *job) {
    Scaling *scaling = scaling_of(job);
    keep_only(job, replicas_to_keep(job));
    uint32_t drained = deployment_of(job)->placed;
    while (drained > scaling->kept && has_drained(job, drained - 1))
        drained--;
    scaling->drained = drained < deployment_of(job)->placed ? drained : NO_INDEX;
    queue_cancel(job->context->queue, scaling->drain_check);
    scaling->drain_check = drained > scaling->kept ? schedule(job, DRAIN_CHECK_S, on_drain_check) : (EventTicket){0};
}

static void on_drain_check(void *owner, uint32_t id) {
    Job *job = owner;
    (void)id;
    scaling_of(job)->drain_check = (EventTicket){0};
    job_accrue(job);
    follow_drains(job);
}

static void decide(Job *job) {
    Scaling *scaling = scaling_of(job);
    Autoscaler *autoscaler = &scaling->autoscaler;
    const uint32_t before = autoscaler->replicas;
    autoscaler_decide(autoscaler, read_counters(job), (uint32_t)deployment_of(job)->sums.replicas[DUTY_DECODE]);
    const uint32_t after = autoscaler->replicas;
    const double load = autoscaler->demand_per_s / (after * autoscaler->profile.capacity_per_s);
    if (after == autoscaler->spec->most && load > autoscaler_aim(autoscaler, after) * (1 + autoscaler->spec->tolerance))
        scaling->capped_s += autoscaler->spec->interval_s;
    if (after == before)
        return;
    scaling->ups += after > before;
    scaling->downs += after < before;
    NOTE(job, "scaled", "%s from %u to %s, for a demand of %s", after > before ? "up" : "down", before,
         label_plural(after, "replica").text, units_format(autoscaler->demand_per_s, UNIT_RATE).text);
}

static void on_interval(void *owner, uint32_t id) {
    Job *job = owner;
    Scaling *scaling = scaling_of(job);
    const Deployment *deployment = deployment_of(job);
    (void)id;
    if (job->state == JOB_DONE)
        return;
    job_accrue(job);
    keep_profile(job);
    if (deployment->open)
        decide(job);
    else
        autoscaler_begin(&scaling->autoscaler, read_counters(job), starting_size(job));
    follow_drains(job);
    job_ask_for(job, scaling->autoscaler.replicas * replica_gpus(job));
    if (deployment->out.count || deployment->placed < scaling->autoscaler.replicas) /* others may have to make way */
        job_look_again(job);
    schedule(job, serving_of(job)->autoscale.interval_s, on_interval);
}

Scaling *scaling_create(Job *job) {
    const AutoscaleSpec *spec = &serving_of(job)->autoscale;
    if (!spec->section)
        return NULL;
    Scaling *scaling = NEW(Scaling, 1);
    *scaling = (Scaling){.autoscaler = autoscaler_create(spec),
                         .weight = 1,
                         .kept = spec->most,
                         .drained = NO_INDEX,
                         .drained_at = NEW(TimeNs, spec->most),
                         .least_held = NAN,
                         .most_held = NAN};
    /* Just before it arrives, so that it asks for no more than it needs. */
    queue_schedule(job->context->queue, (Event){.time = clock_after(job_now(job), job->spec.arrival_s),
                                                .priority = PRIORITY_JOB - 1,
                                                .handler = on_interval,
                                                .owner = job});
    return scaling;
}

void scaling_destroy(Scaling *scaling) {
    if (!scaling)
        return;
    autoscaler_destroy(&scaling->autoscaler);
    free(scaling->drained_at);
    free(scaling);
}

bool scaling_release(Job *job) {
    Scaling *scaling = scaling_of(job);
    if (!scaling)
        return false;
    const uint32_t placed = deployment_of(job)->placed, left = smaller(placed, scaling->drained);
    scaling->drained = NO_INDEX;
    if (left == placed)
        return false;
    NOTE(job, "released", "%s, with no request left on them; it keeps %s",
         label_plural((double)(placed - left) * replica_gpus(job), "GPU").text, label_plural(left, "replica").text);
    job_give_back(job, left * replica_gpus(job));
    return true;
}

void scaling_accrue(const Job *job, TimeNs since) {
    Scaling *scaling = scaling_of(job);
    if (!scaling || !deployment_of(job)->open)
        return;
    const double seconds = clock_seconds(job_now(job) - since), held = deployment_of(job)->placed;
    scaling->held_s += seconds;
    scaling->replica_s += seconds * held;
    scaling->least_held = fmin(scaling->least_held, held);
    scaling->most_held = fmax(scaling->most_held, held);
}

ScalingResult scaling_result(const Job *job) {
    const Scaling *scaling = scaling_of(job);
    if (!scaling || scaling->held_s == 0)
        return (ScalingResult){.mean = NAN,
                               .least = NAN,
                               .most = NAN,
                               .changes = NAN,
                               .ups = NAN,
                               .downs = NAN,
                               .aim = NAN,
                               .capped = NAN};
    const double mean = scaling->replica_s / scaling->held_s;
    Autoscaler calm = scaling->autoscaler;
    calm.caution = 0;
    return (ScalingResult){.mean = mean,
                           .least = scaling->least_held,
                           .most = scaling->most_held,
                           .changes = scaling->ups + scaling->downs,
                           .ups = scaling->ups,
                           .downs = scaling->downs,
                           .aim = autoscaler_aim(&calm, (uint32_t)fmax(1, round(mean))),
                           .capped = scaling->capped_s / scaling->held_s};
}
