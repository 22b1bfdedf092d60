/* Operations' part of the settling pass: it tells the jobs what has changed, and places and prices them. */
#include "models/operations/operations.h"

#include "models/cluster/conditions.h"
#include "models/cluster/part_tree.h"
#include "models/fabric/storage_link.h"
#include "models/operations/eviction.h"
#include "models/operations/retirement.h"
#include "models/operations/scheduler.h"

void operations_act(Operations *operations) {
    eviction_act(operations);
    pauses_act(&operations->pauses, &operations->context, &operations->ranked);
    retirement_act(operations->retirement);
    LIST_EACH (pool, operations->setup.cluster->pools)
        recabling_act(&operations->recablings[pool->index], &operations->context, &operations->jobs,
                      operations->setup.fabrics[pool->index]);
    drains_act(&operations->drains, &operations->context, &operations->jobs, operations->rosters);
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

static void attend_to_faults(const Operations *operations) {
    FaultId id;
    Action action;
    while (faults_next_new(operations->setup.faults, &id, &action))
        if (fault_strikes_job(action.kind) && !action.every)
            strike(operations, id, &action);
        else if (action.duration_s == 0 && fault_is_repaired(action.kind, action.every) && !operations->context.manual)
            repairs_open(operations->repairs, id, &action);
}

/* The switches within an HGX tray are no switch trays, and their loss always stops a job. */
static LossEffect effect_of_losing(const Operations *operations, const Pool *pool, PartKind kind) {
    if (kind == PART_NVSWITCH_UPLINK)
        return operations->context.engine_loss;
    return kind == PART_NVSWITCH && pool->parts[kind].parent == PART_RACK ? operations->context.switch_tray_loss
                                                                          : LOSS_STOPS;
}

static bool rack_is_disabled(const Operations *operations, const Pool *pool, uint32_t rack) {
    static const PartKind kinds[] = {PART_NVSWITCH, PART_NVSWITCH_UPLINK};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (effect_of_losing(operations, pool, kinds[i]) != LOSS_DISABLES)
            continue;
        const uint32_t each = pool->parts[kinds[i]].count / pool_racks(pool);
        for (uint32_t part = rack * each; part < (rack + 1) * each; part++)
            if (conditions_health(pool->conditions, kinds[i], part) == 0)
                return true;
    }
    return false;
}

static void follow_gpu(const Operations *operations, const Fabric *fabric, Roster *roster, GpuId gpu) {
    const Seat seat = roster->seats[gpu.index];
    const Faults *faults = operations->setup.faults;
    const bool withheld = pool_withholds(roster->pool, PART_GPU, gpu.index),
               barred = withheld || rack_is_disabled(operations, roster->pool, pool_rack_of(roster->pool, gpu)),
               cordoned = roster->cordoned[pool_tray_of(roster->pool, gpu)];
    roster_set(roster, gpu,
               (Seat){.job = seat.job, .rank = seat.rank, .reach = barred ? REACH_NONE : fabric_reach(fabric, gpu)});
    outages_note(&roster->outages, faults, gpu, !withheld && roster->seats[gpu.index].reach < REACH_ALL,
                 cordoned ? CAUSE_PLANNED : faults_blame(faults));
    if (seat.job != NO_INDEX)
        job_note_gpu(operations->jobs.items[seat.job], gpu, seat.reach);
}

static void follow_gpus(const Operations *operations, Part part) {
    Roster *roster = &operations->rosters[part.pool];
    const GpuRange gpus = pool_gpus_in(roster->pool, part.kind, part.index);
    for (uint32_t gpu = gpus.first; gpu < gpus.first + gpus.count; gpu++)
        follow_gpu(operations, operations->setup.fabrics[part.pool], roster, (GpuId){.index = gpu});
}

void operations_cordon(Operations *operations, Part tray, bool cordoned) {
    LIST_EACH (job, operations->jobs)
        job_accrue(*job);
    operations->rosters[tray.pool].cordoned[tray.index] = cordoned;
    follow_gpus(operations, tray);
    scheduler_wake(operations);
}

