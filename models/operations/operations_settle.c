/* Operations' part of the settling pass: it tells the jobs what has changed, and places and prices them. */
#include "models/operations/operations.h"

#include "models/cluster/conditions.h"
#include "models/operations/eviction.h"
#include "models/operations/scheduler.h"

void operations_act(Operations *operations) {
    eviction_act(operations);
    drains_act(&operations->drains, &operations->jobs, operations->rosters, operations->setup.faults);
}

/* It strikes every job on the part, each once. One that nobody takes on is over at once. */
static void strike(const Operations *operations, FaultId id, const Action *action) {
    const Roster *roster = &operations->rosters[action->part.pool];
    const GpuRange gpus = pool_gpus_in(roster->pool, action->part.kind, action->part.index);
    Worklist holders = worklist_create(operations->jobs.count);
    bool taken = false;
    for (uint32_t gpu = gpus.first; gpu < gpus.first + gpus.count; gpu++)
        if (roster->seats[gpu].job != NO_INDEX)
            worklist_add(&holders, roster->seats[gpu].job);
    LIST_EACH (job, holders.pending)
        taken = job_strike(operations->jobs.items[*job], id, action) || taken;
    if (!taken)
        faults_clear_after(operations->setup.faults, id, 0);
    worklist_destroy(&holders);
}

/* A slow part is repaired only if it is evicted, which takes it down. */
static void attend_to_faults(const Operations *operations) {
    FaultId id;
    Action action;
    while (faults_next_new(operations->setup.faults, &id, &action))
        if (fault_strikes_job(action.kind) && !action.every)
            strike(operations, id, &action);
        else if (action.duration_s == 0 && action.kind != FAULT_GPU_SLOW && action.kind != FAULT_LINK_DEGRADED &&
                 action.kind != FAULT_SWAPPED_CABLE && !operations->context.manual)
            repairs_open(operations->repairs, id, &action);
}

static void follow_gpu(const Operations *operations, const Fabric *fabric, Roster *roster, GpuId gpu) {
    const Seat seat = roster->seats[gpu.index];
    roster_set(roster, gpu,
               (Seat){seat.job, seat.rank,
                      pool_withholds(roster->pool, PART_GPU, gpu.index) ? REACH_NONE : fabric_reach(fabric, gpu)});
    if (seat.job != NO_INDEX)
        job_note_gpu(operations->jobs.items[seat.job], gpu, seat.reach);
}

void operations_cordon(Operations *operations, Part tray, bool cordoned) {
    Roster *roster = &operations->rosters[tray.pool];
    const GpuRange gpus = pool_gpus_in(roster->pool, PART_TRAY, tray.index);
    LIST_EACH (job, operations->jobs)
        job_accrue(*job);
    roster->cordoned[tray.index] = cordoned;
    for (uint32_t gpu = gpus.first; gpu < gpus.first + gpus.count; gpu++)
        follow_gpu(operations, operations->setup.fabrics[tray.pool], roster, (GpuId){gpu});
    scheduler_wake(operations);
}

static void follow_changes(const Operations *operations, const Pool *pool) {
    const Fabric *fabric = operations->setup.fabrics[pool->index];
    Roster *roster = &operations->rosters[pool->index];
    size_t count;
    const HealthChange *changes = conditions_changes(pool->conditions, &count);
    bool returned = false;
    LIST_EACH (severed, fabric->severed)
        LIST_EACH (job, operations->jobs)
            if ((*job)->fabric == fabric && traffic_uses_link(fabric->traffic, (*job)->tenant, severed->link))
                job_lose(*job, severed->kind, severed->index);
    for (size_t i = 0; i < count; i++) {
        if (changes[i].kind == PART_GPU)
            follow_gpu(operations, fabric, roster, (GpuId){changes[i].index});
        returned = returned || changes[i].before == 0;
    }
    LIST_EACH (gpu, fabric->touched_gpus)
        follow_gpu(operations, fabric, roster, *gpu);
    LIST_EACH (tray, pool->withheld.changed)
        for (uint32_t each = pool->platform->gpus_per_tray, gpu = *tray * each; gpu < (*tray + 1) * each; gpu++)
            follow_gpu(operations, fabric, roster, (GpuId){gpu});
    if (returned || pool->withheld.changed.count)
        scheduler_wake(operations);
}

static void follow_clocks(const Operations *operations) {
    facility_settle_clocks(operations->setup.facility);
    LIST_EACH (pool, operations->setup.cluster->pools) {
        LIST_EACH (gpu, pool->clocks.changed.pending) {
            const Seat seat = operations->rosters[pool->index].seats[*gpu];
            telemetry_note_clock(operations->setup.telemetry, (Part){pool->index, PART_GPU, *gpu});
            if (seat.job != NO_INDEX)
                job_note_clock(operations->jobs.items[seat.job], seat.rank);
        }
        worklist_clear(&pool->clocks.changed);
    }
}

/* It goes round again when a job's pricing changes what the others see, or sends it to be placed again. After a few
 * rounds only the latter counts, so that paces need not converge. */
static void place_and_price(const Operations *operations) {
    enum { MOST_PACE_ROUNDS = 4 };
    for (int round = 1, again = true; again; round++) {
        again = false;
        scheduler_place(operations);
        follow_clocks(operations);
        LIST_EACH (job, operations->jobs)
            job_declare_pace(*job);
        LIST_EACH (pool, operations->setup.cluster->pools)
            traffic_settle(operations->setup.fabrics[pool->index]->traffic);
        LIST_EACH (job, operations->jobs)
            again = (job_price(*job) && (round < MOST_PACE_ROUNDS || (*job)->state == JOB_WAITING)) || again;
    }
}

void operations_settle(Operations *operations) {
    size_t count;
    const HealthChange *changes = conditions_changes(operations->setup.cluster->site.conditions, &count);
    for (size_t i = 0; i < count; i++)
        if (part_is_single(changes[i].kind))
            scheduler_wake(operations);
    LIST_EACH (job, operations->jobs)
        job_accrue(*job);
    attend_to_faults(operations);
    LIST_EACH (pool, operations->setup.cluster->pools)
        follow_changes(operations, pool);
    place_and_price(operations);
    LIST_EACH (job, operations->jobs)
        facility_set_activity(operations->setup.facility, (*job)->placement.job, job_activity(*job));
    accounts_settle(&operations->accounts, &operations->context, &operations->jobs, operations->rosters);
}
