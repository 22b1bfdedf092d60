/* Going on without the replicas that have lost a GPU or a link, as in fault-tolerant HSDP (arXiv:2602.00277).
 *
 * The others pause, lose no work, and keep their batch. A replica takes spares as soon as there are any, unless
 * they are so far off that they would slow the others by more than it adds, and works again a restart later.
 * Replicas that share experts or FSDP shards go and come together, as one unit.
 *
 * Ignores: the shorter gradient ring, and that a replica which is out draws less power.
 * Checked: against timelines worked out by hand, in tests/models/jobs/training/drop_test.c. */
#include "models/jobs/training/training_state.h"

static uint32_t unit_count(const Job *job) {
    const uint32_t units = job->pace.gpus / job->spec.request.unit;
    REQUIRE(units);
    return units;
}

static uint32_t unit_of(const Job *job, uint32_t rank) {
    return rank / training_lockstep_gpus(training_of(job)) % unit_count(job);
}

bool drops_apply(const Job *job) {
    return job->spec.recovery == RECOVERY_DROP && job_is_alive(job);
}

void drops_destroy(Drops *drops) {
    free(drops->rejoins);
    free(drops->left_out);
    free(drops->killed.items);
}

void drops_reset(Job *job) {
    Drops *drops = &work_of(job)->drops;
    if (job->spec.recovery != RECOVERY_DROP)
        return;
    free(drops->rejoins);
    drops->rejoins = NEW(TimeNs, unit_count(job));
    drops->left_out =
        drops->left_out ? drops->left_out : NEW(bool, job->spec.request.most_gpus / job->spec.request.unit);
    drops->missing = drops->rejoining = drops->gaps_seen = 0;
    drops->killed.count = 0;
}

static void count(Job *job) {
    Drops *drops = &work_of(job)->drops;
    drops->missing = drops->rejoining = 0;
    for (uint32_t unit = 0; unit < unit_count(job); unit++) {
        drops->missing += drops->rejoins[unit] == TIME_NEVER;
        drops->rejoining += drops->rejoins[unit] != TIME_NEVER && drops->rejoins[unit] > job_now(job);
    }
}

/* Takes out the units that have a gap. Those that were missing, moved or killed are to be `back` then. Returns how many
 * of all these were working. */
static uint32_t mark(Job *job, TimeNs back) {
    const Placement *placement = &job->placement;
    TimeNs *rejoins = work_of(job)->drops.rejoins;
    REQUIRE(rejoins);
    TimeNs *before = memory_copy(rejoins, unit_count(job), sizeof *before);
    uint32_t lost = 0;
    for (uint32_t unit = 0; unit < unit_count(job); unit++)
        rejoins[unit] = before[unit] == TIME_NEVER ? back : before[unit];
    LIST_EACH (rank, placement->moved_ranks)
        rejoins[unit_of(job, *rank)] = back;
    LIST_EACH (rank, work_of(job)->drops.killed)
        rejoins[unit_of(job, *rank)] = back;
    LIST_EACH (block, placement->broken_blocks)
        for (uint32_t place = *block * placement->request.block;
             place < (*block + 1) * placement->request.block && place < job->pace.gpus; place++) {
            const uint32_t rank = placement_rank_at(placement, place);
            if (!placement_is_usable(placement, rank))
                rejoins[unit_of(job, rank)] = TIME_NEVER;
        }
    for (uint32_t unit = 0; unit < unit_count(job); unit++)
        lost += before[unit] <= job_now(job) && rejoins[unit] != before[unit];
    free(before);
    work_of(job)->drops.killed.count = 0;
    work_of(job)->drops.gaps_seen = placement->gaps;
    count(job);
    return lost;
}

double drops_share_working_on(const Job *job, const GpuList *gpus) {
    const Placement *placement = &job->placement;
    Worklist broken = worklist_create(unit_count(job));
    for (uint32_t rank = 0; rank < gpus->count; rank++)
        if (placement->roster->seats[gpus->items[rank].index].reach < placement->request.reach)
            worklist_add(&broken, unit_of(job, rank));
    const double share = 1 - (double)broken.pending.count / unit_count(job);
    worklist_destroy(&broken);
    return share;
}

static void fill_gaps(Job *job) {
    Placement *placement = &job->placement;
    placement_mend_in_place(placement);
    if (placement->gaps && regroup_far_spares_pay(job))
        placement_mend_by_moving(placement);
    step_move_ranks(work_of(job)->step, placement->moved_ranks.items, placement->moved_ranks.count);
    job_hand_over(job);
}

