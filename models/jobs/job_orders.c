/* What the scheduler, the policies and somebody on call can tell a job to do. */
#include "models/jobs/job_life.h"

void job_set_hold(Job *job, JobHold hold, bool held) {
    job->holds = held ? job->holds | hold : job->holds & ~(unsigned)hold;
}

void job_stop(Job *job, Stop stop) {
    const WorkloadType *type = job->spec.type;
    if (!job_is_alive(job) || job->state == JOB_STOPPING || job->state == JOB_STALLED)
        return;
    job_accrue(job);
    NOTE(job, "stopped", "on purpose, %s", stop.purpose);
    job->record.planned_stops++;
    job->record.blamed = stop.cause;
    if (!type->save_before_stop || !type->save_before_stop(job, stop))
        job_enter(job, JOB_WAITING);
}

double job_share_without(const Job *job, const bool *leaving) {
    return job->spec.type->share_without ? job->spec.type->share_without(job, leaving) : 0;
}

bool job_make_way(Job *job, const bool *leaving, Cause cause) {
    if (!job_is_alive(job) || (!job_is_stopping(job) && job_share_without(job, leaving) > 0))
        return true;
    job_stop(job, (Stop){.cause = cause, .purpose = "to give up some of its parts", .leaving = leaving});
    return !job_is_alive(job);
}

void job_kill(Job *job, bool parked) {
    job_accrue(job);
    if (job_is_alive(job) && !job->spec.type->elastic)
        job_fail(job, CAUSE_PLANNED, "by the operator", NULL);
    else
        job_enter(job, JOB_WAITING);
    job_set_hold(job, HOLD_OPERATOR, parked);
}

bool job_checkpoint(Job *job) {
    if (job->state != JOB_RUNNING || !job->spec.checkpoint.section)
        return false;
    job_accrue(job);
    job->spec.type->checkpoint(job);
    return true;
}

void job_preempt(Job *job) {
    job->record.preemptions++;
    job_set_hold(job, HOLD_PREEMPTION, true);
}

void job_shed(Job *job, uint32_t gpus) {
    job->record.preemptions++;
    job_give_back(job, gpus);
}

void job_count_eviction(Job *job, bool mistaken) {
    job->record.evicted++;
    job->record.wrongly_evicted += mistaken;
}
