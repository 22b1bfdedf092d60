#include "models/operations/eviction.h"

#include "models/jobs/workload_type.h"

/* Only compute slows with a GPU, and it is rarely less than this share of a step. */
#define COMPUTE_SHARE 0.5

typedef struct {
    Part part;
    bool mistaken;
} Eviction;

typedef LIST(Eviction) EvictionList;

struct Evictions {
    EvictionList *pending; /* for each job: those that are decided, and wait for it to stop */
    size_t jobs;
};

Evictions *evictions_create(size_t jobs) {
    Evictions *evictions = NEW(Evictions, 1);
    *evictions = (Evictions){.pending = NEW(EvictionList, jobs), .jobs = jobs};
    return evictions;
}

void evictions_destroy(Evictions *evictions) {
    if (!evictions)
        return;
    for (size_t job = 0; job < evictions->jobs; job++)
        free(evictions->pending[job].items);
    free(evictions->pending);
    free(evictions);
}

/* The whole tray, unless another job runs on it. */
static Part part_to_evict(const Job *job, Part gpu) {
    const Pool *pool = job->spec.pool;
    const Part tray = {.pool = gpu.pool, .kind = PART_TRAY, .index = pool_tray_of(pool, (GpuId){.index = gpu.index})};
    const GpuRange gpus = pool_gpus_in(pool, PART_TRAY, tray.index);
    for (uint32_t i = gpus.first; i < gpus.first + gpus.count; i++) {
        const uint32_t holder = job->placement.roster->seats[i].job;
        if (holder != NO_INDEX && holder != job_index(job))
            return gpu;
    }
    return tray;
}

/* Marks the GPUs of its pool that are to be evicted. The caller frees the marks. */
static bool *mark_leaving(const Job *job, const EvictionList *pending) {
    bool *leaving = NEW(bool, pool_gpus(job->spec.pool));
    LIST_EACH (eviction, *pending) {
        const GpuRange gpus = pool_gpus_in(job->spec.pool, eviction->part.kind, eviction->part.index);
        for (uint32_t gpu = gpus.first; gpu < gpus.first + gpus.count; gpu++)
            leaving[gpu] = true;
    }
    return leaving;
}

/* The size that it could have without those GPUs. */
static uint32_t capacity_without_evictions(const Job *job, const EvictionList *pending) {
    const Pool *pool = job->spec.pool;
    const Placement *placement = &job->placement;
    int32_t *freed = NEW(int32_t, pool->domains.count);
    bool *leaving = mark_leaving(job, pending);
    LIST_EACH (eviction, *pending) {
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
static double share_left(const Job *job, const EvictionList *pending) {
    const uint32_t gpus = capacity_without_evictions(job, pending);
    if (gpus >= job->pace.gpus || job->spec.recovery != RECOVERY_DROP)
        return gpus >= job->placement.request.least_gpus ? (double)gpus / job->pace.gpus : 0;
    bool *leaving = mark_leaving(job, pending);
    const double share = job_share_without(job, leaving);
    free(leaving);
    return share;
}

static void consider(const Operations *operations, const SlowAlert *alert) {
    const OperationsSetup *setup = &operations->setup;
    Job *job = operations_holder(operations, alert->gpu.pool, (GpuId){.index = alert->gpu.index});
    if (!job || !job->spec.type->lockstep || operations->policy != POLICY_EVICT)
        return;
    EvictionList *pending = &operations->evictions->pending[job_index(job)];
    const Part part = part_to_evict(job, alert->gpu);
    LIST_EACH (eviction, *pending)
        if (eviction->part.kind == part.kind && eviction->part.index == part.index) {
            eviction->mistaken = eviction->mistaken && alert->mistaken;
            return;
        }
    LIST_PUSH(*pending, (Eviction){.part = part, .mistaken = alert->mistaken});
    if (share_left(job, pending) >= 1 - COMPUTE_SHARE * (1 - alert->score))
        return;
    pending->count--;
    JOURNAL(setup->journal, queue_now(setup->queue), "tolerated", cluster_part_name(setup->cluster, alert->gpu).text,
            "there is no spare to replace it");
}

/* A job that is dead must first be found so. */
static bool makes_way(Job *job, const EvictionList *pending) {
    bool *leaving = mark_leaving(job, pending);
    const bool ready = job_make_way(job, leaving, CAUSE_PLANNED);
    free(leaving);
    return ready && job->state != JOB_UNDETECTED;
}

void evictions_act(Operations *operations) {
    for (SlowAlert alert; telemetry_next_alert(operations->setup.telemetry, &alert);)
        consider(operations, &alert);
    LIST_EACH (entry, operations->jobs.present) {
        Job *job = *entry;
        EvictionList *pending = &operations->evictions->pending[job_index(job)];
        if (!pending->count || !makes_way(job, pending))
            continue;
        LIST_EACH (eviction, *pending) {
            faults_evict(operations->setup.faults, eviction->part, CAUSE_PLANNED);
            job_count_eviction(job, eviction->mistaken);
        }
        pending->count = 0;
    }
}
