#include "models/operations/eviction.h"

#include "sim/base/integers.h"

/* Only compute slows with a GPU, and it is rarely less than this share of a step. */
#define COMPUTE_SHARE 0.5

/* The whole tray, unless another job runs on it. */
static Part part_to_evict(const Job *job, Part gpu) {
    const Pool *pool = job->spec.pool;
    const Part tray = {.pool = gpu.pool, .kind = PART_TRAY, .index = pool_tray_of(pool, (GpuId){.index = gpu.index})};
    const GpuRange gpus = pool_gpus_in(pool, PART_TRAY, tray.index);
    for (uint32_t i = gpus.first; i < gpus.first + gpus.count; i++) {
        const uint32_t holder = job->placement.roster->seats[i].job;
        if (holder != NO_INDEX && holder != job->placement.job)
            return gpu;
    }
    return tray;
}

/* Marks the GPUs of its pool that the job has decided to evict. The caller frees the marks. */
static bool *mark_leaving(const Job *job) {
    bool *leaving = NEW(bool, pool_gpus(job->spec.pool));
    LIST_EACH (eviction, job->evictions) {
        const GpuRange gpus = pool_gpus_in(job->spec.pool, eviction->part.kind, eviction->part.index);
        for (uint32_t gpu = gpus.first; gpu < gpus.first + gpus.count; gpu++)
            leaving[gpu] = true;
    }
    return leaving;
}

/* The size that it could have without those GPUs. */
static uint32_t capacity_without_evictions(const Job *job) {
    const Pool *pool = job->spec.pool;
    const Placement *placement = &job->placement;
    int32_t *freed = NEW(int32_t, pool->domains.count);
    bool *leaving = mark_leaving(job);
    LIST_EACH (eviction, job->evictions) {
        const GpuRange gpus = pool_gpus_in(pool, eviction->part.kind, eviction->part.index);
        for (GpuId gpu = {.index = gpus.first}; gpu.index < gpus.first + gpus.count; gpu.index++) {
            const Seat seat = placement->roster->seats[gpu.index];
            freed[pool_domain_of(pool, gpu)] -= leaving[gpu.index] && seat.reach >= placement->request.reach &&
                                                (seat.job == NO_INDEX || seat.job == placement->job);
            leaving[gpu.index] = false;
        }
    }
    const uint32_t gpus = placement_capacity_with(placement, freed);
    free(leaving);
    free(freed);
    return gpus;
}

/* The share of its replicas that the job would be left with. */
static double share_left(const Job *job) {
    const uint32_t gpus = capacity_without_evictions(job);
    if (gpus >= job->pace.gpus || job->spec.recovery != RECOVERY_DROP)
        return gpus >= job->placement.request.least_gpus ? (double)gpus / job->pace.gpus : 0;
    bool *leaving = mark_leaving(job);
    const double share = drops_share_left(job, leaving);
    free(leaving);
    return share;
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
    LIST_PUSH(job->evictions, (Eviction){.part = part, .mistaken = alert->mistaken});
    if (share_left(job) >= 1 - COMPUTE_SHARE * (1 - alert->score))
        return;
    job->evictions.count--;
    JOURNAL(setup->journal, queue_now(setup->queue), "tolerated", cluster_part_name(setup->cluster, alert->gpu).text,
            "there is no spare to replace it");
}

/* A job that is dead must first be found so. */
static bool makes_way(Job *job) {
    bool *leaving = mark_leaving(job);
    const bool ready = job_make_way(job, leaving, CAUSE_PLANNED);
    free(leaving);
    return ready && job->state != JOB_UNDETECTED;
}

void eviction_act(Operations *operations) {
    for (SlowAlert alert; telemetry_next_alert(operations->setup.telemetry, &alert);)
        consider(operations, &alert);
    LIST_EACH (entry, operations->jobs) {
        Job *job = *entry;
        if (!job->evictions.count || !makes_way(job))
            continue;
        LIST_EACH (eviction, job->evictions) {
            faults_evict(operations->setup.faults, eviction->part, CAUSE_PLANNED);
            job->evicted++;
            job->wrongly_evicted += eviction->mistaken;
        }
        job->evictions.count = 0;
    }
}
