/* Going on without the replicas that have lost a GPU, as in fault-tolerant HSDP (arXiv:2602.00277).
 *
 * The others pause, lose no work, and keep their batch. A replica takes spares as soon as there are any, and works
 * again a restart later. Replicas that share experts or FSDP shards go and come together.
 *
 * Ignores: the shorter gradient ring, and that a replica which is out draws less power. While such a replica is
 * cut off from the fabric, the step keeps the time that it had before. */
#include "models/operations/job_state.h"

static uint32_t unit_count(const Job *job) {

    const uint32_t units = job->pace.gpus / job->spec.request.unit;
    REQUIRE(units);
    return units;
}

static uint32_t unit_of(const Job *job, uint32_t rank) {
    return rank / training_lockstep_gpus(&job->spec.training) % unit_count(job);
}

bool drops_apply(const Job *job) {
    return job->spec.recovery == RECOVERY_DROP && job_is_alive(job) && job->state != JOB_RESTARTING;
}

void drops_reset(Job *job) {
    free(job->rejoins);
    job->rejoins = job->spec.recovery == RECOVERY_DROP ? NEW(TimeNs, unit_count(job)) : NULL;
    job->missing = job->rejoining = job->gaps_seen = 0;
}

static void on_rejoin(void *owner, uint32_t id) {
    (void)owner; /* the settling pass that follows counts them again */
    (void)id;
}

static void count(Job *job) {
    job->missing = job->rejoining = 0;
    for (uint32_t unit = 0; unit < unit_count(job); unit++) {
        job->missing += job->rejoins[unit] == TIME_NEVER;
        job->rejoining += job->rejoins[unit] != TIME_NEVER && job->rejoins[unit] > job_now(job);
    }
}

/* Returns how many of them were working. */
static uint32_t mark(Job *job, TimeNs back) {
    const Placement *placement = &job->placement;
    REQUIRE(job->rejoins);
    TimeNs *before = memory_copy(job->rejoins, unit_count(job), sizeof *before);
    uint32_t lost = 0;
    for (uint32_t unit = 0; unit < unit_count(job); unit++)
        job->rejoins[unit] = before[unit] == TIME_NEVER ? back : before[unit];
    LIST_EACH (rank, placement->moved_ranks)
        job->rejoins[unit_of(job, *rank)] = back;
    LIST_EACH (block, placement->broken_blocks)
        for (uint32_t rank = *block * placement->request.block;
             rank < (*block + 1) * placement->request.block && rank < job->pace.gpus; rank++)
            if (!placement_is_usable(placement, rank))
                job->rejoins[unit_of(job, rank)] = TIME_NEVER;
    for (uint32_t unit = 0; unit < unit_count(job); unit++)
        lost += before[unit] <= job_now(job) && job->rejoins[unit] != before[unit];
    free(before);
    return lost;
}

static void fill_gaps(Job *job) {
    Placement *placement = &job->placement;
    placement_mend(placement);
    step_move_ranks(job->step, placement->moved_ranks.items, placement->moved_ranks.count);
    job_hand_over(job);
}

bool drops_mend(Job *job) {
    Placement *placement = &job->placement;
    const bool flap =
        faults_flapping(job->context->faults) && roster_held_up(placement->roster, placement->job) == job->pace.gpus;
    if ((!placement->gaps && !job->missing) || (flap && !job->missing))
        return false;
    fill_gaps(job);
    const bool mended = placement->moved_ranks.count || placement->gaps < job->gaps_seen;
    const TimeNs back = clock_after(job_now(job), mended ? job_draw_restart_s(job) : 0);
    const uint32_t lost = mark(job, back);
    job->gaps_seen = placement->gaps;
    if (mended)
        queue_schedule(job->context->queue, (Event){back, PRIORITY_JOB, 0, on_rejoin, job});
    count(job);
    if (lost && job->missing + job->rejoining == unit_count(job)) {
        job_interrupt(job, faults_blame(job->context->faults), "by the loss of its last replica");
    } else if (lost) {
        job->dropped += lost * job->spec.request.unit / training_replica_gpus(&job->spec.training);
        NOTE(job, "dropped", "it goes on without %s", label_plural((double)lost * job->spec.request.unit, "GPU").text);
        stalls_pause(job, job->context->drop_pause_s);
    }
    return placement->moved_ranks.count > 0;
}

bool drops_restart(Job *job) {
    Placement *placement = &job->placement;
    if (job->spec.recovery != RECOVERY_DROP || !job->step)
        return false;
    fill_gaps(job);
    drops_reset(job);
    mark(job, job_now(job));
    job->gaps_seen = placement->gaps;
    count(job);
    return job->missing < unit_count(job);
}

StepTime drops_price(Job *job) {
    const StepTime time = step_price(job->step);
    if (isfinite(time.actual_s))
        job->whole_time = time;
    return job->missing && job->whole_time.actual_s > 0 ? job->whole_time : time;
}

void drops_scale(Job *job, Pace *pace) {
    if (!job->missing && !job->rejoining)
        return;
    count(job);
    const double units = unit_count(job), working = 1 - (job->missing + job->rejoining) / units;
    pace->step_tokens *= working;
    pace->credited *= working;
    for (LostCause cause = 0; cause < LOST_CAUSES; cause++)
        pace->lost[cause] *= working;
    pace->lost[LOST_WAITING] = job->missing / units;
    pace->lost[LOST_RESTART] = job->rejoining / units;
}
