/* What storage does to a job besides its checkpoints: the read within a restart, and the time that slowness costs.
 *
 * operations.restart is the time of a restart on healthy storage, and ends with reading the checkpoint. Slow storage
 * stretches that part alone.
 *
 * Ignores: that jobs which restart at the same time share the storage with each other, and with those that write. */
#include "models/fabric/storage_link.h"
#include "models/jobs/job_state.h"
#include "models/jobs/serving/deployment.h"

double job_storage_alone_s(const Job *job, double share) {
    const FabricSpec *fabric = &job->fabric->wiring.spec;
    const double gpu_Bps = fabric->storage.network == STORAGE_CONVERGED
                               ? fabric->gpu_bandwidth_Bps
                               : fabric->storage.tray_Bps / job->spec.pool->platform->gpus_per_tray;
    return training_checkpoint_bytes(&job->spec.training) /
           fmin(share * fabric->storage.bandwidth_Bps, gpu_Bps * job->pace.gpus);
}

bool job_storage_has_checkpoint(const Job *job) {
    const Progress *safe = job->saves.safe;
    return job->started && (job->spec.checkpoint_section || safe[TIER_STORAGE].running_s > 0) &&
           safe[TIER_MEMORY].running_s == safe[TIER_STORAGE].running_s;
}

static double read_slowdown(const Job *job) {
    return job_storage_alone_s(job, storage_link_share(job->fabric)) / job_storage_alone_s(job, 1);
}

static void await_read(Job *job) {
    job_set_timer_at(job, storage_io_end(&job->storage.restart_read));
}

void job_storage_begin_restart(Job *job) {
    const double restart_s = job_draw_restart_s(job),
                 read_s = job_storage_has_checkpoint(job) ? fmin(restart_s, job_storage_alone_s(job, 1)) : 0;
    const TimeNs healthy_end = clock_after(job_now(job), restart_s);
    job->storage.restart_read =
        storage_io_begin(healthy_end - clock_after(0, read_s), read_s * read_slowdown(job), read_s);
    await_read(job);
}

void job_storage_follow_restart(Job *job) {
    StorageIo *read = &job->storage.restart_read;
    if (storage_io_set_pace(read, job_now(job), read->healthy_s * read_slowdown(job)))
        await_read(job);
}

static Cause cause_of_slowness(const Faults *faults) {
    for (size_t index = faults_count(faults); index-- > 0;) {
        const Action action = faults_record(faults, (FaultId){.index = (uint32_t)index}).action;
        if (action.kind == FAULT_STORAGE_SLOW)
            return action.cause;
    }
    return CAUSE_STORAGE;
}

void job_storage_blame(Job *job, LostCause cause, double seconds) {
    if (seconds <= 0)
        return;
    const double gpu_s = seconds * job->pace.gpus;
    job->storage.lost_s[cause] += seconds;
    job->context->tolls[cause_of_slowness(job->context->faults)].lost_gpu_s += gpu_s;
    if (cause != LOST_CHECKPOINT) /* the others would be put down to the job's latest stop */
        job->tolled_gpu_s += gpu_s;
}

void job_storage_accrue(Job *job, TimeNs since) {
    if (job->deployment)
        job_storage_blame(job, LOST_RESTART, deployment_slow_loading_s(job, since));
    else if (job->state == JOB_RESTARTING)
        job_storage_blame(job, LOST_RESTART, storage_io_lost_s(&job->storage.restart_read, since, job_now(job)));
    else if (job->state == JOB_CHECKPOINTING)
        job_storage_blame(job, LOST_CHECKPOINT, clock_seconds(job_now(job) - since) * job->storage.stall_share);
}
