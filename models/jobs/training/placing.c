/* How a training job takes GPUs, and builds its step on them. */
#include "models/jobs/training/training_state.h"

void placing_set_habits(Job *job) {
    const JobSpec *spec = &job->spec;
    Request *request = &job->placement.request;
    request->leaves_vacancies = spec->recovery == RECOVERY_SHRINK && training_of(job)->spec.batch_per_replica &&
                                request->one_block_per_domain && request->block % request->unit == 0 &&
                                !job->context->exact;
    request->resizes = nominal_resizes(spec, job->fabric) && !job->context->exact;
    request->keeps_shape = !spec->segment && spec->recovery != RECOVERY_DROP;
}

void placing_follow(Job *job, PlacementOutcome outcome) {
    TrainingWork *work = work_of(job);
    Placement *placement = &job->placement;
    if (outcome != PLACEMENT_MENDED || placement->moved_ranks.count)
        regroup_note_move(job);
    if (job->spec.recovery == RECOVERY_DROP) /* from now on it drops what it cannot fill */
        placement->request.least_gpus = job->pace.gpus;
    nominal_follow_placement(&work->step, &job->spec, placement, outcome, job->fabric, job->tenant,
                             job->context->exact);
    if (outcome != PLACEMENT_MENDED) {
        step_set_variation(work->step, pricing_nominal(job)->variation);
        work->declared_s = pricing_nominal(job)->routed_s;
    }
    drops_reset(job);
}

void placing_release(Job *job) {
    TrainingWork *work = work_of(job);
    step_destroy(work->step);
    work->step = NULL;
    pricing_drop_copy(job);
    if (!job->spec.gpus)
        job->placement.request.most_gpus = job->full_gpus;
    saves_release(job);
}

static void launch(Job *job) {
    job_enter(job, JOB_PLACED);
    work_of(job)->regroup.placed_at = job_now(job);
}

/* A job that stopped in order to move goes to the GPUs that it found best. */
static PlacementOutcome complete_or_gather(Job *job) {
    Placement *placement = &job->placement;
    Regroup *regroup = &work_of(job)->regroup;
    const PlacementOutcome outcome = placement_complete(placement);
    const bool gathers = outcome != PLACEMENT_FAILED && regroup->wanted;
    if (gathers)
        placement_gather(placement, regroup->best);
    regroup->holds_back = gathers && placement_size(placement) < placement_capacity(placement);
    regroup->wanted = false;
    return gathers ? PLACEMENT_NEW : outcome;
}

bool placing_place(Job *job) {
    relayout_before_placing(job);
    const PlacementOutcome outcome = complete_or_gather(job);
    if (outcome != PLACEMENT_FAILED) {
        job_take(job, outcome);
    } else if (job->placement.request.reach == REACH_EVERY_PLANE) {
        placement_require(&job->placement, job->spec.request.reach);
        job_wait_for(job, "some of its GPUs cannot reach each other, and too few have all their planes");
        return false;
    } else if (!drops_restart(job)) {
        job_wait_for_gpus(job);
        return false;
    }
    launch(job);
    return true;
}

/* Only a job that drops replicas starts short. One of a fixed size that has not started yet still takes its turn in the
 * queue, and goes short only for faults. */
bool placing_place_short(Job *job) {
    Placement *placement = &job->placement;
    if (job->spec.recovery != RECOVERY_DROP || job_holds_gpus(job) ||
        (job->spec.gpus && !job_has_started(job) && placement_capacity_unbroken(placement) < job->spec.gpus))
        return false;
    if (!job_take_short(job))
        return false;
    launch(job);
    return true;
}
