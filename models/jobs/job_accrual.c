/* Giving the time that has passed to a job's ledger. */
#include "models/jobs/job_life.h"
#include "sim/base/integers.h"

static void count_shortfall(Job *job, double seconds) {
    JobRecord *record = &job->record;
    const uint32_t full =
        job->sizes_itself ? smaller(job->full_gpus, job->placement.request.most_gpus) : job->full_gpus;
    const uint32_t due = roster_awaits_racks(job->placement.roster) ? smaller(record->largest_gpus, full) : full;
    record->largest_gpus = larger(due, job->pace.gpus);
    record->short_gpu_s += seconds * (record->largest_gpus - job->pace.gpus);
}

static LostCause cause_of_stop(const Job *job) {
    if (job->state == JOB_WAITING && job_is_held(job, HOLD_CURTAILMENT))
        return LOST_POWER;
    if (job->state == JOB_WAITING && job->fabric->recabling_share == 1 && job_needs_network(job))
        return LOST_RECABLING;
    if (job->state == JOB_STALLED && job->stall.kind == STALL_FLAP)
        return LOST_NETWORK;
    return job_states[job->state].lost;
}

static void blame(Culprit *culprit, double lost_s) {
    if (lost_s <= culprit->most_lost_s)
        return;
    culprit->worst = culprit->suspect;
    culprit->most_lost_s = lost_s;
}

static void accrue_at_size(Job *job, Holding holding, double seconds) {
    count_shortfall(job, seconds);
    if (job->state == JOB_RUNNING) {
        ledger_run(&job->ledger, &job->pace, holding, seconds);
        blame(&job->record.network, seconds * job->pace.lost[LOST_NETWORK]);
    } else {
        ledger_stop(&job->ledger, &job->pace, holding, cause_of_stop(job), seconds);
    }
    tolls_pay_for_lack(job, seconds);
    if (job->lack.waits_for_site)
        job->record.site_wait_s += seconds * (job->state == JOB_WAITING ? 1 : job->pace.lost[LOST_WAITING]);
}

/* Racks that are admitted in this instant were still awaited in the time before it. */
static bool awaited_first_racks(const Job *job) {
    return !job_has_started(job) &&
           (roster_awaits_racks(job->placement.roster) || job->spec.pool->withheld.changed.count);
}

void job_accrue(Job *job) {
    const TimeNs since = job->accrued_until;
    const double seconds = clock_seconds(job_now(job) - since);
    job->accrued_until = job_now(job);
    if (seconds == 0 || !job_is_present(job))
        return;
    const Holding holding = {.up = roster_held_up(job->placement.roster, job_index(job)),
                             .short_by = job->lack.short_by,
                             .size_share = job->lack.size_share};
    if (awaited_first_racks(job)) {
        job->record.before_racks_s += seconds;
        ledger_stop(&job->ledger, &(Pace){0}, holding, LOST_WAITING, seconds);
    } else {
        accrue_at_size(job, holding, seconds);
    }
    if (job->spec.type->accrue)
        job->spec.type->accrue(job, since);
    tolls_pay_for_stops(job);
}
