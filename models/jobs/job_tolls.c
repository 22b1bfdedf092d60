/* The GPUs that a job lacks, and whose fault its lost time is.
 *
 * Rework, detection and restarts count under the cause of the latest stop. The time for which a job lacks GPUs counts
 * under whatever keeps GPUs of its pool out of service. */
#include "models/jobs/job_life.h"
#include "sim/base/integers.h"

#define ROUNDING 1e-13

/* Only the full size is priced already. Below that, speed is taken to be in step with the size. */
static double size_share(Job *job) {
    const uint32_t could_have = job->pace.gpus + job->lack.short_by;
    if (job->spec.type->share_of_full_speed && could_have == job->full_gpus)
        return job->spec.type->share_of_full_speed(job);
    return (double)job->pace.gpus / could_have;
}

void tolls_count_lack(Job *job) {
    const Placement *placement = &job->placement;
    const Roster *roster = placement->roster;
    Lack *lack = &job->lack;
    if (lack->counted_at_version == roster->version &&
        (lack->counted_in_state == JOB_WAITING) == (job->state == JOB_WAITING))
        return;
    const bool is_short = placement->ranks.count && job->pace.gpus < placement->request.most_gpus,
               waits = job->state == JOB_WAITING && roster->outages.gpus;
    const uint32_t could_have = is_short || waits ? placement_capacity_unbroken(placement) : 0;
    lack->short_by = is_short ? larger(job->pace.gpus, could_have) - job->pace.gpus : 0;
    lack->size_share = lack->short_by ? size_share(job) : 1;
    lack->follows_outage = lack->short_by && (lack->follows_outage || placement_capacity(placement) < could_have);
    lack->waits_for_repairs = waits && could_have >= placement->request.least_gpus && !placement_fits(placement);
    lack->counted_at_version = roster->version;
    lack->counted_in_state = job->state;
}

Cause tolls_cause_of_lack(const Job *job) {
    return job->lack.follows_outage ? outages_main_cause(&job->placement.roster->outages) : CAUSE_PLANNED;
}

/* Of the GPUs at its own size: the share that does no work because some are out of service. */
static double share_lacking(const Job *job) {
    if (job->state == JOB_RUNNING && !job->lack.waits_for_site)
        return job->pace.lost[LOST_SHRUNK] + job->pace.lost[LOST_WAITING];
    return job->state == JOB_WAITING && job->lack.waits_for_repairs ? 1 : 0;
}

void tolls_pay_for_lack(Job *job, double seconds) {
    const Lack *lack = &job->lack;
    const double own_gpu_s = seconds * job->pace.gpus * share_lacking(job);
    const double short_gpu_s = seconds * lack->short_by;
    job->record.tolled_gpu_s += own_gpu_s;
    if (lack->short_by && !lack->follows_outage) {
        job->context->tolls[CAUSE_PLANNED].lost_gpu_s += own_gpu_s + short_gpu_s;
        return;
    }
    for (Cause cause = 0; own_gpu_s + short_gpu_s > 0 && cause < CAUSES; cause++)
        job->context->tolls[cause].lost_gpu_s +=
            (own_gpu_s + short_gpu_s) * job->placement.roster->outages.shares[cause];
}

static Cause cause_of_slowness(const Faults *faults) {
    for (size_t index = faults_count(faults); index-- > 0;) {
        const Action action = faults_record(faults, (FaultId){.index = (uint32_t)index}).action;
        if (action.kind == FAULT_STORAGE_SLOW)
            return action.cause;
    }
    return CAUSE_STORAGE;
}

void tolls_pay_for_storage(Job *job, LostCause cause, double seconds) {
    if (seconds <= 0)
        return;
    const double gpu_s = seconds * job->pace.gpus;
    job->record.storage_s[cause] += seconds;
    job->context->tolls[cause_of_slowness(job->context->faults)].lost_gpu_s += gpu_s;
    if (cause != LOST_CHECKPOINT) /* the other losses would otherwise be put down to the job's latest stop */
        job->record.tolled_gpu_s += gpu_s;
}

void tolls_pay_for_growth(Job *job, double seconds) {
    job->context->tolls[CAUSE_PLANNED].lost_gpu_s += seconds * job->pace.gpus;
    job->record.tolled_gpu_s += seconds * job->pace.gpus;
}

void tolls_pay_for_stops(Job *job) {
    JobRecord *record = &job->record;
    const double due_gpu_s = job->ledger.failure_gpu_s - record->tolled_gpu_s;
    const bool has_stopped = record->interruptions + record->planned_stops + record->stalls + record->dropped > 0;
    if (job_holds_gpus(job) && has_stopped && due_gpu_s > ROUNDING * job->ledger.failure_gpu_s)
        job->context->tolls[record->blamed].lost_gpu_s += due_gpu_s;
    record->tolled_gpu_s = job->ledger.failure_gpu_s;
}
