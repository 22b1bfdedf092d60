#include "models/faults/faults.h"

#include "models/cluster/conditions.h"
#include "sim/integers.h"

const char *const fault_kind_names[] = {"down",        "gpu_slow",      "link_degraded", "facility_water_loss",
                                        "valve_stuck", "plate_blocked", "leak",          NULL};

const Metric faults_metrics[] = {
    {"count", MEASURE(FaultsResult, count, UNIT_NONE),
     .help = "Faults that began, one for each part that an event named, slow host or episode"},
    {"trays_down_mean", MEASURE(FaultsResult, trays_down_mean, UNIT_SHARE),
     .help = "Mean share of all trays that had a GPU down"},
    {0},
};

typedef struct {
    Action action;
    Pool *pool; /* that holds its conditions */
    LIST(ConditionId) conditions;
} Fault;

struct Faults {
    Cluster *cluster;
    Queue *queue;
    const Journal *journal;
    LIST(Fault) all;
    size_t attended;           /* faults before this have been offered for repair */
    uint32_t **tray_gpus_down; /* for each pool and tray */
    uint32_t gpus_down, trays_down, evictions;
    TimeNs counted_until;
    double tray_down_s;
};

Faults *faults_create(Cluster *cluster, Queue *queue, const Journal *journal) {
    Faults *faults = NEW(Faults, 1);
    *faults = (Faults){.cluster = cluster,
                       .queue = queue,
                       .journal = journal,
                       .tray_gpus_down = NEW(uint32_t *, cluster->pools.count)};
    LIST_EACH (pool, cluster->pools)
        faults->tray_gpus_down[pool->index] = NEW(uint32_t, pool->parts[PART_TRAY].count);
    return faults;
}

void faults_destroy(Faults *faults) {
    if (!faults)
        return;
    LIST_EACH (fault, faults->all)
        free(fault->conditions.items);
    LIST_EACH (pool, faults->cluster->pools)
        free(faults->tray_gpus_down[pool->index]);
    free(faults->tray_gpus_down);
    free(faults->all.items);
    free(faults);
}

static Label describe(const Action *action) {
    if (action->share == 0)
        return label_format("%s", fault_kind_names[action->kind]);
    return label_format("%s, at %s", fault_kind_names[action->kind], units_format(action->share, UNIT_SHARE).text);
}

static void on_cleared(void *owner, uint32_t index) {
    Faults *faults = owner;
    Fault *fault = &faults->all.items[index];
    const Part part = fault->action.part;
    LIST_EACH (condition, fault->conditions)
        conditions_remove(fault->pool, *condition);
    free(fault->conditions.items);
    fault->conditions.items = NULL;
    JOURNAL(faults->journal, queue_now(faults->queue), "cleared", cluster_part_name(faults->cluster, part).text,
            describe(&fault->action).text);
}

void faults_clear_after(Faults *faults, FaultId id, double delay_s) {
    const TimeNs now = queue_now(faults->queue), time = clock_after(now, delay_s);
    queue_schedule(faults->queue, (Event){time > now ? time : now + 1, PRIORITY_REPAIR, id.index, on_cleared, faults});
}

/* Where a fault puts its conditions. */
typedef struct {
    Pool *pool;
    PartKind kind;
    GpuRange range;
} Footing;

