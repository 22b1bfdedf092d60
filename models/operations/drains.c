#include "models/operations/drains.h"

#include "sim/integers.h"

/* Stops the training jobs on a part, and with `holds` keeps them from starting again. True if any is still alive. */
static bool is_busy(Part part, const JobList *jobs, const Roster *rosters, bool holds) {
    const GpuRange gpus =
        part.kind <= PART_GPU ? pool_gpus_in(rosters[part.pool].pool, part.kind, part.index) : (GpuRange){0};
    bool busy = false;
    for (uint32_t gpu = gpus.first; gpu < gpus.first + gpus.count; gpu++) {
        const Seat seat = rosters[part.pool].seats[gpu];
        Job *job = seat.job == NO_INDEX || seat.reach == REACH_NONE ? NULL : jobs->items[seat.job];
        if (!job || job->spec.kind != JOB_TRAINING)
            continue;
        job_stop(job);
        job->held = job->held || holds;
        busy = busy || job_is_alive(job);
    }
    return busy;
}

void drains_act(Drains *drains, const JobList *jobs, const Roster *rosters, Faults *faults) {
    for (size_t job = 0; drains->holds_jobs && job < jobs->count; job++)
        jobs->items[job]->held = false;
    size_t kept = 0;
    for (size_t at = 0; at < drains->pending.count; at++) {
        const DrainOrder order = drains->pending.items[at];
        if (is_busy(order.part, jobs, rosters, false) && is_busy(order.part, jobs, rosters, true))
            drains->pending.items[kept++] = order;
        else
            order.handler(order.owner, order.id, faults_drain(faults, order.part));
    }
    drains->pending.count = kept;
    drains->holds_jobs = kept > 0;
}
