#include "models/operations/eviction.h"

#include "sim/integers.h"

/* The whole tray, unless another job runs on it. */
static Part part_to_evict(const Job *job, Part gpu) {
    const Pool *pool = job->spec.pool;
    const Part tray = {gpu.pool, PART_TRAY, pool_tray_of(pool, (GpuId){gpu.index})};
    const GpuRange gpus = pool_gpus_in(pool, PART_TRAY, tray.index);
    for (uint32_t i = gpus.first; i < gpus.first + gpus.count; i++) {
        const uint32_t holder = job->placement.roster->seats[i].job;
        if (holder != NO_INDEX && holder != job->placement.job)
            return gpu;
    }
    return tray;
}

static void set_reach(Job *job, GpuId gpu, Reach reach) {
    const Seat seat = job->placement.roster->seats[gpu.index];
    roster_set(job->placement.roster, gpu, (Seat){seat.job, seat.rank, reach});
    if (seat.job == job->placement.job)
        placement_note(&job->placement, gpu, seat.reach);
}

/* Tries it on the roster, and puts the roster back. */
static bool fits_without_evictions(Job *job) {
    LIST_EACH (eviction, job->evictions) {
        const GpuRange gpus = pool_gpus_in(job->spec.pool, eviction->part.kind, eviction->part.index);
        for (GpuId gpu = {gpus.first}; gpu.index < gpus.first + gpus.count; gpu.index++)
            set_reach(job, gpu, REACH_NONE);
    }
    const bool fits = placement_capacity(&job->placement) >= job->pace.gpus;
    LIST_EACH (eviction, job->evictions) {
        const GpuRange gpus = pool_gpus_in(job->spec.pool, eviction->part.kind, eviction->part.index);
        for (GpuId gpu = {gpus.first}; gpu.index < gpus.first + gpus.count; gpu.index++)
            set_reach(job, gpu, fabric_reach(job->fabric, gpu));
    }
    return fits;
}

static void consider(const Operations *operations, const SlowAlert *alert) {
    const OperationsSetup *setup = &operations->setup;
    const uint32_t holder = operations->rosters[alert->gpu.pool].seats[alert->gpu.index].job;
    if (holder == NO_INDEX || operations->policy != POLICY_EVICT)
        return;
    Job *job = operations->jobs.items[holder];
    if (job->spec.kind != JOB_TRAINING)
        return;
    const Part part = part_to_evict(job, alert->gpu);
    LIST_EACH (eviction, job->evictions)
        if (eviction->part.kind == part.kind && eviction->part.index == part.index) {
            eviction->mistaken = eviction->mistaken && alert->mistaken;
            return;
        }
    LIST_PUSH(job->evictions, (Eviction){part, alert->mistaken});
    if (fits_without_evictions(job))
        return;
    job->evictions.count--;
    JOURNAL(setup->journal, queue_now(setup->queue), "tolerated", cluster_part_name(setup->cluster, alert->gpu).text,
            "there is no spare to replace it");
}

void eviction_act(Operations *operations) {
    for (SlowAlert alert; telemetry_next_alert(operations->setup.telemetry, &alert);)
        consider(operations, &alert);
    LIST_EACH (entry, operations->jobs) {
        Job *job = *entry;
        if (job->evictions.count)
            job_stop(job);
        if (job->state != JOB_WAITING)
            continue;
        LIST_EACH (eviction, job->evictions) {
            faults_evict(operations->setup.faults, eviction->part);
            job->evicted++;
            job->wrongly_evicted += eviction->mistaken;
        }
        job->evictions.count = 0;
    }
}
