/* What the requests did in each tick, as the links, the facility and the recorder see it. */
#include "models/operations/serving/deployment.h"

#include "models/operations/job_state.h"
#include "models/workload/serving/balance.h"

enum { SAMPLED_GPUS = 32 };

/* A rack's power over that of its GPUs. */
static double overhead_of(const Facility *facility, const Pool *pool, uint32_t rack) {
    const GpuRange gpus = pool_gpus_in(pool, PART_RACK, rack);
    double gpus_w = 0;
    for (uint32_t gpu = gpus.first; gpu < gpus.first + gpus.count; gpu++)
        gpus_w += facility_read_gpu(facility, (Part){pool->index, PART_GPU, gpu}).power_w;
    return gpus_w > 0 ? facility_read_rack(facility, pool->parts[PART_RACK].first_number + rack).power_w / gpus_w : 0;
}

/* A few of its GPUs stand for all. Each bears its rack's other loads in proportion to what it draws. */
static double racks_w(const Job *job) {
    const Pool *pool = job->spec.pool;
    const Facility *facility = job->context->facility;
    const size_t ranks = job->placement.ranks.count;
    double sum_w = 0, overhead = 0;
    uint32_t last_rack = NO_INDEX;
    for (size_t sample = 0; ranks && sample < SAMPLED_GPUS; sample++) {
        const GpuId own = job->placement.ranks.items[(2 * sample + 1) * ranks / SAMPLED_GPUS / 2];
        const uint32_t rack = pool_rack_of(pool, own);
        overhead = rack == last_rack ? overhead : overhead_of(facility, pool, rack);
        last_rack = rack;
        sum_w += overhead * facility_read_gpu(facility, (Part){pool->index, PART_GPU, own.index}).power_w;
    }
    return sum_w / SAMPLED_GPUS * (double)ranks;
}

static void on_tick(void *owner, uint32_t id);

static void await_tick(Job *job) {
    job->deployment->ticked = job_now(job);
    queue_schedule(job->context->queue, (Event){job_now(job) + job->deployment->tick, PRIORITY_JOB, 0, on_tick, job});
}

static void on_tick(void *owner, uint32_t id) {
    Job *job = owner;
    Deployment *deployment = job->deployment;
    (void)id;
    job_accrue(job);
    const double seconds = clock_seconds(deployment->tick), decoding = fmax(1, deployment->sums.replicas[DUTY_DECODE]),
                 prefilling = fmax(1, deployment->sums.replicas[DUTY_PREFILL]);
    double per_s[SUMS];
    for (Sum sum = 0; sum < SUMS; sum++) {
        per_s[sum] = (deployment->tally.sums[sum] - deployment->ticked_sums[sum]) / seconds;
        deployment->ticked_sums[sum] = deployment->tally.sums[sum];
    }
    deployment->reading = (ServingReading){
        deployment->ticked,
        per_s[SUM_ARRIVED],
        per_s[SUM_TIMED_OUT] + per_s[SUM_TOO_LONG],
        per_s[SUM_OUTPUT],
        per_s[SUM_STARTED] > 0 ? per_s[SUM_STARTED_S] / per_s[SUM_STARTED] : NAN,
        per_s[SUM_DECODED] > 0 ? per_s[SUM_DECODED_S] / per_s[SUM_DECODED] : NAN,
        per_s[SUM_WAITING_S],
        per_s[SUM_CACHE_S] / decoding,
        fmin(1, per_s[SUM_POWER_GPU_S] / job->pace.gpus),
        racks_w(job),
        {{per_s[SUM_PASSED] / decoding, per_s[SUM_PASSED_PREFILL] / prefilling}, per_s[SUM_SENT_BYTES] / prefilling}};
    deployment->racks_j += seconds * deployment->reading.racks_w;
    replica_links_count(&deployment->links, deployment->reading.links, seconds);
    deployment->ticked = job_now(job);
    if (job->state != JOB_DONE)
        await_tick(job);
}

/* Until the first tick, its power is that of replicas that decode for as long as they have any request. */
void deployment_start_meter(Job *job) {
    Deployment *deployment = job->deployment;
    const Serving *serving = deployment->serving;
    const Demand *demand = &serving->demand;
    TimeNs until;
    const double users = demand->concurrency
                             ? demand->concurrency
                             : (demand->file ? demand_peak_per_s(demand, 0, 0)
                                             : demand_rate(demand, job_now(job), &until) * demand->mean_calls) /
                                   balance_find(serving, deployment->nominal, 1).requests_per_s;
    deployment_advance(job);
    deployment->opened = deployment->reading.from = job_now(job);
    deployment->reading.power_share = serving->engine->memory_power * fmin(1, users / serving_replicas(serving));
    deployment->open = true;
    if (deployment->fleet)
        fleet_open(deployment->fleet);
    else
        steady_open(deployment->steady);
    await_tick(job);
}

void deployment_note_size(const Job *job) {
    Deployment *deployment = job->deployment;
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

double deployment_racks_j(const Job *job) {
    return job->deployment->racks_j +
           clock_seconds(job->accrued_until - job->deployment->ticked) * racks_w(job) * job->deployment->open;
}
