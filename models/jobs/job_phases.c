/* What a phase of an expansion changes for a job: its full size, and what its work is credited at.
 *
 * Checked: against sites that are built so at once, in tests/models/expansion/phasing_test.c. */
#include "models/jobs/job_life.h"
#include "sim/base/integers.h"

/* Takes over `roster`. */
static uint32_t capacity_on(Request request, Roster roster) {
    request.most_gpus = MOST_GPUS;
    Placement placement = placement_create(request, 0, &roster);
    const uint32_t gpus = placement_capacity(&placement);
    placement_destroy(&placement);
    roster_destroy(&roster);
    return gpus;
}

static bool takes_all(const Job *job) {
    return job->spec.type->lockstep && !job->spec.gpus;
}

/* 0 if the phase is too small for it. A job that takes all GPUs was sized on every rack of the run, and in each phase
 * leaves as many to its spares and to the jobs before it. */
static uint32_t size_in_phase(const Job *job) {
    Request request = job->spec.request;
    if (job->fabric->wiring.racks == pool_racks(job->spec.pool))
        return request.most_gpus;
    request.least_gpus = takes_all(job) ? job->spec.fewest_gpus : request.least_gpus;
    const uint32_t served = capacity_on(request, roster_create_served(job->fabric)),
                   whole = takes_all(job) ? capacity_on(request, roster_create(job->spec.pool)) : 0,
                   left_to_others = whole - smaller(whole, request.most_gpus);
    if (served < request.least_gpus)
        return 0;
    return smaller(request.most_gpus, served >= left_to_others + request.least_gpus ? served - left_to_others : served);
}

static void resize(Job *job, uint32_t gpus) {
    Request *request = &job->placement.request;
    const uint32_t held = (uint32_t)job->placement.ranks.count;
    job->full_gpus = gpus;
    job->lack.counted_at_version = UINT64_MAX;
    if (!job_has_started(job) && !held)
        job->pace.gpus = gpus;
    if (!takes_all(job))
        return;
    job->spec.request.least_gpus = smaller(job->spec.request.least_gpus, gpus);
    request->most_gpus = larger(gpus, held);
    if (!held)
        request->least_gpus = job->spec.request.least_gpus;
}

void job_follow_phase(Job *job) {
    if (job->state == JOB_DONE)
        return;
    const uint32_t gpus = size_in_phase(job);
    job_disturb(job);
    if (gpus)
        resize(job, gpus);
    if (job->spec.type->follow_phase)
        job->spec.type->follow_phase(job, gpus);
}

bool job_needs_network(const Job *job) {
    const GpuList *ranks = &job->placement.ranks;
    if (!job->spec.type->lockstep)
        return false;
    LIST_EACH (gpu, *ranks)
        if (pool_domain_of(job->spec.pool, *gpu) != pool_domain_of(job->spec.pool, ranks->items[0]))
            return true;
    return job->placement.request.reach >= REACH_ALL;
}
