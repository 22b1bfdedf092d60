/* RL post-training, as a kind of job: its table, its placing, and the hooks that are too small for a file of their own.
 *
 * The loss of a trainer stops the job, which goes back to its checkpoint. If it has no spare then, and its roles are
 * apart, it restarts with fewer generators, and takes more as GPUs come free.
 *
 * Checked: in tests/models/jobs/rl/. */
#include "models/jobs/job_keys.h"
#include "models/jobs/rl/reading.h"
#include "models/jobs/rl/rl_state.h"
#include "models/telemetry/monitor/monitor.h"

static void price_healthy(Job *job) {
    RlWork *work = rl_work_of(job);
    work->healthy = healthy_price(&job->spec, job->fabric, job->context->exact);
    work->routed_s = rl_pricing_step_s(job, &work->healthy.routed, rl_replica_shape(rl_of(job))->replicas);
    work->power.gpus = 0;
}

static void create(Job *job, Document *document) {
    job->work = NEW(RlWork, 1);
    price_healthy(job);
    rl_work_of(job)->cycle = rl_healthy_cycle(job);
    saves_check_interval(job, rl_pricing_save_basis(job), document);
}

static void destroy(Job *job) {
    roles_destroy(rl_work_of(job)->roles);
    free(rl_work_of(job)->killed.items);
    free(job->work);
}

static void follow_phase(Job *job, uint32_t gpus) {
    if (gpus)
        price_healthy(job);
}

/* One that has not started yet takes its turn in the queue, and goes short only for faults, unless its generators take
 * whatever there is. */
static bool place_short(Job *job) {
    Placement *placement = &job->placement;
    if (rl_of(job)->mode == RL_COLOCATED || (!job_has_started(job) && !rl_of(job)->generator.takes_the_rest &&
                                             placement_capacity_unbroken(placement) < job->spec.gpus))
        return false;
    if (!job_take_short(job))
        return false;
    job_enter(job, JOB_PLACED);
    return true;
}

static void placed(Job *job, PlacementOutcome outcome) {
    RlWork *work = rl_work_of(job);
    if (outcome == PLACEMENT_NEW) {
        roles_destroy(work->roles);
        work->roles = roles_create(&job->spec, &job->placement.ranks, job->fabric, job->tenant, job->context->exact);
        step_set_variation(work->roles->step, work->healthy.variation);
    } else {
        roles_follow(work->roles, &job->placement);
    }
    rl_generators_reset(job);
    rl_power_seat(job);
}

static void released(Job *job) {
    roles_destroy(rl_work_of(job)->roles);
    rl_work_of(job)->roles = NULL;
    saves_release(job);
}

static void note_rank(Job *job, uint32_t rank) {
    roles_note_speed(rl_work_of(job)->roles, rank);
}

static void note_reach(Job *job, GpuId gpu) {
    const Seat seat = job->placement.roster->seats[gpu.index];
    if (seat.rank < rl_of(job)->trainer.gpus)
        saves_note_reach(job, gpu);
    else if (seat.reach == REACH_NONE)
        job_lose(job, job_gpu_part(job, gpu));
}

static void lose(Job *job, Part part) {
    const GpuRange gpus = job_gpus_behind(job, part);
    if (rl_trains_on(job, gpus))
        job_fail_with(job, part);
    else
        rl_generators_kill(job, gpus);
}

/* A generator that hangs is ended as one that has crashed. Its corrupt answers are only some more bad ones. */
static bool strike(Job *job, FaultId id, const Action *action) {
    const GpuRange gpus = pool_gpus_in(job->spec.pool, action->part.kind, action->part.index);
    if (rl_trains_on(job, gpus))
        return saves_strike(job, id, action);
    if (job_is_alive(job) && action->kind != FAULT_CORRUPTION)
        rl_generators_kill(job, gpus);
    return false;
}

static Activity activity(Job *job) {
    return rl_work_of(job)->activity;
}

static void accrue(Job *job, TimeNs since) {
    if (job->state == JOB_RUNNING)
        roles_count(rl_work_of(job)->roles, clock_seconds(job_now(job) - since) * job->pace.steps_per_s);
    saves_accrue(job, since);
}

static void publish(const Job *job, Monitor *monitor, JobView view) {
    view.saved_steps = saves_safe(job)->steps;
    view.unsaved_s -= saves_safe(job)->running_s;
    view.model = &rl_of(job)->trainer.training.llm;
    view.step_s = job->pace.actual_s;
    view.usual_step_s = rl_work_of(job)->routed_s;
    monitor_publish_job(monitor, job_index(job), view, job->placement.ranks.items, job->placement.ranks.count);
}

static double storage_Bps(const Job *job) {
    return saves_storage_Bps(job, rl_pricing_save_basis(job));
}

const WorkloadType rl_workload = {
    .name = "rl",
    .lockstep = true,

    .shared_params = {saving_params},
    .params = rl_params,
    .spec_size = sizeof(Rl),
    .read = rl_read,
    .reject_size = rl_split_reject,
    .create = create,
    .destroy = destroy,

    .place_short = place_short,
    .mend = rl_generators_mend,
    .placed = placed,
    .released = released,
    .needs_storage = saves_need_storage,

    .note_rank = note_rank,
    .note_reach = note_reach,
    .lose = lose,
    .strike = strike,
    .drop_cut_off = rl_generators_drop_cut_off,
    .share_without = rl_generators_share_without,
    .follow_phase = follow_phase,
    .on_timer = saves_on_timer,

    .save_basis = rl_pricing_save_basis,
    .save_before_stop = saves_before_stop,
    .stop_stall_s = saves_stop_stall_s,
    .checkpoint = saves_begin,
    .roll_back = saves_roll_back,

    .declare_pace = rl_pricing_declare,
    .price = rl_pricing_price,
    .activity = activity,
    .share_of_full_speed = rl_pricing_share_of_full_speed,
    .accrue = accrue,

    .publish = publish,
    .storage_Bps = storage_Bps,

    .metrics = rl_metrics,
    .describe = rl_result_describe,
    .explain_loss = rl_result_explain_loss,
    .summarise = rl_result_write,
    .list_assumed = rl_result_list_assumed,
};
