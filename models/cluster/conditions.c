#include "models/cluster/conditions.h"

#include <math.h>

typedef struct {
    PartKind kind;
    uint32_t index;
    double share;
    uint32_t next; /* on the same part, in rising order of share; or in the free list. Entry 0 ends both */
    uint32_t previous;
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
    const uint32_t worst = conditions && conditions->first[kind] ? conditions->first[kind][index] : 0;
    return worst && conditions->all.items[worst].share < 1 ? conditions->all.items[worst].share : 1;
}

static void note_change(Conditions *conditions, PartKind kind, uint32_t index, double before) {
    const double after = conditions_health(conditions, kind, index);
    if (after != before)
        LIST_PUSH(conditions->changes, (HealthChange){.kind = kind, .index = index, .before = before, .after = after});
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
    Condition *all = conditions->all.items;
    uint32_t previous = 0, *link = &conditions->first[kind][index];
    for (; *link && all[*link].share < share; link = &all[*link].next)
        previous = *link;
    all[slot] = (Condition){.kind = kind, .index = index, .share = share, .next = *link, .previous = previous};
    all[*link].previous = slot;
    *link = slot;
    note_change(conditions, kind, index, before);
    return (ConditionId){.index = slot};
}

void conditions_remove(Pool *pool, ConditionId id) {
    Conditions *conditions = pool->conditions;
    Condition *condition = &conditions->all.items[id.index];
    const double before = conditions_health(conditions, condition->kind, condition->index);
    uint32_t *link = condition->previous ? &conditions->all.items[condition->previous].next
                                         : &conditions->first[condition->kind][condition->index];
    REQUIRE(*link == id.index);
    *link = condition->next;
    conditions->all.items[condition->next].previous = condition->previous;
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
