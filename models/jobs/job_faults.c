/* What faults do to a job: they kill it, stall it, or spoil its work unseen. */
#include "models/cluster/part_tree.h"
#include "models/jobs/job_state.h"
#include "models/jobs/serving/deployment.h"

static void die(Job *job, Cause cause, const char *reason, const Progress *latest) {
    const double before_s = job->ledger.kept.running_s;
    if (job->state == JOB_STALLED && job->stall.is_hang)
        faults_clear_after(job->context->faults, job->stall.hang, 0);
    job->interruptions++;
    job->context->tolls[cause].interruptions++;
    job->blamed = cause;
    job->stopping = job->regroup.wanted = false;
    job->parked = job->context->manual;
    saves_roll_back(job, latest);
    NOTE(job, "interrupted", "%s; %s of work is rolled back", reason,
         units_format(before_s - job->ledger.kept.running_s, UNIT_TIME).text);
    job_enter(job, JOB_WAITING);
}

void job_kill(Job *job, bool parked) {
    job_accrue(job);
    if (job_is_alive(job) && !job->deployment)
        die(job, CAUSE_PLANNED, "by the operator", NULL);
    job_enter(job, JOB_WAITING);
    job->parked = parked;
}

void job_interrupt(Job *job, Cause cause, const char *reason) {
    die(job, cause, reason, NULL);
    job_enter(job, JOB_UNDETECTED);
    job_set_timer(job, random_draw(&job->detect_stream, &job->context->detect));
}

/* The GPUs whose processes die with a GPU, with one of its NVLinks, or with a switch or an engine in its rack. */
static GpuRange gpus_behind(const Cluster *cluster, Part part) {
    while (!part_tree_gpus(cluster, part).count)
        part = part_tree_parent(cluster, part);
    return part_tree_gpus(cluster, part);
}

void job_lose(Job *job, PartKind kind, uint32_t index) {
    if (!job_is_alive(job) || job->spec.kind == JOB_SYNTHETIC)
        return;
    const Label name = pool_part_name(job->spec.pool, kind, index);
    const bool drained =
        kind == PART_GPU && job->placement.roster->cordoned[pool_tray_of(job->spec.pool, (GpuId){.index = index})];
    if (job->deployment)
        deployment_lose_part(job, (Part){.pool = job->spec.pool->index, .kind = kind, .index = index},
                             drained ? "to a drain" : label_format("with %s", name.text).text);
    else if (drops_apply(job))
        drops_kill(job, gpus_behind(job->context->cluster,
                                    (Part){.pool = job->spec.pool->index, .kind = kind, .index = index}));
    else
        job_interrupt(job, faults_blame(job->context->faults), label_format("by the loss of %s", name.text).text);
}

void job_note_gpu(Job *job, GpuId gpu, Reach before) {
    const Seat seat = job->placement.roster->seats[gpu.index];
    job_note_clock(job, seat.rank);
    placement_note(&job->placement, gpu, before);
    /* One that serves may yet outlast a flap of its port. */
    if (job->deployment && !placement_is_usable(&job->placement, seat.rank) &&
        !(seat.reach > REACH_NONE && faults_flapping(job->context->faults)))
        job_lose(job, PART_GPU, gpu.index);
    if (seat.reach > REACH_NONE || drops_apply(job) || job->deployment)
        return;
    job_lose(job, PART_GPU, gpu.index);
    saves_note_loss(job, gpu);
}

static void stall(Job *job, Stall how, Cause cause, double longest_s) {
    how.before = job->state == JOB_STALLED ? job->stall.before : job->state;
    job->stall = how;
    job->stalls++;
    job->blamed = cause;
    job_enter(job, JOB_STALLED);
    job_set_timer(job, longest_s);
}

void stalls_pause(Job *job, Cause cause, double seconds) {
    if (job->state != JOB_STALLED || !(job->stall.is_pause || job->stall.is_hang))
        stall(job, (Stall){.cause = LOST_DETECT, .is_pause = true}, cause, seconds);
}

void stalls_run_out(Job *job) {
    const bool was_pause = job->stall.is_pause;
    if (job->stall.is_hang)
        die(job, job->blamed, "by a hang, when its watchdog timed out", NULL);
    else if (!was_pause && !drops_give_up_cut_off(job, job->blamed))
        job_interrupt(job, job->blamed, "by a link that stayed down beyond the retry window");
    else if (job->state == JOB_STALLED && job->stall.is_pause == was_pause) /* no pause for a drop has followed */
        job_enter(job, job->stall.before);
}