static void drop_and_refill(Job *job, Cause cause) {
    const Placement *placement = &job->placement;
    const Drops *drops = &work_of(job)->drops;
    fill_gaps(job);
    const bool restarts = placement->moved_ranks.count || drops->killed.count || placement->gaps < drops->gaps_seen;
    const TimeNs back = clock_after(job_now(job), restarts ? job_draw_restart_s(job) : 0);
    const uint32_t lost = mark(job, back);
    if (restarts)
        job_context_set_alarm(job->context, back);
    if (lost && drops->missing + drops->rejoining == unit_count(job)) {
        job_interrupt(job, cause, "by the loss of its last replica");
    } else if (lost) {
        job->record.dropped += training_replicas(training_of(job), lost * job->spec.request.unit);
        job->record.blamed = cause;
        NOTE(job, "dropped", "it goes on without %s", label_plural((double)lost * job->spec.request.unit, "GPU").text);
        job_pause(job, cause, job->context->drop_pause_s);
    }
    if (placement->moved_ranks.count)
        regroup_note_move(job);
}

bool drops_mend(Job *job, bool may_grow) {
    const Placement *placement = &job->placement;
    (void)may_grow; /* it grows only by restarting */
    if (!drops_apply(job))
        return false;
    const bool may_outlast_flap =
        faults_flapping(job->context->faults) && roster_held_up(placement->roster, placement->job) == job->pace.gpus;
    if (!work_of(job)->drops.missing && !work_of(job)->drops.killed.count && (!placement->gaps || may_outlast_flap))
        return false;
    drop_and_refill(job, faults_blame(job->context->faults));
    return placement->moved_ranks.count > 0;
}

void drops_kill(Job *job, GpuRange gpus) {
    job_disturb(job);
    for (uint32_t gpu = gpus.first; gpu < gpus.first + gpus.count; gpu++) {
        const Seat seat = job->placement.roster->seats[gpu];
        if (seat.job == job_index(job))
            LIST_PUSH(work_of(job)->drops.killed, seat.rank);
    }
}

bool drops_give_up_cut_off(Job *job, Cause cause) {
    if (!drops_apply(job))
        return false;
    if (!job->placement.gaps)
        placement_require(&job->placement, REACH_EVERY_PLANE); /* such GPUs always have a plane in common */
    if (!job->placement.gaps)
        return false;
    drop_and_refill(job, cause);
    return true;
}

double drops_share_left(const Job *job, const bool *leaving) {
    if (job->spec.recovery != RECOVERY_DROP)
        return 0;
    bool *hit = NEW(bool, unit_count(job));
    double working = 0, left = 0;
    for (uint32_t rank = 0; rank < job->pace.gpus; rank++)
        if (leaving[job->placement.ranks.items[rank].index])
            hit[unit_of(job, rank)] = true;
    for (uint32_t unit = 0; unit < unit_count(job); unit++) {
        const bool works = work_of(job)->drops.rejoins[unit] <= job_now(job);
        working += works;
        left += works && !hit[unit];
    }
    free(hit);
    return left / fmax(1, working);
}

bool drops_restart(Job *job) {
    if (job->spec.recovery != RECOVERY_DROP || !work_of(job)->step)
        return false;
    fill_gaps(job);
    if (job->placement.moved_ranks.count)
        regroup_note_move(job);
    drops_reset(job);
    mark(job, job_now(job));
    return work_of(job)->drops.missing < unit_count(job);
}

/* A unit that is out holds nobody back, however slow its GPUs are. */
static void leave_out(Job *job, uint32_t unit, bool out) {
    const uint32_t width = training_lockstep_gpus(training_of(job));
    for (uint32_t first = unit * width; first < job->pace.gpus; first += unit_count(job) * width)
        for (uint32_t rank = first; rank < first + width; rank++) {
            step_set_speed(work_of(job)->step, rank, 1);
            if (!out)
                step_note_speed(work_of(job)->step, rank);
        }
    work_of(job)->drops.left_out[unit] = out;
}

StepTime drops_price(Job *job) {
    const Drops *drops = &work_of(job)->drops;
    if (!drops->rejoins)
        return step_price(work_of(job)->step);
    count(job);
    for (uint32_t unit = 0; unit < unit_count(job); unit++)
        if (drops->rejoins[unit] > job_now(job) || drops->left_out[unit])
            leave_out(job, unit, drops->rejoins[unit] > job_now(job));
    return drops->missing ? step_price_connected(work_of(job)->step) : step_price(work_of(job)->step);
}

void drops_scale(const Job *job, Pace *pace) {
    const Drops *drops = &work_of(job)->drops;
    if (!drops->missing && !drops->rejoining)
        return;
    const double units = unit_count(job), working = 1 - (drops->missing + drops->rejoining) / units;
    pace->step_tokens *= working;
    pace->credited *= working;
    for (LostCause cause = 0; cause < LOST_CAUSES; cause++)
        pace->lost[cause] *= working;
    pace->lost[LOST_SHRUNK] += drops->missing / units;
    pace->lost[LOST_RESTART] = drops->rejoining / units;
}
