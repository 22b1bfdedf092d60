#include "models/cluster/conditions.h"

/* The kind of part that each side condition is found on. */
static const PartKind found_on[CONDITION_KINDS] = {
    [CONDITION_WATER_LOSS] = PART_CDU,     [CONDITION_VALVE_STUCK] = PART_CDU,   [CONDITION_CDU_LEAK] = PART_CDU,
    [CONDITION_STANDBY] = PART_PUMP,       [CONDITION_CURTAILED] = PART_UTILITY, [CONDITION_VOLTAGE_SAG] = PART_UTILITY,
    [CONDITION_TRAY_LEAK] = PART_TRAY,     [CONDITION_PLATE_BLOCKED] = PART_GPU, [CONDITION_DRAINED] = PART_GPU,
    [CONDITION_WRONG_FIRMWARE] = PART_GPU, [CONDITION_MISCABLED] = PART_GPU,     [CONDITION_UNREGISTERED] = PART_GPU,
    [CONDITION_HUNG] = PART_GPU,           [CONDITION_NEW_FIRMWARE] = PART_TRAY, [CONDITION_REMAP_PENDING] = PART_GPU,
    [CONDITION_WRONG_DRIVER] = PART_GPU,   [CONDITION_UNCONTAINED] = PART_GPU,   [CONDITION_REMAP_FAILED] = PART_GPU,
    [CONDITION_GSP_HUNG] = PART_GPU,       [CONDITION_NVLINK_FATAL] = PART_GPU,
};

static const ConditionKind congestions[] = {CONDITION_PAUSING, CONDITION_PAUSED,    CONDITION_DISCARDING,
                                            CONDITION_ECN_OFF, CONDITION_ECN_EARLY, CONDITION_PFC_OFF,
                                            CONDITION_INCAST};

bool condition_is_congestion(ConditionKind condition) {
    for (size_t i = 0; i < COUNT_OF(congestions); i++)
        if (congestions[i] == condition)
            return true;
    return false;
}

static const ConditionKind bars[] = {CONDITION_WRONG_DRIVER, CONDITION_UNCONTAINED, CONDITION_REMAP_FAILED,
                                     CONDITION_GSP_HUNG, CONDITION_NVLINK_FATAL};

bool condition_bars_gpu(ConditionKind condition) {
    for (size_t i = 0; i < COUNT_OF(bars); i++)
        if (bars[i] == condition)
            return true;
    return false;
}

/* The conditions of one kind on one part form a chain, in rising order of share. Entry 0 ends every chain. */
typedef struct {
    ConditionKind condition;
    PartKind kind;
    uint32_t index;
    uint32_t next, previous; /* an unused entry's `next` continues the free list */
    double share;
} Condition;

struct Conditions {
    /* For each part, the head of its chain. An array is NULL until it is first needed. */
    uint32_t *impaired[PART_KINDS], *side[CONDITION_KINDS], *congested[PART_KINDS][CONDITION_KINDS];
    uint32_t congestion_counts[PART_KINDS];
    LIST(Condition) all;
    uint32_t first_free;
    LIST(HealthChange) changes;
};

Conditions *conditions_create(void) {
    Conditions *conditions = NEW(Conditions, 1);
    LIST_PUSH(conditions->all, (Condition){0});
    return conditions;
}

void conditions_destroy(Conditions *conditions) {
    if (!conditions)
        return;
    for (size_t kind = 0; kind < PART_KINDS; kind++) {
        free(conditions->impaired[kind]);
        for (size_t i = 0; i < COUNT_OF(congestions); i++)
            free(conditions->congested[kind][congestions[i]]);
    }
    for (size_t kind = 0; kind < CONDITION_KINDS; kind++)
        free(conditions->side[kind]);
    free(conditions->all.items);
    free(conditions->changes.items);
    free(conditions);
}

static double least_share(const Conditions *conditions, const uint32_t *heads, uint32_t index) {
    const uint32_t worst = heads ? heads[index] : 0;
    return worst && conditions->all.items[worst].share < 1 ? conditions->all.items[worst].share : 1;
}

double conditions_health(const Conditions *conditions, PartKind kind, uint32_t index) {
    return conditions ? least_share(conditions, conditions->impaired[kind], index) : 1;
}

double conditions_congestion(const Conditions *conditions, ConditionKind condition, PartKind kind, uint32_t index) {
    return conditions ? least_share(conditions, conditions->congested[kind][condition], index) : 1;
}

double conditions_carried_share(const Conditions *conditions, PartKind kind, uint32_t index) {
    double share = conditions_health(conditions, kind, index);
    for (size_t i = 0; conditions && conditions->congestion_counts[kind] && i < COUNT_OF(congestions); i++) {
        const double left = conditions_congestion(conditions, congestions[i], kind, index);
        share = left < share && congestions[i] != CONDITION_INCAST ? left : share;
    }
    return share;
}

void conditions_carried_shares(const Conditions *conditions, PartKind kind, uint32_t first, uint32_t count,
                               double *shares) {
    const uint32_t *heads = conditions ? conditions->impaired[kind] : NULL;
    const bool is_congested = conditions && conditions->congestion_counts[kind];
    for (uint32_t i = 0; i < count; i++)
        shares[i] =
            is_congested || (heads && heads[first + i]) ? conditions_carried_share(conditions, kind, first + i) : 1;
}

bool conditions_any_congestion(const Conditions *conditions) {
    for (PartKind kind = 0; conditions && kind < PART_KINDS; kind++)
        if (conditions->congestion_counts[kind])
            return true;
    return false;
}

