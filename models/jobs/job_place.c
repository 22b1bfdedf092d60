/* How a job takes GPUs, and gives them back. */
#include "models/jobs/job_life.h"
#include "sim/base/integers.h"

void job_note_look(Job *job) {
    job->openings_seen = job->context->roll->openings;
}

void job_look_again(Job *job) {
    job->openings_seen = UINT64_MAX;
}

void job_wait_for(Job *job, const char *reason) {
    if (!job_was_refused(job)) {
        NOTE(job, "waiting", "%s", reason);
        job->refused_since = job_now(job);
    }
    job_enter(job, JOB_WAITING);
    job_note_look(job);
}

void job_wait_for_gpus(Job *job) {
    if (job_was_refused(job))
        job_note_look(job);
    else
        job_wait_for(
            job,
            label_format("only %s can be placed", label_plural(placement_capacity(&job->placement), "GPU").text).text);
}

bool job_give_up_start(Job *job) {
    Placement *placement = &job->placement;
    job->cut_off_starts++;
    if (placement->vacant.count) {
        placement->afresh = true;
    } else if (placement->request.reach < REACH_EVERY_PLANE) {
        placement_require(placement, REACH_EVERY_PLANE); /* such GPUs always have a plane in common */
    } else {
        job_wait_for(job, "some of its GPUs cannot reach each other");
        return false;
    }
    job_enter(job, JOB_WAITING);
    return true;
}

void job_hand_over(const Job *job) {
    allocation_hand_over(job->context->allocation, &job->placement);
}

void job_take(Job *job, PlacementOutcome outcome) {
    job->pace.gpus = placement_size(&job->placement);
    if (job->spec.type->placed)
        job->spec.type->placed(job, outcome);
    job_hand_over(job);
}

bool job_take_short(Job *job) {
    Placement *placement = &job->placement;
    placement->request.least_gpus = job->spec.fewest_gpus;
    const PlacementOutcome outcome = placement_complete(placement);
    placement->request.least_gpus = job->spec.request.least_gpus;
    if (outcome == PLACEMENT_FAILED)
        return false;
    job_take(job, outcome);
    return true;
}

void job_ask_for(Job *job, uint32_t gpus) {
    Request *request = &job->placement.request;
    REQUIRE(job->spec.type->shed && gpus >= request->least_gpus && gpus <= job->spec.request.most_gpus);
    job->sizes_itself = true;
    if (!job_holds_gpus(job))
        job->pace.gpus = smaller(gpus, job->full_gpus);
    if (gpus == request->most_gpus)
        return;
    request->most_gpus = gpus;
    job->lack.counted_at_version = UINT64_MAX;
    job_look_again(job);
}

void job_give_back(Job *job, uint32_t gpus) {
    job->spec.type->shed(job, gpus);
    job->pace.gpus = gpus;
    placement_shrink(&job->placement, gpus);
    job_hand_over(job);
}

void job_release(Job *job) {
    placement_release(&job->placement);
    job->placement.request.least_gpus = job->spec.request.least_gpus;
    job_set_hold(job, HOLD_PREEMPTION, false);
    job_hand_over(job);
    if (job->spec.type->released)
        job->spec.type->released(job);
}

/* NULL if the site is ready for it to start. */
static const char *what_site_lacks(const Job *job) {
    const WorkloadType *type = job->spec.type;
    if (job_site_lacks(job, PART_MANAGER))
        return "the management plane is down";
    if (type->needs_storage && type->needs_storage(job) && job_site_lacks(job, PART_STORAGE))
        return "its checkpoint is in storage, which is down";
    return NULL;
}

static bool place_whole(Job *job) {
    const PlacementOutcome outcome = placement_complete(&job->placement);
    if (outcome == PLACEMENT_FAILED) {
        job_wait_for_gpus(job);
        return false;
    }
    job_take(job, outcome);
    job_enter(job, JOB_PLACED);
    return true;
}

bool job_place(Job *job, bool may_grow) {
    const WorkloadType *type = job->spec.type;
    if (job_is_alive(job))
        return type->mend && type->mend(job, may_grow);
    if (job->state != JOB_WAITING || !job_may_fit(job) || job->holds)
        return false;
    const char *lacking = what_site_lacks(job);
    job->lack.waits_for_site = lacking != NULL;
    if (lacking) {
        job_wait_for(job, lacking);
        return false;
    }
    return type->place ? type->place(job) : place_whole(job);
}

bool job_place_short(Job *job) {
    return job->spec.type->place_short && job->spec.type->place_short(job);
}