bool stalls_follow(Job *job, bool cut_off) {
    const JobContext *context = job->context;
    const bool stalled = job->state == JOB_STALLED;
    if (cut_off && !faults_flapping(context->faults)) {
        if (!drops_give_up_cut_off(job, faults_blame(context->faults)))
            job_interrupt(job, faults_blame(context->faults), "cut off by a fault in the fabric");
    } else if (cut_off && !stalled && job->state != JOB_RESTARTING) {
        NOTE(job, "stalled", "a link is down, and its transfers retry");
        stall(job, (Stall){.cause = LOST_NETWORK}, faults_blame(context->faults), context->retry_window_s);
    } else if (!cut_off && stalled && !job->stall.is_pause &&
               !(job->stall.is_hang && faults_is_active(context->faults, job->stall.hang))) {
        NOTE(job, "resumed", "with nothing lost but the time");
        job_enter(job, job->stall.before);
    }
    return cut_off;
}

static void on_corruption_found(void *owner, uint32_t fault) {
    Job *job = owner;
    Taint *taint = job->taints.items;
    while (taint->fault.index != fault)
        taint++;
    const Taint found = *taint;
    *taint = job->taints.items[--job->taints.count];
    job_accrue(job);
    const bool was_done = job->state == JOB_DONE;
    if (was_done) { /* its result is worthless, and it queues again */
        ledger_stop(&job->ledger, &job->pace, (Holding){0}, LOST_DETECT, clock_seconds(job_now(job)) - job->finished_s);
        job->finished_s = NAN;
    }
    if (was_done || job_is_alive(job))
        die(job, faults_cause(job->context->faults, found.fault), "for silent corruption", &found.clean);
    else
        saves_roll_back(job, &found.clean);
    faults_clear(job->context->faults, found.fault);
    if (!cluster_is_down(job->context->cluster, found.tray))
        faults_evict(job->context->faults, found.tray, faults_cause(job->context->faults, found.fault));
}

/* Only what is in storage is kept for long enough to go back to. */
static void taint(Job *job, FaultId id, Part part) {
    const JobContext *context = job->context;
    RandomStream stream = random_stream(hash_mix(context->seed, (uint64_t)job_now(job)), "corruption",
                                        cluster_part_name(context->cluster, part).text);
    const Part tray = part.kind == PART_GPU
                          ? (Part){.pool = part.pool,
                                   .kind = PART_TRAY,
                                   .index = pool_tray_of(job->spec.pool, (GpuId){.index = part.index})}
                          : part;
    LIST_PUSH(job->taints, (Taint){.fault = id, .tray = tray, .clean = job->saves.safe[TIER_STORAGE]});
    queue_schedule(context->queue,
                   (Event){.time = clock_after(job_now(job), random_draw(&stream, &context->corruption_detect)),
                           .priority = PRIORITY_FAULT,
                           .id = id.index,
                           .handler = on_corruption_found,
                           .owner = job});
}

bool job_strike(Job *job, FaultId id, const Action *action) {
    if (job->deployment && job_is_alive(job) && action->kind == FAULT_HANG)
        return deployment_hang(job, action->part, id);
    if (job->deployment && job_is_alive(job) && action->kind == FAULT_CRASH)
        deployment_lose_part(job, action->part, "to a crash");
    if (!job_trains(job) || (action->kind != FAULT_CORRUPTION && !job_is_alive(job)) ||
        (action->kind == FAULT_HANG && job->state == JOB_STALLED && job->stall.is_hang))
        return false;
    if (action->kind == FAULT_CORRUPTION)
        taint(job, id, action->part);
    else if (action->kind == FAULT_CRASH)
        job_interrupt(
            job, action->cause,
            label_format("by a crash on %s", cluster_part_name(job->context->cluster, action->part).text).text);
    else if (job->state != JOB_RESTARTING)
        stall(job, (Stall){.cause = LOST_DETECT, .is_hang = true, .hang = id}, action->cause,
              job->context->hang_timeout_s);
    return action->kind == FAULT_CORRUPTION || job->state == JOB_STALLED;
}