void operations_rewire(Operations *operations, const Pool *pool, const Fabric *design) {
    Fabric *fabric = operations->setup.fabrics[pool->index];
    Roster *roster = &operations->rosters[pool->index];
    LIST_EACH (job, operations->jobs)
        job_accrue(*job);
    fabric_rewire(fabric, design);
    random_faults_follow_fabric(operations->setup.random, pool);
    for (GpuId gpu = {0}; gpu.index < pool_gpus(pool); gpu.index++)
        if (roster->seats[gpu.index].reach > REACH_NONE && roster->seats[gpu.index].reach != fabric_reach(fabric, gpu))
            follow_gpu(operations, fabric, roster, gpu);
    LIST_EACH (job, operations->jobs)
        if ((*job)->fabric == fabric) {
            (*job)->stop_rates = random_faults_stop_rates(operations->setup.random, pool);
            job_follow_phase(*job);
        }
    scheduler_wake(operations);
}

void operations_follow_caps(const Operations *operations) {
    LIST_EACH (job, operations->jobs) {
        job_accrue(*job);
        job_follow_phase(*job);
    }
}

static void follow_changes(const Operations *operations, const Pool *pool) {
    const Fabric *fabric = operations->setup.fabrics[pool->index];
    Roster *roster = &operations->rosters[pool->index];
    size_t count;
    const HealthChange *changes = conditions_changes(pool->conditions, &count);
    bool returned = false;
    LIST_EACH (severed, fabric->severed)
        LIST_EACH (job, operations->jobs)
            if ((*job)->fabric == fabric && effect_of_losing(operations, pool, severed->kind) != LOSS_SURVIVED &&
                traffic_uses_link(fabric->traffic, (*job)->tenant, severed->link))
                job_lose(*job, severed->kind, severed->index);
    for (size_t i = 0; i < count; i++) {
        if (changes[i].kind == PART_GPU)
            follow_gpu(operations, fabric, roster, (GpuId){.index = changes[i].index});
        if (changes[i].kind == PART_NVSWITCH_UPLINK && operations->context.engine_loss == LOSS_DISABLES)
            follow_gpus(operations, part_tree_ancestor(
                                        operations->setup.cluster,
                                        (Part){.pool = pool->index, .kind = changes[i].kind, .index = changes[i].index},
                                        PART_RACK));
        returned = returned || changes[i].before == 0;
    }
    LIST_EACH (gpu, fabric->touched_gpus)
        follow_gpu(operations, fabric, roster, *gpu);
    LIST_EACH (tray, pool->withheld.changed) {
        roster_follow_withheld(roster, *tray);
        follow_gpus(operations, (Part){.pool = pool->index, .kind = PART_TRAY, .index = *tray});
    }
    roster->version += outages_settle(&roster->outages, operations->setup.faults);
    if (returned || pool->withheld.changed.count)
        scheduler_wake(operations);
}

static void follow_clocks(const Operations *operations) {
    facility_settle_clocks(operations->setup.facility);
    LIST_EACH (pool, operations->setup.cluster->pools) {
        LIST_EACH (gpu, pool->clocks.changed.pending) {
            const Seat seat = operations->rosters[pool->index].seats[*gpu];
            telemetry_note_clock(operations->setup.telemetry,
                                 (Part){.pool = pool->index, .kind = PART_GPU, .index = *gpu});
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
    LIST_EACH (job, operations->jobs)
        job_accrue(*job);
    follow_storage(operations);
    attend_to_faults(operations);
    LIST_EACH (pool, operations->setup.cluster->pools)
        follow_changes(operations, pool);
    place_and_price(operations);
    LIST_EACH (job, operations->jobs)
        facility_set_activity(operations->setup.facility, (*job)->placement.job, job_activity(*job));
    accounts_settle(&operations->accounts, &operations->context, &operations->jobs, operations->rosters);
}
