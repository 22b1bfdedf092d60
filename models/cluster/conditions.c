#include "models/cluster/conditions.h"

#include <math.h>

typedef struct {
    PartKind kind;
    uint32_t index;
    double share;
    uint32_t next; /* on the same part, or in the free list; entry 0 ends both */
} Condition;

struct Conditions {
    uint32_t *first[PART_KINDS]; /* for each part; NULL until a part of the kind has had a condition */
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
    for (size_t kind = 0; kind < PART_KINDS; kind++)
        free(conditions->first[kind]);
    free(conditions->all.items);
    free(conditions->changes.items);
    free(conditions);
}

double conditions_health(const Conditions *conditions, PartKind kind, uint32_t index) {
    double health = 1;
    if (conditions && conditions->first[kind])
        for (uint32_t at = conditions->first[kind][index]; at; at = conditions->all.items[at].next)
            health = conditions->all.items[at].share < health ? conditions->all.items[at].share : health;
    return health;
}

static void note_change(Conditions *conditions, PartKind kind, uint32_t index, double before) {
    const double after = conditions_health(conditions, kind, index);
    if (after != before)
        LIST_PUSH(conditions->changes, (HealthChange){kind, index, before, after});
}

ConditionId conditions_add(Pool *pool, PartKind kind, uint32_t index, double share) {
    Conditions *conditions = pool->conditions;
    REQUIRE(index < pool->parts[kind].count);
    if (!conditions->first[kind])
        conditions->first[kind] = NEW(uint32_t, pool->parts[kind].count);
    if (!conditions->first_free) {
        conditions->first_free = (uint32_t)conditions->all.count;
        LIST_PUSH(conditions->all, (Condition){0});
    }
    const double before = conditions_health(conditions, kind, index);
    const uint32_t slot = conditions->first_free;
    conditions->first_free = conditions->all.items[slot].next;
    conditions->all.items[slot] = (Condition){kind, index, share, conditions->first[kind][index]};
    conditions->first[kind][index] = slot;
    note_change(conditions, kind, index, before);
    return (ConditionId){slot};
}

void conditions_remove(Pool *pool, ConditionId id) {
    Conditions *conditions = pool->conditions;
    Condition *condition = &conditions->all.items[id.index];
    const double before = conditions_health(conditions, condition->kind, condition->index);
    uint32_t *link = &conditions->first[condition->kind][condition->index];
    while (*link != id.index) {
        REQUIRE(*link);
        link = &conditions->all.items[*link].next;
    }
    *link = condition->next;
    condition->next = conditions->first_free;
    conditions->first_free = id.index;
    note_change(conditions, condition->kind, condition->index, before);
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
    for (uint32_t i = 0; conditions && conditions->first[kind] && i < count; i++)
        any |= conditions->first[kind][first + i];
    return !any;
}
