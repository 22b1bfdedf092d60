#include "models/operations/scheduler.h"

#include "models/jobs/serving/deployment.h"
#include "sim/base/integers.h"

static int compare_jobs(const void *first, const void *second) {
    const Job *a = *(Job *const *)first, *b = *(Job *const *)second;
    if (a->spec.priority != b->spec.priority)
        return a->spec.priority > b->spec.priority ? -1 : 1;
    if (a->spec.arrival_s != b->spec.arrival_s)
        return a->spec.arrival_s < b->spec.arrival_s ? -1 : 1;
    if (a->spec.goes_first != b->spec.goes_first)
        return a->spec.goes_first ? -1 : 1;
    return a->placement.job < b->placement.job ? -1 : 1;
}

void scheduler_rank(Operations *operations) {
    LIST_EACH (job, operations->jobs)
        LIST_PUSH(operations->ranked, *job);
    if (operations->ranked.count)
        qsort(operations->ranked.items, operations->ranked.count, sizeof(Job *), compare_jobs);
}

void scheduler_wake(const Operations *operations) {
    LIST_EACH (job, operations->jobs)
        (*job)->may_fit = true;
}

static bool holds_gpus(const Job *job) {
    return job->placement.ranks.count > 0;
}

/* Jobs differ in what their GPUs must reach, so one that is of use to its holder may be of none to `job`. */
static bool is_of_use(const Job *job, const Job *holder, GpuId gpu) {
    const Seat seat = job->placement.roster->seats[gpu.index];
    return seat.job == holder->placement.job && seat.reach >= job->placement.request.reach;
}

/* Adds the GPUs of `other` that `job` can use to `freed`, or with a `sign` of -1 takes them off. True if `job` then
 * fits. */
static bool fits_with(const Job *job, const Job *other, int sign, int32_t *freed) {
    const Placement *theirs = &other->placement;
    if (theirs->request.reach == job->placement.request.reach) {
        for (size_t domain = 0; domain < job->spec.pool->domains.count; domain++)
            freed[domain] += sign * (int32_t)(theirs->held[domain] - theirs->held_unusable[domain]);
    } else {
        LIST_EACH (gpu, theirs->ranks)
            freed[pool_domain_of(job->spec.pool, *gpu)] += sign * is_of_use(job, other, *gpu);
    }
    return placement_capacity_with(&job->placement, freed) >= job->placement.request.least_gpus;
}

static void preempt(const Operations *operations, Job *victim, const Job *job) {
    if (!victim->preempted)
        JOURNAL(operations->setup.journal, queue_now(operations->setup.queue), "preempted", victim->spec.name,
                label_format("for %s", job->spec.name).text);
    victim->preemptions += !victim->preempted;
    victim->preempted = true;
}

/* A service gives up its last replicas at once, if that leaves it some.  */
static bool shed_for(const Operations *operations, Job *victim, const Job *job, const int32_t *freed) {
    const Placement *placement = &victim->placement;
    const uint32_t unit = placement->request.unit;
    if (!victim->deployment || victim->state != JOB_RUNNING)
        return false;
    int32_t *more = memory_copy(freed, job->spec.pool->domains.count, sizeof *more);
    uint32_t kept = (uint32_t)placement->ranks.count;
    for (bool fits = false; kept && !fits; fits = kept % unit == 0 && placement_capacity_with(&job->placement, more) >=
                                                                          job->placement.request.least_gpus) {
        kept--;
        const GpuId gpu = placement->ranks.items[kept];
        more[pool_domain_of(job->spec.pool, gpu)] += is_of_use(job, victim, gpu);
    }
    free(more);
    const uint32_t replicas = kept / unit;
    if (!replicas)
        return false;
    JOURNAL(operations->setup.journal, queue_now(operations->setup.queue), "preempted", victim->spec.name,
            label_format("for %s; it keeps %s", job->spec.name, label_plural(replicas, "replica").text).text);
    victim->preemptions++;
    deployment_shed(victim, replicas);
    return true;
}

/* True if there are jobs whose GPUs would make room. */
static bool claim_room(const Operations *operations, const Job *job) {
    JobList victims = {0};
    int32_t *freed = NULL;
    bool fits = false;
    for (size_t rank = operations->ranked.count;
         !fits && operations->ranked.items[--rank]->spec.priority < job->spec.priority;) {
        Job *other = operations->ranked.items[rank];
        if (other->spec.pool != job->spec.pool || !holds_gpus(other))
            continue;
        freed = freed ? freed : NEW(int32_t, job->spec.pool->domains.count);
        LIST_PUSH(victims, other);
        fits = fits_with(job, other, 1, freed);
    }
    fits = fits && placement_capacity(&job->placement) < job->placement.request.least_gpus;
    for (size_t i = victims.count; fits && i-- > 0;)
        if (!fits_with(job, victims.items[i], -1, freed)) {
            if (shed_for(operations, victims.items[i], job, freed))
                continue;
            fits_with(job, victims.items[i], 1, freed);
            preempt(operations, victims.items[i], job);
        }
    free(victims.items);
    free(freed);
    return fits;
}

static bool take_back(const Operations *operations) {
    bool freed = false;
    LIST_EACH (entry, operations->jobs) {
        Job *job = *entry;
        if (job->preempted)
            job_stop(job, (Stop){.cause = CAUSE_PLANNED, .purpose = "for a job of higher priority"});
        const bool stuck = operations->requeues && job->said_waiting && !job->held && !job->paused &&
                           placement_capacity(&job->placement) < job->placement.request.least_gpus;
        if (holds_gpus(job) && (job->state == JOB_DONE || ((job->preempted || stuck) && job->state == JOB_WAITING))) {
            job_release(job);
            job->preempted = false;
            freed = true;
        }
    }
    return freed;
}

/* For a job that could not be placed. True if that has freed or taken GPUs. */
static bool seek_room(const Operations *operations, Job *job) {
    if (operations->drains.holds_jobs) { /* GPUs are about to go, so it looks again once they have */
        job->may_fit = true;
        return false;
    }
    const uint32_t room = placement_room(&job->placement);
    /* Room that it has made stays its own, or a service would grow back into it. */
    job->claims = claim_room(operations, job) ||
                  (job->claims && placement_capacity(&job->placement) >= job->placement.request.least_gpus);
    return placement_room(&job->placement) > room || (!job->claims && job_place_short(job));
}

/* True if any job took GPUs. */
static bool place_in_pool(const Operations *operations, const Pool *pool) {
    bool changed = false, closed = false;
    LIST_EACH (entry, operations->ranked) {
        Job *job = *entry;
        if (job->spec.pool != pool || (closed && !holds_gpus(job)))
            continue;
        const bool looks = job->may_fit;
        job->yields = closed;
        changed = job_place(job) || changed;
        if (job->state == JOB_WAITING && looks && !job->held && !job->paused && !job->parked &&
            !job->awaits_recabling && !job->lacks_site) {
            changed = seek_room(operations, job) || changed;
        }
        closed = closed || (job->state == JOB_WAITING && (job->claims || operations->queue_policy == QUEUE_STRICT));
    }
    return changed;
}

void scheduler_place(const Operations *operations) {
    for (bool changed = true, first = true; changed; first = false) {
        if (take_back(operations) || !first)
            scheduler_wake(operations);
        changed = false;
        LIST_EACH (pool, operations->setup.cluster->pools)
            changed = place_in_pool(operations, pool) || changed;
        changed = take_back(operations) || changed;
    }
}
