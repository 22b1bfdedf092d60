/* How a job takes GPUs, and gives them back. */
#include "models/jobs/job_state.h"
#include "models/jobs/serving/deployment.h"

void job_wait_for(Job *job, const char *reason) {
    if (!job->said_waiting)
        NOTE(job, "waiting", "%s", reason);
    job_enter(job, JOB_WAITING);
    job->said_waiting = true;
    job->may_fit = false;
}

static void follow_holder(const Job *job, GpuId gpu) {
    const uint32_t holder = job->placement.roster->seats[gpu.index].job;
    telemetry_watch(job->context->telemetry,
                    (Part){.pool = job->spec.pool->index, .kind = PART_GPU, .index = gpu.index}, holder != NO_INDEX);
    facility_assign(job->context->facility, job->spec.pool, gpu, holder);
}

void job_hand_over(const Job *job) {
    LIST_EACH (gpu, job->placement.released)
        follow_holder(job, *gpu);
    LIST_EACH (gpu, job->placement.taken)
        follow_holder(job, *gpu);
}

void job_release(Job *job) {
    step_destroy(job->step);
    job->step = NULL;
    placement_release(&job->placement);
    job->placement.request.least_gpus = job->spec.request.least_gpus;
    if (job_trains(job) && !job->spec.gpus)
        job->placement.request.most_gpus = job->full_gpus;
    job_hand_over(job);
    if (job->state == JOB_WAITING && job_trains(job))
        saves_roll_back(job, &job->saves.safe[TIER_STORAGE]);
}

static void follow_placement(Job *job, PlacementOutcome outcome) {
    const Placement *placement = &job->placement;
    if (outcome == PLACEMENT_NEW || placement->moved_ranks.count)
        regroup_note_move(job);
    job->pace.gpus = placement_size(placement);
    if (job->spec.recovery == RECOVERY_DROP) /* from now on it drops what it cannot fill */
        job->placement.request.least_gpus = job->pace.gpus;
    if (job->deployment) {
        deployment_follow_placement(job);
    } else if (!job_trains(job)) {
        burn_destroy(&job->burn);
        job->burn = burn_create(job->pace.gpus);
        for (uint32_t rank = 0; rank < job->pace.gpus; rank++)
            job_note_clock(job, rank);
    } else if (outcome == PLACEMENT_NEW) {
        step_destroy(job->step);
        job->step = nominal_create_step(&job->spec, &placement->ranks, job->fabric, job->tenant, job->context->exact);
        step_set_variation(job->step, job_nominal(job)->variation);
        job->declared_s = job_nominal(job)->routed_s;
    } else {
        step_move_ranks(job->step, placement->moved_ranks.items, placement->moved_ranks.count);
    }
    job_hand_over(job);
    drops_reset(job);
}

static bool site_is_ready(Job *job) {
    job->lacks_site =
        job_site_lacks(job, PART_MANAGER) || (job_storage_has_checkpoint(job) && job_site_lacks(job, PART_STORAGE));
    if (!job->lacks_site)
        return true;
    job_wait_for(job, job_site_lacks(job, PART_MANAGER) ? "the management plane is down"
                                                        : "its checkpoint is in storage, which is down");
    return false;
}

static void start(Job *job) {
    job_enter(job, job->started && job_trains(job) ? JOB_RESTARTING : JOB_RUNNING);
    job->just_placed = true;
    job->placed_at = job_now(job);
}

bool job_place(Job *job) {
    Placement *placement = &job->placement;
    if (drops_apply(job))
        return drops_mend(job);
    if (job->deployment && job->state == JOB_RUNNING)
        return deployment_mend(job);
    if (job->state != JOB_WAITING || !job->may_fit || job->held || job->paused || job->parked ||
        job->awaits_recabling || !site_is_ready(job))
        return false;
    PlacementOutcome outcome = placement_complete(placement);
    const bool gathers = outcome != PLACEMENT_FAILED && job->regroup.wanted;
    if (gathers) {
        placement_gather(placement, job->regroup.best);
        outcome = PLACEMENT_NEW;
    }
    job->regroup.holds_back = gathers && placement_size(placement) < placement_capacity(placement);
    job->regroup.wanted = false;
    if (outcome == PLACEMENT_FAILED && placement->request.reach == REACH_EVERY_PLANE) {
        placement_require(placement, job->spec.request.reach);
        job_wait_for(job, "some of its GPUs cannot reach each other, and too few have all their planes");
        return false;
    }
    if (outcome == PLACEMENT_FAILED && !drops_restart(job)) {
        job_wait_for(
            job, label_format("only %s can be placed", label_plural(placement_capacity(placement), "GPU").text).text);
        return false;
    }
    if (outcome != PLACEMENT_FAILED)
        follow_placement(job, outcome);
    start(job);
    return true;
}

/* A job of a fixed size that has not started yet still takes its turn in the queue, and goes short only for faults. */
bool job_place_short(Job *job) {
    Placement *placement = &job->placement;
    if (job->spec.recovery != RECOVERY_DROP || placement->ranks.count ||
        (job->spec.gpus && !job->started && placement_capacity_unbroken(placement) < job->spec.gpus))
        return false;
    placement->request.least_gpus = job->spec.fewest_gpus;
    const PlacementOutcome outcome = placement_complete(placement);
    placement->request.least_gpus = job->spec.request.least_gpus;
    if (outcome == PLACEMENT_FAILED)
        return false;
    follow_placement(job, outcome);
    start(job);
    return true;
}
