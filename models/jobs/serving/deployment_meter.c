/* What the requests did in each tick, as the links, the facility and the recorder see it. */
#include "models/jobs/serving/deployment.h"

#include "models/workload/serving/balance.h"

#define TICK_SHARE 1e-3 /* of the time since the run began */
#define SHORTEST_TICK_S 1.0
#define LONGEST_TICK_S 300.0
#define STRETCHES_IN_TICK 4

static void on_tick(void *owner, uint32_t id);

/* Ticks lengthen as the run goes on. That keeps a long run quick, and a short one the same as a long one's start. */
static void await_tick(Job *job) {
    Deployment *deployment = deployment_of(job);
    const TimeNs now = job_now(job);
    const double tick_s = fmin(LONGEST_TICK_S, fmax(SHORTEST_TICK_S, floor(TICK_SHARE * clock_seconds(now))));
    deployment->ticked = now;
    if (deployment->fleet)
        fleet_limit_stretches(deployment->fleet, tick_s / STRETCHES_IN_TICK);
    queue_schedule(
        job->context->queue,
        (Event){.time = clock_after(now, tick_s), .priority = PRIORITY_JOB, .id = 0, .handler = on_tick, .owner = job});
}

static void on_tick(void *owner, uint32_t id) {
    Job *job = owner;
    Deployment *deployment = deployment_of(job);
    (void)id;
    job_accrue(job);
    const double seconds = clock_seconds(job_now(job) - deployment->ticked),
                 decoding = fmax(1, deployment->sums.replicas[DUTY_DECODE]),
                 prefilling = fmax(1, deployment->sums.replicas[DUTY_PREFILL]);
    double per_s[SUMS];
    for (Sum sum = 0; sum < SUMS; sum++) {
        per_s[sum] = (deployment->tally.sums[sum] - deployment->ticked_sums[sum]) / seconds;
        deployment->ticked_sums[sum] = deployment->tally.sums[sum];
    }
    deployment->reading =
        (RequestReading){.from = deployment->ticked,
                         .requests_per_s = per_s[SUM_ARRIVED],
                         .refused_per_s = per_s[SUM_TIMED_OUT] + per_s[SUM_TOO_LONG],
                         .tokens_per_s = per_s[SUM_OUTPUT],
                         .ttft_s = per_s[SUM_STARTED] > 0 ? per_s[SUM_STARTED_S] / per_s[SUM_STARTED] : NAN,
                         .itl_s = per_s[SUM_DECODED] > 0 ? per_s[SUM_DECODED_S] / per_s[SUM_DECODED] : NAN,
                         .waiting = per_s[SUM_WAITING_S],
                         .cache_share = fmax(0, tally_cache_share(per_s))};
    deployment->power_share = fmin(1, per_s[SUM_POWER_GPU_S] / job->pace.gpus);
    deployment->links_load =
        (LinkLoad){.tokens = {per_s[SUM_PASSED] / decoding, per_s[SUM_PASSED_PREFILL] / prefilling},
                   .sent_bytes = per_s[SUM_SENT_BYTES] / prefilling};
    replica_links_count(&deployment->links, deployment->links_load, seconds);
    deployment->ticked = job_now(job);
    if (job->state == JOB_DONE)
        job_roll_attend(job->context->roll, job); /* so that its last tick is recorded */
    else
        await_tick(job);
}

/* Until the first tick, its power is that of replicas that decode for as long as they have any request. */
void deployment_start_meter(Job *job) {
    Deployment *deployment = deployment_of(job);
    const Serving *serving = deployment->serving;
    const Demand *demand = &serving->demand;
    TimeNs until;
    const double users = demand->concurrency
                             ? demand->concurrency
                             : (demand->file ? demand_peak_per_s(demand, 0, 0)
                                             : demand_rate(demand, job_now(job), &until) * demand->mean_calls) /
                                   balance_find(serving, deployment->nominal, 1).requests_per_s;
    const double replicas =
        deployment->scaling ? (double)job->pace.gpus / shape_gpus(serving->shapes) : serving_replicas(serving);
    deployment_advance(job);
    deployment->opened = deployment->reading.from = job_now(job);
    deployment->power_share =
        fmin(1, serving->engine->busy_power + deployment->iterations[DUTY_DECODE].reading_power / 2) *
        fmin(1, users / replicas);
    deployment->open = true;
    if (deployment->fleet)
        fleet_open(deployment->fleet);
    else
        steady_open(deployment->steady);
    await_tick(job);
    deployment_await_last_round(job);
}

void deployment_spread_power(const Job *job, uint32_t before, uint32_t after) {
    Deployment *deployment = deployment_of(job);
    deployment->power_share = fmin(1, deployment->power_share * before / after);
}

void deployment_note_size(const Job *job) {
    Deployment *deployment = deployment_of(job);
    const double decoding = deployment->sums.replicas[DUTY_DECODE];
    if (decoding > 0 && job_now(job) > deployment->sized) {
        deployment->up_s += clock_seconds(job_now(job) - deployment->sized);
        deployment->replica_s += decoding * clock_seconds(job_now(job) - deployment->sized);
        deployment->peak_per_s =
            fmax(deployment->peak_per_s,
                 demand_peak_per_s(&deployment->serving->demand, deployment->sized, job_now(job)) / decoding);
    }
    deployment->sized = job_now(job);
}
