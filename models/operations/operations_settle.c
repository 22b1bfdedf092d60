/* Operations' part of the settling pass: it tells the jobs what has changed, and places and prices them. */
#include "models/operations/operations.h"

#include "models/cluster/conditions.h"
#include "models/fabric/storage_link.h"
#include "models/operations/eviction.h"
#include "models/operations/retirement.h"
#include "models/operations/scheduler.h"

void operations_advance(Operations *operations, TimeNs until) {
    for (TimeNs now; (now = job_queue_step(operations->job_queue, until)) != TIME_NEVER;)
        accounts_settle(&operations->accounts, &operations->context, operations->job_queue, now);
}

void operations_begin_instant(Operations *operations) {
    job_roll_dismiss(&operations->jobs, queue_now(operations->context.queue));
    if (job_queue_act(operations->job_queue))
        scheduler_wake(operations);
}

void operations_act(Operations *operations) {
    const JobContext *context = &operations->context;
    evictions_act(operations);
    pauses_act(&operations->pauses, context, operations->claims);
    retirement_act(operations->retirement);
    LIST_EACH (pool, context->cluster->pools)
        recabling_act(&operations->recablings[pool->index], context, context->fabrics[pool->index]);
    drains_act(&operations->drains, context);
}

static void accrue_jobs(const Operations *operations) {
    LIST_EACH (job, operations->jobs.present)
        job_accrue(*job);
}

/* It strikes every job on the part, each once. True if one of them takes it on, and will clear it. */
static bool strike(const Operations *operations, FaultId id, const Action *action) {
    const Roster *roster = &operations->allocation->rosters[action->part.pool];
    const GpuRange gpus = pool_gpus_in(roster->pool, action->part.kind, action->part.index);
    Worklist holders = worklist_create(operations->jobs.all.count);
    bool taken = false;
    for (uint32_t gpu = gpus.first; gpu < gpus.first + gpus.count; gpu++)
        if (job_queue_holds(operations->job_queue, roster->seats[gpu]))
            job_queue_strike(operations->job_queue, roster->seats[gpu], action);
        else if (roster->seats[gpu].job != NO_INDEX)
            worklist_add(&holders, roster->seats[gpu].job);
    LIST_EACH (job, holders.pending)
        if (job_strike(operations->jobs.all.items[*job], id, action))
            taken = true;
    worklist_destroy(&holders);
    return taken;
}

static void order_cure(const Operations *operations, FaultId id, const Action *action) {
    if (fault_traits[action->kind].needs_reset)
        faults_clear_after(operations->setup.faults, id, operations->gpu_reset_s);
    else if (fault_is_repaired(action->kind, action->every))
        repairs_open(operations->repairs, id, action);
}

static void attend_to_faults(const Operations *operations) {
    FaultId id;
    Action action;
    while (faults_next_new(operations->setup.faults, &id, &action)) {
        if (fault_strikes_job(action.kind) && !action.every && !strike(operations, id, &action))
            faults_clear_after(operations->setup.faults, id, 0);
        if (action.kind == FAULT_ECC_CONTAINED) /* to the job it is a crash */
            strike(operations, id, &(Action){.kind = FAULT_CRASH, .part = action.part, .cause = action.cause});
        if (action.duration_s == 0 && !operations->context.manual)
            order_cure(operations, id, &action);
    }
}

void operations_cordon(Operations *operations, Part tray, bool cordoned) {
    accrue_jobs(operations);
    allocation_set_bar(operations->allocation, tray, BAR_CORDON, cordoned);
    scheduler_wake(operations);
}

void operations_rewire(Operations *operations, const Pool *pool, const Fabric *design) {
    Fabric *fabric = operations->setup.fabrics[pool->index];
    accrue_jobs(operations);
    fabric_rewire(fabric, design);
    random_faults_follow_fabric(operations->setup.random, pool);
    operations->context.stop_rates[pool->index] = random_faults_stop_rates(operations->setup.random, pool);
    allocation_follow_wiring(operations->allocation, pool);
    LIST_EACH (job, operations->jobs.all)
        if ((*job)->fabric == fabric)
            job_follow_phase(*job);
    scheduler_wake(operations);
}

void operations_follow_caps(const Operations *operations) {
    accrue_jobs(operations);
    LIST_EACH (job, operations->jobs.all)
        job_follow_phase(*job);
}

/* An NVLink that is cut kills the processes that use it. */
static void follow_severed_links(const Operations *operations, const Pool *pool) {
    const Fabric *fabric = operations->setup.fabrics[pool->index];
    LIST_EACH (severed, fabric->severed) {
        if (allocation_effect_of_losing(operations->allocation, pool, severed->kind) == LOSS_SURVIVED)
            continue;
        const bool joins_racks = links_kind(fabric->links, severed->link) == LINK_RACK;
        job_queue_sever(
            operations->job_queue, pool,
            pool_gpus_in(pool, joins_racks ? PART_RACK : PART_GPU, links_number(fabric->links, severed->link)),
            joins_racks);
        LIST_EACH (job, operations->jobs.present)
            if ((*job)->fabric == fabric && traffic_uses_link(fabric->traffic, (*job)->tenant, severed->link))
                job_lose(*job, (Part){.pool = pool->index, .kind = severed->kind, .index = severed->index});
    }
}

