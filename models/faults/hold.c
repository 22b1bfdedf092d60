/* The conditions that each kind of fault puts on its parts, and holds until it is lifted. */
#include "models/cluster/part_tree.h"
#include "models/faults/faults_state.h"
#include "models/faults/roce_faults.h"
#include "sim/base/integers.h"

/* Parts of one kind that a fault impairs, from `first` on in steps of the action's stride. */
typedef struct {
    Pool *pool;
    PartKind kind;
    uint32_t first, count;
} PartRun;

static PartRun run_of(Cluster *cluster, const Action *action) {
    const Part part = action->part;
    Pool *pool = cluster_pool(cluster, part.pool);
    if (!part_is_made_of_gpus(part.kind))
        return (PartRun){.pool = pool, .kind = part.kind, .first = part.index, .count = 1 + action->others};
    const GpuRange gpus = pool_gpus_in(pool, part.kind, part.index);
    return (PartRun){.pool = pool, .kind = PART_GPU, .first = gpus.first, .count = gpus.count};
}

static void impair(Fault *fault, PartRun run) {
    for (uint32_t i = 0; i < run.count; i++) {
        const uint32_t index = run.first + i * larger(1, fault->action.stride);
        const ConditionId id = conditions_add(run.pool, run.kind, index, fault->action.share);
        LIST_PUSH(fault->conditions, (Held){.pool = run.pool, .id = id});
    }
}

static void mark(Cluster *cluster, Fault *fault, ConditionKind condition, PartRun run) {
    const uint32_t first = run.pool->parts[run.kind].first_number + run.first;
    for (uint32_t i = 0; i < run.count; i++) {
        const ConditionId id = conditions_add_side(cluster, condition, first + i, fault->action.share);
        LIST_PUSH(fault->conditions, (Held){.pool = &cluster->site, .id = id});
    }
}

static ConditionKind condition_of(const Action *action) {
    switch (action->kind) {
    case FAULT_CURTAILMENT:
        return CONDITION_CURTAILED;
    case FAULT_VOLTAGE_SAG:
        return CONDITION_VOLTAGE_SAG;
    case FAULT_WATER_LOSS:
        return CONDITION_WATER_LOSS;
    case FAULT_VALVE_STUCK:
        return action->part.kind == PART_CDU ? CONDITION_VALVE_STUCK : CONDITION_IMPAIRED;
    case FAULT_PLATE_BLOCKED:
        return CONDITION_PLATE_BLOCKED;
    case FAULT_LEAK:
        return action->part.kind == PART_CDU ? CONDITION_CDU_LEAK : CONDITION_TRAY_LEAK;
    case FAULT_ECC_CONTAINED:
        return CONDITION_REMAP_PENDING;
    case FAULT_ECC_UNCONTAINED:
        return CONDITION_UNCONTAINED;
    case FAULT_REMAP_FAILURE:
        return CONDITION_REMAP_FAILED;
    case FAULT_GSP_TIMEOUT:
        return CONDITION_GSP_HUNG;
    case FAULT_DRIVER:
        return CONDITION_WRONG_DRIVER;
    default:
        return CONDITION_IMPAIRED;
    }
}

static PartRun trays_of(PartRun gpus) {
    const uint32_t each = gpus.pool->platform->gpus_per_tray;
    return (PartRun){
        .pool = gpus.pool, .kind = PART_TRAY, .first = gpus.first / each, .count = divide_up(gpus.count, each)};
}

void hold_simple(Cluster *cluster, Fault *fault) {
    const ConditionKind condition = condition_of(&fault->action);
    const PartRun run = run_of(cluster, &fault->action);
    if (condition == CONDITION_IMPAIRED)
        impair(fault, run);
    else
        mark(cluster, fault, condition, condition == CONDITION_TRAY_LEAK ? trays_of(run) : run);
}

Part faults_swapped_with(const Cluster *cluster, Part port) {
    const Pool *pool = &cluster->pools.items[port.pool];
    const uint32_t planes = pool->parts[PART_PORT].per_parent;
    const uint32_t neighbour = port.index / planes ^ 1;
    return neighbour < pool_gpus(pool)
               ? (Part){.pool = port.pool, .kind = PART_PORT, .index = neighbour * planes + port.index % planes}
               : port;
}

