/* The GPUs that a job lacks, and whose fault its lost time is.
 *
 * Rework, detection and restarts count under the cause of the latest stop. The time for which a job lacks GPUs counts
 * under whatever keeps GPUs of its pool out of service. */
#include "models/jobs/job_state.h"
#include "sim/base/integers.h"

#define ROUNDING 1e-13

/* Only the full size is priced already. Below that, speed is taken to be in step with the size. */
static double size_share(Job *job) {
    const uint32_t could_have = job->pace.gpus + job->lack.short_by;
    if (!job_trains(job) || could_have != job->full_gpus)
        return (double)job->pace.gpus / could_have;
    return fmin(1, job_due_tokens_per_s(job) / nominal_tokens_per_s(&job->spec, job->nominals.items));
}

void tolls_count_lack(Job *job) {
    const Placement *placement = &job->placement;
    const Roster *roster = placement->roster;
    Lack *lack = &job->lack;
    if (lack->roster_version == roster->version && lack->state == job->state)
        return;
    const bool is_short = placement->ranks.count && job->pace.gpus < placement->request.most_gpus,
               waits = job->state == JOB_WAITING && roster->outages.gpus;
    const uint32_t could_have = is_short || waits ? placement_capacity_unbroken(placement) : 0;
    lack->short_by = is_short ? larger(job->pace.gpus, could_have) - job->pace.gpus : 0;
    lack->size_share = lack->short_by ? size_share(job) : 1;
    lack->follows_outage = lack->short_by && (lack->follows_outage || placement_capacity(placement) < could_have);
    lack->waits_for_repairs = waits && could_have >= placement->request.least_gpus &&
                              placement_capacity(placement) < placement->request.least_gpus;
    lack->roster_version = roster->version;
    lack->state = job->state;
}

Cause tolls_cause_of_lack(const Job *job) {
    return job->lack.follows_outage ? outages_main_cause(&job->placement.roster->outages) : CAUSE_PLANNED;
}

void tolls_pay_for_lack(Job *job, double seconds) {
    const Pace *pace = &job->pace;
    const Lack *lack = &job->lack;
    const bool runs = job->state == JOB_RUNNING && !job->lacks_site;
    const double share = runs ? pace->lost[LOST_SHRUNK] + pace->lost[LOST_WAITING]
                              : job->state == JOB_WAITING && lack->waits_for_repairs,
                 own_gpu_s = seconds * pace->gpus * share, short_gpu_s = seconds * lack->short_by;
    job->tolled_gpu_s += own_gpu_s;
    if (lack->short_by && !lack->follows_outage) {
        job->context->tolls[CAUSE_PLANNED].lost_gpu_s += own_gpu_s + short_gpu_s;
        return;
    }
    for (Cause cause = 0; own_gpu_s + short_gpu_s > 0 && cause < CAUSES; cause++)
        job->context->tolls[cause].lost_gpu_s +=
            (own_gpu_s + short_gpu_s) * job->placement.roster->outages.shares[cause];
}

void tolls_pay_for_stops(Job *job) {
    const double due_gpu_s = job->ledger.failure_gpu_s - job->tolled_gpu_s;
    if (job->placement.ranks.count && job->interruptions + job->planned_stops + job->stalls + job->dropped &&
        due_gpu_s > ROUNDING * job->ledger.failure_gpu_s)
        job->context->tolls[job->blamed].lost_gpu_s += due_gpu_s;
    job->tolled_gpu_s = job->ledger.failure_gpu_s;
}
