/* Checkpoints: when they fall, how long they stall the job, and from when they are safe.
 *
 * One to storage is written from the GPUs, or with `async` copied to the hosts and written in the background. One to
 * memory is copied to the host and on to its twin in the neighbouring rack; it is lost only if both go down, and now
 * and then it is written to storage as well. */
#include "models/operations/job_state.h"

#include <gsl/gsl_sf_lambert.h>

#define SHORTEST_SHARE 1e-3 /* of the time between failures; a shorter interval could gain only half of that */
#define PRIOR_STOPS 5.0     /* the expected rate of failure weighs as much as so many logged outages */
#define GROW_EVERY_S 3600.0 /* how often a job without an interval looks for more GPUs */

static double gpu_bytes(const Job *job, uint32_t gpus) {
    return training_checkpoint_bytes(&job->spec.training) / gpus;
}

/* From the hosts' memory to the tier that it is kept in. */
static double onward_s(const Job *job, uint32_t gpus, double write_s) {
    return job->spec.checkpoint.to_memory ? gpu_bytes(job, gpus) / job->fabric->wiring.spec.gpu_bandwidth_Bps : write_s;
}

static double stall_s(const Job *job, uint32_t gpus, double write_s) {
    const CheckpointSpec *spec = &job->spec.checkpoint;
    if (spec->has_stall)
        return spec->stall_s;
    return job_spec_saves_in_place(&job->spec)
               ? write_s
               : gpu_bytes(job, gpus) / spec->host_Bps + (spec->async ? 0 : onward_s(job, gpus, write_s));
}

double job_checkpoint_stall_s(const Job *job, const Nominal *nominal) {
    return job->spec.checkpoint_section ? stall_s(job, nominal->gpus, nominal->write_s) : 0;
}

static double expected_stops_per_gpu_s(const Job *job, double time_s) {
    const StopRates *rates = &job->stop_rates;
    return rates->lasting + (job->context->switch_tray_loss == LOSS_SURVIVED ? 0 : rates->switch_trays) +
           (job->context->engine_loss == LOSS_SURVIVED ? 0 : rates->engines) +
           (rates->infant > 0 ? rates->infant * exp(-time_s / rates->infant_fade_s) : 0);
}

/* A site that replays its log learns its own rate from the outages so far. */
static double stops_per_gpu_s(const Job *job) {
    const double now_s = clock_seconds(job_now(job)), expected = expected_stops_per_gpu_s(job, now_s),
                 logged = faults_so_far(job->context->faults, CAUSE_LOGGED);
    if (logged == 0 || expected == 0)
        return expected;
    const double learnt = (PRIOR_STOPS + logged) / (PRIOR_STOPS / expected + now_s * job->context->cluster->gpus);
    return job->stop_rates.is_field ? learnt : fmax(expected, learnt);
}

/* With exponential failures, T / (exp((T + C) / M) - 1) is greatest at T = M (1 + W(-exp(-1 - C / M))) (Daly, Future
 * Generation Computer Systems 22, 2006). Where C is far below M that is Young's sqrt(2 C M). */
static double interval_at_s(const Job *job, const Nominal *nominal, double per_gpu_s) {
    const CheckpointSpec *spec = &job->spec.checkpoint;
    const double rate = per_gpu_s * nominal->gpus, ratio = job_checkpoint_stall_s(job, nominal) * rate;
    if (!job->spec.checkpoint_section || spec->interval_s > 0 || rate == 0)
        return spec->interval_s;
    return fmax(nominal->routed_s, fmax(SHORTEST_SHARE, 1 + gsl_sf_lambert_W0(-exp(-1 - fmax(1e-8, ratio)))) / rate);
}

double job_checkpoint_interval_s(const Job *job, const Nominal *nominal) {
    return interval_at_s(job, nominal, expected_stops_per_gpu_s(job, 0));
}

/* A job without checkpoints of its own has no traffic to storage, so its one write is priced alone on healthy links. */
static double lone_write_s(const Job *job) {
    const FabricSpec *fabric = &job->fabric->wiring.spec;
    const double gpu_Bps = fabric->storage.network == STORAGE_CONVERGED
                               ? fabric->gpu_bandwidth_Bps
                               : fabric->storage.tray_Bps / job->spec.pool->platform->gpus_per_tray;
    return training_checkpoint_bytes(&job->spec.training) /
           fmin(fabric->storage.bandwidth_Bps, gpu_Bps * job->pace.gpus);
}

