/* What is wrong with the parts of a pool right now.
 *
 * A condition leaves a part some share of its ability: speed for a GPU, bandwidth for a link, 0 for a part that is
 * down. A part's health is the least share among its active conditions, so overlapping faults clear independently.
 * Only faults/ writes here, and facility/ for the GPUs that it turns off; the other models read the list of changes in
 * the settling pass. */
#pragma once

#include "models/cluster/pool.h"

typedef struct {
    uint32_t index;
} ConditionId;

typedef struct {
    PartKind kind;
    uint32_t index;
    double before, after;
} HealthChange;

Conditions *conditions_create(void);
void conditions_destroy(Conditions *conditions);

ConditionId conditions_add(Pool *pool, PartKind kind, uint32_t index, double share);
void conditions_remove(Pool *pool, ConditionId id);
/* 1 for a part with no condition. `conditions` may be NULL, for a pool in perfect health. */
double conditions_health(const Conditions *conditions, PartKind kind, uint32_t index);

/* In order, since they were last forgotten. */
const HealthChange *conditions_changes(const Conditions *conditions, size_t *count);
void conditions_forget_changes(Conditions *conditions);
/* Whether a run of parts has no conditions at all. */
bool conditions_all_whole(const Conditions *conditions, PartKind kind, uint32_t first, uint32_t count);