static void keep_out_of_domain(Cluster *cluster, Fault *fault, ConditionKind reason) {
    const PartRun gpus = run_of(cluster, &fault->action);
    const uint32_t each = gpus.pool->parts[PART_NVLINK].per_parent;
    impair(fault,
           (PartRun){.pool = gpus.pool, .kind = PART_NVLINK, .first = gpus.first * each, .count = gpus.count * each});
    mark(cluster, fault, reason, gpus);
}

static void miscable(Cluster *cluster, Fault *fault, Part port) {
    Pool *pool = cluster_pool(cluster, port.pool);
    const uint32_t gpu = part_tree_parent(cluster, port).index;
    impair(fault, (PartRun){.pool = pool, .kind = PART_PORT, .first = port.index, .count = 1});
    mark(cluster, fault, CONDITION_MISCABLED, (PartRun){.pool = pool, .kind = PART_GPU, .first = gpu, .count = 1});
}

void hold_congestion(Cluster *cluster, Fault *fault, ConditionKind condition, Part part) {
    Pool *pool = cluster_pool(cluster, part.pool);
    const ConditionId id = conditions_add_congestion(pool, condition, part.kind, part.index, fault->action.share);
    LIST_PUSH(fault->conditions, (Held){.pool = pool, .id = id, .congestion = condition, .part = part});
}

static void congest_all(Cluster *cluster, Fault *fault) {
    const Congested congested = roce_faults_congested(cluster, fault->action.kind, fault->action.part);
    for (Part part = congested.first; part.index < congested.first.index + congested.count; part.index++)
        hold_congestion(cluster, fault, congested.condition, part);
}

void hold_all(Cluster *cluster, Fault *fault) {
    const Action *action = &fault->action;
    if (action->kind == FAULT_FIRMWARE) {
        keep_out_of_domain(cluster, fault, CONDITION_WRONG_FIRMWARE);
    } else if (action->kind == FAULT_POWER_ORDER) {
        keep_out_of_domain(cluster, fault, CONDITION_UNREGISTERED);
    } else if (action->kind == FAULT_BAD_FIRMWARE) {
        impair(fault, run_of(cluster, action));
        mark(cluster, fault, CONDITION_NEW_FIRMWARE, trays_of(run_of(cluster, action)));
    } else if (action->kind == FAULT_SWAPPED_CABLE) {
        miscable(cluster, fault, action->part);
        miscable(cluster, fault, faults_swapped_with(cluster, action->part));
    } else if (action->kind == FAULT_HANG) {
        mark(cluster, fault, CONDITION_HUNG, run_of(cluster, action));
    } else if (fault_is_of_roce(action->kind)) {
        congest_all(cluster, fault);
    } else if (!fault_strikes_job(action->kind)) {
        hold_simple(cluster, fault);
    }
}

void hold_condition(Cluster *cluster, Fault *fault, ConditionKind condition) {
    const PartRun run = run_of(cluster, &fault->action);
    mark(cluster, fault, condition, condition == CONDITION_NEW_FIRMWARE ? trays_of(run) : run);
}

static void mark_drained(Cluster *cluster, Fault *fault, PartRun run) {
    if (run.kind != PART_GPU)
        return;
    for (uint32_t gpu = run.first; gpu < run.first + run.count; gpu++)
        if (!pool_withholds(run.pool, PART_GPU, gpu))
            mark(cluster, fault, CONDITION_DRAINED,
                 (PartRun){.pool = run.pool, .kind = PART_GPU, .first = gpu, .count = 1});
}

void hold_drain(Cluster *cluster, Fault *fault) {
    mark_drained(cluster, fault, run_of(cluster, &fault->action));
}

void hold_drained_rack(Cluster *cluster, Fault *fault, Part rack) {
    const PartRun gpus = run_of(cluster, &(Action){.kind = FAULT_DOWN, .part = rack});
    impair(fault, gpus);
    mark_drained(cluster, fault, gpus);
}