double conditions_side_share(const Cluster *cluster, ConditionKind condition, uint32_t number) {
    const Conditions *conditions = cluster->site.conditions;
    return conditions ? least_share(conditions, conditions->side[condition], number) : 1;
}

bool conditions_gpu_is_barred(const Cluster *cluster, uint32_t number) {
    for (size_t i = 0; i < COUNT_OF(bars); i++)
        if (conditions_side_share(cluster, bars[i], number) < 1)
            return true;
    return false;
}

uint32_t conditions_side_count(const Cluster *cluster, ConditionKind condition) {
    if (part_is_facility(found_on[condition]))
        return cluster->site.parts[found_on[condition]].count;
    return found_on[condition] == PART_TRAY ? cluster->trays : cluster->gpus;
}

static uint32_t **heads_of(Conditions *conditions, const Condition *entry) {
    if (condition_is_congestion(entry->condition))
        return &conditions->congested[entry->kind][entry->condition];
    return entry->condition == CONDITION_IMPAIRED ? &conditions->impaired[entry->kind]
                                                  : &conditions->side[entry->condition];
}

static void note_change(Conditions *conditions, const Condition *entry, double before) {
    const double after = least_share(conditions, *heads_of(conditions, entry), entry->index);
    if (after != before)
        LIST_PUSH(conditions->changes, (HealthChange){.condition = entry->condition,
                                                      .kind = entry->kind,
                                                      .index = entry->index,
                                                      .before = before,
                                                      .after = after});
}

static uint32_t take_free_entry(Conditions *conditions) {
    if (!conditions->first_free) {
        conditions->first_free = (uint32_t)conditions->all.count;
        LIST_PUSH(conditions->all, (Condition){0});
    }
    const uint32_t slot = conditions->first_free;
    conditions->first_free = conditions->all.items[slot].next;
    return slot;
}

static ConditionId insert(Conditions *conditions, Condition entry, uint32_t parts) {
    REQUIRE(entry.index < parts);
    uint32_t **kept = heads_of(conditions, &entry);
    if (!*kept)
        *kept = NEW(uint32_t, parts);
    uint32_t *heads = *kept;
    REQUIRE(heads);
    const double before = least_share(conditions, heads, entry.index);
    const uint32_t slot = take_free_entry(conditions);
    Condition *all = conditions->all.items;
    uint32_t *link = &heads[entry.index];
    for (; *link && all[*link].share < entry.share; link = &all[*link].next)
        entry.previous = *link;
    entry.next = *link;
    all[slot] = entry;
    all[entry.next].previous = slot;
    *link = slot;
    note_change(conditions, &entry, before);
    return (ConditionId){.index = slot};
}

ConditionId conditions_add(Pool *pool, PartKind kind, uint32_t index, double share) {
    const Condition entry = {.condition = CONDITION_IMPAIRED, .kind = kind, .index = index, .share = share};
    return insert(pool->conditions, entry, pool->parts[kind].count);
}

ConditionId conditions_add_congestion(Pool *pool, ConditionKind condition, PartKind kind, uint32_t index,
                                      double share) {
    REQUIRE(condition_is_congestion(condition));
    const Condition entry = {.condition = condition, .kind = kind, .index = index, .share = share};
    pool->conditions->congestion_counts[kind]++;
    return insert(pool->conditions, entry, pool->parts[kind].count);
}

ConditionId conditions_add_side(Cluster *cluster, ConditionKind condition, uint32_t number, double share) {
    REQUIRE(condition != CONDITION_IMPAIRED);
    const Condition entry = {.condition = condition, .kind = found_on[condition], .index = number, .share = share};
    return insert(cluster->site.conditions, entry, conditions_side_count(cluster, condition));
}

void conditions_remove(Pool *pool, ConditionId id) {
    Conditions *conditions = pool->conditions;
    Condition *entry = &conditions->all.items[id.index];
    uint32_t *heads = *heads_of(conditions, entry);
    REQUIRE(heads);
    const double before = least_share(conditions, heads, entry->index);
    uint32_t *link = entry->previous ? &conditions->all.items[entry->previous].next : &heads[entry->index];
    REQUIRE(*link == id.index);
    *link = entry->next;
    conditions->congestion_counts[entry->kind] -= condition_is_congestion(entry->condition);
    conditions->all.items[entry->next].previous = entry->previous;
    entry->next = conditions->first_free;
    conditions->first_free = id.index;
    note_change(conditions, entry, before);
}

Part conditions_changed_part(const Cluster *cluster, const Pool *pool, const HealthChange *change) {
    if (change->condition != CONDITION_IMPAIRED && !condition_is_congestion(change->condition) &&
        !part_is_facility(change->kind))
        return cluster_numbered_part(cluster, change->kind, change->index);
    return (Part){.pool = pool->index, .kind = change->kind, .index = change->index};
}

const HealthChange *conditions_changes(const Conditions *conditions, size_t *count) {
    *count = conditions->changes.count;
    return conditions->changes.items;
}

void conditions_forget_changes(Conditions *conditions) {
    conditions->changes.count = 0;
}

bool conditions_all_whole(const Conditions *conditions, PartKind kind, uint32_t first, uint32_t count) {
    uint32_t any = 0;
    for (uint32_t i = 0; conditions && conditions->impaired[kind] && i < count; i++)
        any |= conditions->impaired[kind][first + i];
    for (uint32_t i = 0; conditions && conditions->congestion_counts[kind] && i < count; i++)
        any |= conditions_carried_share(conditions, kind, first + i) < 1;
    return !any;
}