/* How many of `gpus`, from the first on, hold consecutive ranks of one job. */
static uint32_t count_consecutive(const Seat *seats, const uint32_t *gpus, size_t most) {
    const Seat first = seats[gpus[0]];
    uint32_t count = 1;
    while (count < most && seats[gpus[count]].job == first.job && seats[gpus[count]].rank == first.rank + count)
        count++;
    return count;
}

/* A cap changes the clock of every GPU, so a job hears of whole runs of its ranks. */
static void tell_jobs_of_clocks(const Operations *operations, const Pool *pool) {
    const Seat *seats = operations->allocation->rosters[pool->index].seats;
    const uint32_t *gpus = pool->clocks.changed.pending.items;
    for (size_t at = 0, end = pool->clocks.changed.pending.count; at < end;) {
        const Seat seat = seats[gpus[at]];
        GpuRange ranks = {.first = seat.rank, .count = 1};
        if (job_queue_holds(operations->job_queue, seat)) {
            job_queue_note_gpu(operations->job_queue, seat);
        } else if (seat.job != NO_INDEX) {
            ranks.count = count_consecutive(seats, gpus + at, end - at);
            job_note_clocks(operations->jobs.all.items[seat.job], ranks);
        }
        at += ranks.count;
    }
}

static void follow_clocks(const Operations *operations) {
    job_queue_tell_facility(operations->job_queue);
    facility_settle_clocks(operations->setup.facility);
    LIST_EACH (pool, operations->setup.cluster->pools) {
        telemetry_note_clocks(operations->setup.telemetry, pool);
        tell_jobs_of_clocks(operations, pool);
        worklist_clear(&pool->clocks.changed);
    }
}

/* It goes round again when a job's pricing changes what the others see, or sends the job to be placed again. After a
 * few rounds only a job that must be placed again counts, so that paces need not converge. */
static void place_and_price(Operations *operations) {
    enum { MOST_PACE_ROUNDS = 4 };
    bool again = true;
    for (int round = 1; again; round++) {
        scheduler_place(operations);
        follow_clocks(operations);
        again = job_queue_follow_gpus(operations->job_queue);
        if (again)
            scheduler_wake(operations);
        LIST_EACH (job, operations->jobs.present)
            job_declare_pace(*job);
        LIST_EACH (pool, operations->setup.cluster->pools)
            traffic_settle(operations->setup.fabrics[pool->index]->traffic);
        LIST_EACH (job, operations->jobs.present)
            if (job_price(*job) && (round < MOST_PACE_ROUNDS || (*job)->state == JOB_WAITING))
                again = true;
    }
    LIST_EACH (job, operations->jobs.present)
        (*job)->cut_off_starts = 0;
}

/* Storage that is down is no matter of pace: writes to it are lost, and reads wait for it. */
static void follow_storage(const Operations *operations) {
    const Cluster *cluster = operations->setup.cluster;
    const double share =
        conditions_health(cluster->site.conditions, PART_STORAGE, cluster_single(cluster, PART_STORAGE).index);
    for (size_t pool = 0; share > 0 && pool < cluster->pools.count; pool++)
        storage_link_set_share(operations->setup.fabrics[pool], share);
}

void operations_settle(Operations *operations) {
    size_t count;
    const HealthChange *changes = conditions_changes(operations->setup.cluster->site.conditions, &count);
    for (size_t i = 0; i < count; i++)
        if (changes[i].condition == CONDITION_IMPAIRED && part_is_single(changes[i].kind))
            scheduler_wake(operations);
    for (size_t job = 0; count && job < operations->jobs.present.count; job++)
        job_disturb(operations->jobs.present.items[job]);
    accrue_jobs(operations);
    follow_storage(operations);
    attend_to_faults(operations);
    LIST_EACH (pool, operations->setup.cluster->pools) {
        follow_severed_links(operations, pool);
        if (allocation_settle(operations->allocation, pool))
            scheduler_wake(operations);
    }
    if (job_queue_follow_gpus(operations->job_queue))
        scheduler_wake(operations);
    place_and_price(operations);
    job_queue_settle(operations->job_queue);
    LIST_EACH (job, operations->jobs.present)
        if (job_is_freshly_priced(*job))
            facility_set_activity(operations->setup.facility, job_index(*job), job_activity(*job));
    accounts_settle(&operations->accounts, &operations->context, operations->job_queue,
                    queue_now(operations->context.queue));
}