/* A job that is about to stop cannot leave anything to the background. */
double saves_stop_stall_s(const Job *job, Tier tier) {
    if (!job->spec.checkpoint_section)
        return lone_write_s(job);
    const double write_s = job->saves.write_s, stall = stall_s(job, job->pace.gpus, write_s);
    if (tier == TIER_MEMORY)
        return stall + (job->spec.checkpoint.async ? onward_s(job, job->pace.gpus, write_s) : 0);
    return stall + (job_spec_saves_in_place(&job->spec) ? 0 : write_s);
}

static double present_stall_s(const Job *job) {
    return job->stopping ? saves_stop_stall_s(job, job->saves.stop_tier)
                         : stall_s(job, job->pace.gpus, job->saves.write_s);
}

bool saves_pay_before_stop(const Job *job) {
    const Saves *saves = &job->saves;
    const Tier tier = saves->stop_tier;
    if (!job->spec.checkpoint.at_stop || (tier == TIER_STORAGE && job_site_lacks(job, PART_STORAGE)))
        return false;
    return job->ledger.kept.running_s - saves->safe[tier].running_s >
           saves_stop_stall_s(job, tier) * (job->state == JOB_CHECKPOINTING ? saves->left : 1);
}

void saves_fall_due(Job *job) {
    if (regroup_growth_pays(job))
        job_stop(job, (Stop){.cause = tolls_cause_of_lack(job), .purpose = "to grow"});
    else if (job->spec.checkpoint_section)
        saves_begin(job);
    else
        job_enter(job, JOB_RUNNING);
}

void saves_begin(Job *job) {
    Saves *saves = &job->saves;
    job_enter(job, JOB_CHECKPOINTING);
    saves->left = 1;
    saves->stall_s = present_stall_s(job);
    job_set_timer(job, saves->stall_s);
}

bool job_checkpoint(Job *job) {
    if (job->state != JOB_RUNNING || !job->spec.checkpoint_section)
        return false;
    job_accrue(job);
    saves_fall_due(job);
    return true;
}

static void land(Job *job, Tier tier, const Progress *progress) {
    Saves *saves = &job->saves;
    if (tier == TIER_STORAGE && job_site_lacks(job, PART_STORAGE)) {
        NOTE(job, "unsaved", "the storage is down");
        return;
    }
    if (tier == TIER_STORAGE)
        traffic_count_cycles(job->fabric->traffic, job->tenant, EXCHANGE_CHECKPOINT, 1);
    for (Tier each = 0; each <= tier; each++)
        if (progress->running_s >= saves->safe[each].running_s)
            saves->safe[each] = *progress;
    NOTE(job, "checkpoint", "saved step %.1f%s", progress->steps, tier == TIER_MEMORY ? " in memory" : "");
}

static void on_landing(void *owner, uint32_t tier) {
    Job *job = owner;
    job->saves.landing[tier] = (EventTicket){0};
    land(job, tier, &job->saves.sent[tier]);
}

static void send(Job *job, Tier tier, double seconds) {
    Saves *saves = &job->saves;
    if (saves->landing[tier].sequence)
        return;
    saves->sent[tier] = job->ledger.kept;
    saves->landing[tier] = queue_schedule(
        job->context->queue, (Event){clock_after(job_now(job), seconds), PRIORITY_JOB, tier, on_landing, job});
    saves->stored_s = tier == TIER_STORAGE ? job->ledger.kept.running_s : saves->stored_s;
}

