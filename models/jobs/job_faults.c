/* What faults do to a job: they kill it, or stall it. */
#include "models/cluster/part_tree.h"
#include "models/jobs/job_life.h"

static void roll_back(Job *job, const Progress *latest) {
    if (job->spec.type->roll_back) {
        job->spec.type->roll_back(job, latest);
        return;
    }
    ledger_roll_back(&job->ledger, &(Progress){0});
    tolls_pay_for_stops(job);
}

static void die(Job *job, Cause cause, const char *reason, const Progress *latest) {
    const double before_s = job->ledger.kept.running_s;
    if (job_hangs(job))
        faults_clear_after(job->context->faults, job->stall.hang, 0);
    job->record.interruptions++;
    job->context->tolls[cause].interruptions++;
    job->record.blamed = cause;
    job_set_hold(job, HOLD_OPERATOR, job->context->manual);
    roll_back(job, latest);
    NOTE(job, "interrupted", "%s; %s of work is rolled back", reason,
         units_format(before_s - job->ledger.kept.running_s, UNIT_TIME).text);
}

void job_fail(Job *job, Cause cause, const char *reason, const Progress *latest) {
    die(job, cause, reason, latest);
    job_enter(job, JOB_WAITING);
}

void job_interrupt(Job *job, Cause cause, const char *reason) {
    die(job, cause, reason, NULL);
    job_enter(job, JOB_UNDETECTED);
    job_set_timer(job, random_draw(&job->detect_stream, &job->context->detect));
}

void job_fail_with(Job *job, Part part) {
    job_interrupt(job, faults_blame(job->context->faults),
                  label_format("by the loss of %s", pool_part_name(job->spec.pool, part.kind, part.index).text).text);
}

GpuRange job_gpus_behind(const Job *job, Part part) {
    const Cluster *cluster = job->context->cluster;
    while (!part_tree_gpus(cluster, part).count)
        part = part_tree_parent(cluster, part);
    return part_tree_gpus(cluster, part);
}

void job_lose(Job *job, Part part) {
    if (job_is_alive(job) && job->spec.type->lose)
        job->spec.type->lose(job, part);
}

void job_note_gpu(Job *job, GpuId gpu, Reach before) {
    const Seat seat = job->placement.roster->seats[gpu.index];
    job_note_speed(job, seat.rank);
    placement_note(&job->placement, gpu, before);
    if (job->spec.type->note_reach)
        job->spec.type->note_reach(job, gpu);
    else if (seat.reach == REACH_NONE)
        job_lose(job, job_gpu_part(job, gpu));
}

static void stall(Job *job, Stall how, Cause cause, double longest_s) {
    how.before = job->state == JOB_STALLED ? job->stall.before : job->state;
    job->stall = how;
    job->record.stalls++;
    job->record.blamed = cause;
    job_enter(job, JOB_STALLED);
    job_set_timer(job, longest_s);
}

static bool can_stall(const Job *job) {
    return job_state_may_follow(job->state, JOB_STALLED);
}

static bool waits_for_link(const Job *job) {
    return job->state == JOB_STALLED && job->stall.kind == STALL_FLAP;
}

void job_pause(Job *job, Cause cause, double seconds) {
    if (can_stall(job) && (job->state != JOB_STALLED || waits_for_link(job)))
        stall(job, (Stall){.kind = STALL_PAUSE}, cause, seconds);
}

static bool drops_cut_off(Job *job, Cause cause) {
    return job->spec.type->drop_cut_off && job->spec.type->drop_cut_off(job, cause);
}

void job_end_stall(Job *job) {
    const Cause cause = job->record.blamed;
    switch (job->stall.kind) {
    case STALL_HANG:
        job_fail(job, cause, "by a hang, when its watchdog timed out", NULL);
        break;
    case STALL_PAUSE:
        job_enter(job, job->stall.before);
        break;
    case STALL_FLAP:
        if (!drops_cut_off(job, cause))
            job_interrupt(job, cause, "by a link that stayed down beyond the retry window");
        else if (waits_for_link(job)) /* it had no need to pause for what it dropped */
            job_enter(job, job->stall.before);
        break;
    }
}

void job_follow_stall(Job *job, bool cut_off) {
    const JobContext *context = job->context;
    if (!cut_off) {
        if (waits_for_link(job) || (job_hangs(job) && !faults_is_active(context->faults, job->stall.hang))) {
            NOTE(job, "resumed", "with nothing lost but the time");
            job_enter(job, job->stall.before);
        }
    } else if (!faults_flapping(context->faults)) {
        if (!drops_cut_off(job, faults_blame(context->faults)))
            job_interrupt(job, faults_blame(context->faults), "by a fault in the fabric that cut it off");
    } else if (can_stall(job) && job->state != JOB_STALLED) {
        NOTE(job, "stalled", "a link is down, and its transfers retry");
        stall(job, (Stall){.kind = STALL_FLAP}, faults_blame(context->faults), context->retry_window_s);
    }
}

bool job_strike_whole(Job *job, FaultId id, const Action *action) {
    const JobContext *context = job->context;
    if (action->kind == FAULT_CRASH && job_is_alive(job))
        job_interrupt(job, action->cause,
                      label_format("by a crash on %s", cluster_part_name(context->cluster, action->part).text).text);
    if (action->kind != FAULT_HANG || !can_stall(job) || job_hangs(job))
        return false;
    stall(job, (Stall){.kind = STALL_HANG, .hang = id}, action->cause, context->hang_timeout_s);
    return true;
}

bool job_strike(Job *job, FaultId id, const Action *action) {
    return job->spec.type->strike && job->spec.type->strike(job, id, action);
}
