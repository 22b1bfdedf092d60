/* Slow GPUs and degraded links that stay so until the part is replaced. */
#include "models/faults/faults_state.h"

/* Whether it is a lasting weakness in parts of a kind, all within these GPUs. */
static bool weakens(const Fault *fault, const Pool *pool, GpuRange within, PartKind kind) {
    const Action *action = &fault->action;
    if (!fault->active || fault->is_planted || action->duration_s > 0 || action->part.pool != pool->index ||
        (kind == PART_GPU ? action->kind != FAULT_GPU_SLOW
                          : action->kind != FAULT_LINK_DEGRADED || action->part.kind != kind))
        return false;
    const GpuRange gpus = kind == PART_GPU
                              ? pool_gpus_in(pool, action->part.kind, action->part.index)
                              : (GpuRange){.first = action->part.index / pool->parts[kind].per_parent, .count = 1};
    return gpus.first >= within.first && gpus.first + gpus.count <= within.first + within.count;
}

void weaknesses_cure(Faults *faults, Part part, PartKind kind) {
    const Pool *pool = &faults->cluster->pools.items[part.pool];
    for (uint32_t index = 0; index < faults->all.count; index++)
        if (weakens(&faults->all.items[index], pool, pool_gpus_in(pool, part.kind, part.index), kind))
            faults_clear(faults, (FaultId){.index = index});
}

void faults_vary_chip(Faults *faults, Part gpu, double speed) {
    Pool *pool = &faults->cluster->pools.items[gpu.pool];
    faults->chips = faults->chips ? faults->chips : NEW(ConditionId, faults->cluster->gpus);
    faults->chips[pool->parts[PART_GPU].first_number + gpu.index] = conditions_add(pool, PART_GPU, gpu.index, speed);
}

bool faults_is_weak(const Faults *faults, Part gpu, PartKind kind) {
    const Pool *pool = &faults->cluster->pools.items[gpu.pool];
    const GpuRange within = kind == PART_GPU
                                ? pool_gpus_in(pool, PART_TRAY, pool_tray_of(pool, (GpuId){.index = gpu.index}))
                                : (GpuRange){.first = gpu.index, .count = 1};
    LIST_EACH (fault, faults->all)
        if (weakens(fault, pool, within, kind))
            return true;
    return kind == PART_GPU && faults->chips && faults->chips[pool->parts[PART_GPU].first_number + gpu.index].index;
}

void faults_renew(Faults *faults, Part part, PartKind kind) {
    Pool *pool = &faults->cluster->pools.items[part.pool];
    const GpuRange gpus = pool_gpus_in(pool, part.kind, part.index);
    weaknesses_cure(faults, part, kind);
    for (uint32_t i = 0; kind == PART_GPU && faults->chips && i < gpus.count; i++) {
        ConditionId *chip = &faults->chips[pool->parts[PART_GPU].first_number + gpus.first + i];
        if (chip->index)
            conditions_remove(pool, *chip);
        *chip = (ConditionId){0};
    }
}