void saves_finish(Job *job) {
    const CheckpointSpec *spec = &job->spec.checkpoint;
    Saves *saves = &job->saves;
    const Tier tier = job->stopping ? saves->stop_tier : spec->to_memory ? TIER_MEMORY : TIER_STORAGE;
    saves->begun_s = job->ledger.kept.running_s;
    if (spec->async && !job->stopping)
        send(job, tier, onward_s(job, job->pace.gpus, saves->write_s));
    else
        land(job, tier, &job->ledger.kept);
    if (tier == TIER_MEMORY && saves->begun_s - saves->stored_s >= spec->persist_s * (1 - 1e-9))
        send(job, TIER_STORAGE, saves->write_s);
    if (job->stopping)
        saves_roll_back(job, NULL);
    job_enter(job, job->stopping ? JOB_WAITING : JOB_RUNNING);
    job->stopping = false;
}

void saves_follow(Job *job, StepTime time) {
    Saves *saves = &job->saves;
    const Nominal *nominal = job_nominal(job);
    saves->write_s = time.checkpoint_s;
    if (job->state == JOB_CHECKPOINTING && (present_stall_s(job) != saves->stall_s || !job->timer.sequence)) {
        saves->stall_s = present_stall_s(job);
        job_set_timer(job, fmax(0, saves->left) * saves->stall_s);
    }
    if (job->state != JOB_RUNNING)
        return;
    if (!job->timer.sequence)
        saves->stops_per_gpu_s = stops_per_gpu_s(job);
    if (!job->timer.sequence && !job->spec.checkpoint_section && job->pace.gpus < job->spec.request.most_gpus)
        job_set_timer(job, GROW_EVERY_S);
    const double interval_s = interval_at_s(job, nominal, saves->stops_per_gpu_s),
                 period_s = fmax(fmax(interval_s, time.actual_s),
                                 job->spec.checkpoint.async ? onward_s(job, nominal->gpus, saves->write_s) : 0);
    if (interval_s > 0 && (!job->timer.sequence || period_s != saves->period_s))
        job_set_timer(job, fmax(0, period_s - (job->ledger.kept.running_s - saves->begun_s)));
    saves->period_s = period_s;
}

static void keep_earlier(Progress *progress, const Progress *latest) {
    if (latest->running_s < progress->running_s)
        *progress = *latest;
}

void saves_roll_back(Job *job, const Progress *latest) {
    Saves *saves = &job->saves;
    for (Tier tier = 0; tier < TIERS; tier++) {
        queue_cancel(job->context->queue, saves->landing[tier]);
        saves->landing[tier] = (EventTicket){0};
        if (latest)
            keep_earlier(&saves->safe[tier], latest);
    }
    LIST_EACH (taint, job->taints)
        keep_earlier(&taint->clean, &saves->safe[TIER_STORAGE]);
    ledger_roll_back(&job->ledger, &saves->safe[TIER_MEMORY]);
    saves->begun_s = job->ledger.kept.running_s;
    saves->stored_s = saves->safe[TIER_STORAGE].running_s;
    tolls_pay_for_stops(job);
}

/* The same place in the other rack of its pair; or, for a rack that has none, in the next tray. */
static GpuId twin_of(const Pool *pool, GpuId gpu) {
    const uint32_t size = platform_rack_gpus(pool->platform), rack = gpu.index / size;
    return (GpuId){(rack ^ 1) < pool_racks(pool) ? (rack ^ 1) * size + gpu.index % size
                                                 : rack * size + (gpu.index + pool->platform->gpus_per_tray) % size};
}

bool saves_outlive(const Job *job, const bool *leaving) {
    if (!job->spec.checkpoint.to_memory)
        return false;
    LIST_EACH (gpu, job->placement.ranks) {
        const uint32_t twin = twin_of(job->spec.pool, *gpu).index;
        if (leaving[gpu->index] && (leaving[twin] || job->placement.roster->seats[twin].reach == REACH_NONE))
            return false;
    }
    return true;
}

void saves_note_loss(Job *job, GpuId gpu) {
    const Saves *saves = &job->saves;
    if (job_is_alive(job) || job->state == JOB_DONE ||
        saves->safe[TIER_MEMORY].running_s == saves->safe[TIER_STORAGE].running_s ||
        job->placement.roster->seats[twin_of(job->spec.pool, gpu).index].reach > REACH_NONE)
        return;
    NOTE(job, "unsaved", "both copies of its checkpoint in memory are lost");
    saves_roll_back(job, &saves->safe[TIER_STORAGE]);
}
