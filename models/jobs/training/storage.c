/* What storage does to a job besides its checkpoints: the read within a restart, and the time that slowness costs.
 *
 * operations.restart is the time of a restart on healthy storage, and ends with reading the checkpoint. Slow storage
 * stretches that part alone.
 *
 * Ignores: that jobs which restart at the same time share the storage with each other, and with those that write. */
#include "models/fabric/storage_link.h"
#include "models/jobs/training/training_state.h"

double storage_alone_s(const Job *job, double share) {
    const FabricSpec *fabric = &job->fabric->wiring.spec;
    const double gpu_Bps = fabric->storage.network == STORAGE_CONVERGED
                               ? fabric->gpu_bandwidth_Bps
                               : fabric->storage.tray_Bps / job->spec.pool->platform->gpus_per_tray;
    return job->spec.checkpoint.bytes / fmin(share * fabric->storage.bandwidth_Bps, gpu_Bps * job->pace.gpus);
}

bool storage_has_checkpoint(const Job *job) {
    const Progress *safe = work_of(job)->saves.safe;
    return job_has_started(job) && (job->spec.checkpoint.section || safe[TIER_STORAGE].running_s > 0) &&
           safe[TIER_MEMORY].running_s == safe[TIER_STORAGE].running_s;
}

static double read_slowdown(const Job *job) {
    return storage_alone_s(job, storage_link_share(job->fabric)) / storage_alone_s(job, 1);
}

static void await_read(Job *job) {
    job_set_timer_at(job, storage_io_end(&work_of(job)->storage.restart_read));
}

void storage_begin_restart(Job *job, double restart_s) {
    const double read_s = storage_has_checkpoint(job) ? fmin(restart_s, storage_alone_s(job, 1)) : 0;
    const TimeNs healthy_end = clock_after(job_now(job), restart_s);
    work_of(job)->storage.restart_read =
        storage_io_begin(healthy_end - clock_after(0, read_s), read_s * read_slowdown(job), read_s);
    await_read(job);
}

void storage_follow_restart(Job *job) {
    StorageIo *read = &work_of(job)->storage.restart_read;
    if (storage_io_set_pace(read, job_now(job), read->healthy_s * read_slowdown(job)))
        await_read(job);
}

void storage_accrue(Job *job, TimeNs since) {
    if (job->state == JOB_RESTARTING)
        tolls_pay_for_storage(job, LOST_RESTART,
                              storage_io_lost_s(&work_of(job)->storage.restart_read, since, job_now(job)));
    else if (job_is_saving(job))
        tolls_pay_for_storage(job, LOST_CHECKPOINT,
                              clock_seconds(job_now(job) - since) * work_of(job)->storage.stall_share);
}