static Footing footing_of(Cluster *cluster, const Action *action) {
    static const PartKind sides[] = {
        [FAULT_WATER_LOSS] = PART_WATER, [FAULT_VALVE_STUCK] = PART_VALVE, [FAULT_LEAK] = PART_CDU_LEAK};
    const Part part = action->part;
    Pool *pool = cluster_pool(cluster, part.pool);
    if (part.kind > PART_GPU)
        return (Footing){pool, action->kind >= FAULT_WATER_LOSS ? sides[action->kind] : part.kind, {part.index, 1}};
    const GpuRange gpus = pool_gpus_in(pool, part.kind, part.index);
    if (action->kind == FAULT_PLATE_BLOCKED)
        return (Footing){&cluster->site, PART_PLATE, {pool->parts[PART_GPU].first_number + gpus.first, gpus.count}};
    if (action->kind == FAULT_LEAK)
        return (Footing){&cluster->site,
                         PART_TRAY_LEAK,
                         {pool->parts[PART_TRAY].first_number + pool_tray_of(pool, (GpuId){gpus.first}),
                          divide_up(gpus.count, pool->platform->gpus_per_tray)}};
    return (Footing){pool, PART_GPU, gpus};
}

static void begin(Faults *faults, Action action, const char *event) {
    const Footing footing = footing_of(faults->cluster, &action);
    Fault fault = {action, footing.pool};
    for (uint32_t index = footing.range.first; index < footing.range.first + footing.range.count; index++)
        LIST_PUSH(fault.conditions, conditions_add(footing.pool, footing.kind, index, action.share));
    LIST_PUSH(faults->all, fault);
    JOURNAL(faults->journal, queue_now(faults->queue), event, cluster_part_name(faults->cluster, action.part).text,
            describe(&action).text);
    if (action.duration_s > 0)
        faults_clear_after(faults, (FaultId){(uint32_t)faults->all.count - 1}, action.duration_s);
}

void faults_submit(Faults *faults, Action action) {
    begin(faults, action, "fault");
}

void faults_evict(Faults *faults, Part part) {
    const Pool *pool = &faults->cluster->pools.items[part.pool];
    const GpuRange evicted = pool_gpus_in(pool, part.kind, part.index);
    begin(faults, (Action){.kind = FAULT_DOWN, .part = part}, "evicted");
    faults->evictions++;
    for (uint32_t index = 0; index < faults->all.count; index++) {
        const Action *action = &faults->all.items[index].action;
        if (action->kind != FAULT_GPU_SLOW || action->duration_s > 0 || action->part.pool != part.pool ||
            !faults->all.items[index].conditions.items)
            continue;
        const GpuRange slow = pool_gpus_in(pool, action->part.kind, action->part.index);
        if (slow.first >= evicted.first && slow.first + slow.count <= evicted.first + evicted.count)
            on_cleared(faults, index);
    }
}

bool faults_next_unattended(Faults *faults, FaultId *id, Action *action) {
    while (faults->attended < faults->all.count) {
        *id = (FaultId){(uint32_t)faults->attended++};
        *action = faults->all.items[id->index].action;
        if (action->duration_s == 0)
            return true;
    }
    return false;
}

static double tray_down_s(const Faults *faults) {
    return faults->tray_down_s + faults->trays_down * clock_seconds(queue_now(faults->queue) - faults->counted_until);
}

void faults_settle(Faults *faults) {
    faults->tray_down_s = tray_down_s(faults);
    faults->counted_until = queue_now(faults->queue);
    LIST_EACH (pool, faults->cluster->pools) {
        size_t count;
        const HealthChange *changes = conditions_changes(pool->conditions, &count);
        for (size_t i = 0; i < count; i++) {
            if (changes[i].kind != PART_GPU)
                continue;
            uint32_t *down = &faults->tray_gpus_down[pool->index][pool_tray_of(pool, (GpuId){changes[i].index})];
            if (changes[i].after == 0) {
                faults->gpus_down++;
                faults->trays_down += (*down)++ == 0;
            } else if (changes[i].before == 0) {
                faults->gpus_down--;
                faults->trays_down -= --*down == 0;
            }
        }
    }
}

uint32_t faults_gpus_down(const Faults *faults) {
    return faults->gpus_down;
}

FaultsResult faults_result(const Faults *faults) {
    return (FaultsResult){(double)faults->all.count - faults->evictions,
                          tray_down_s(faults) / faults->cluster->trays / clock_seconds(queue_now(faults->queue))};
}
