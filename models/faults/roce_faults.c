#include "models/faults/roce_faults.h"

/* No measurement at today's rates was found, so the shares are assumed. */
static const struct {
    ConditionKind condition;
    double share;
} effects[FAULT_KINDS] = {
    [FAULT_PAUSE_STORM] = {.condition = CONDITION_PAUSING, .share = 0},
    [FAULT_ECN_OFF] = {.condition = CONDITION_ECN_OFF, .share = 0.6},
    [FAULT_ECN_EARLY] = {.condition = CONDITION_ECN_EARLY, .share = 0.75},
    [FAULT_PFC_OFF] = {.condition = CONDITION_PFC_OFF, .share = 0.5},
    [FAULT_INCAST] = {.condition = CONDITION_INCAST, .share = 0.5},
};

double roce_faults_usual_share(FaultKind kind) {
    return effects[kind].share;
}

/* Every cable between the switches of a plane ends at a spine. Those of a leaf are its uplinks. */
static PartKind congested_kind(FaultKind kind, PartKind target) {
    if (kind == FAULT_INCAST)
        return PART_LEAF;
    if (target == PART_PLANE)
        return PART_SPINE;
    return target == PART_LEAF ? PART_UPLINK : target;
}

Congested roce_faults_congested(const Cluster *cluster, FaultKind kind, Part target) {
    const PartKind congested = congested_kind(kind, target.kind);
    const uint32_t count = congested == target.kind ? 1 : cluster->pools.items[target.pool].parts[congested].per_parent;
    return (Congested){.condition = effects[kind].condition,
                       .first = {.pool = target.pool, .kind = congested, .index = target.index * count},
                       .count = count};
}

static bool can_strike(FaultKind kind, PartKind part) {
    if (kind == FAULT_PAUSE_STORM)
        return part == PART_PORT;
    return part == PART_PLANE || (kind == FAULT_INCAST ? part == PART_LEAF : part_is_switch(part));
}

static const char *name_targets(FaultKind kind) {
    if (kind == FAULT_PAUSE_STORM)
        return "a GPU's port, as in rack0/tray0/gpu0/port0";
    return kind == FAULT_INCAST ? "a leaf or a plane, as in plane0/leaf3 or plane*"
                                : "a switch or a plane, as in plane0/leaf3 or plane*";
}

bool roce_faults_check(Document *document, const cJSON *target, const Cluster *cluster, Fabric *const *fabrics,
                       FaultKind kind, Part part) {
    if (!part_is_facility(part.kind) && fabrics[part.pool]->wiring.spec.kind != NETWORK_ROCE)
        return document_reject(document, target,
                               "only a RoCE fabric can have a fault of kind \"%s\", and %s is on InfiniBand\n"
                               "set the fabric's \"kind\" to \"roce\", or use the kind \"link_degraded\"",
                               fault_kind_names[kind], cluster_part_name(cluster, part).text);
    return can_strike(kind, part.kind) ||
           document_reject(document, target, "a fault of kind \"%s\" cannot strike %s\nname %s", fault_kind_names[kind],
                           cluster_part_name(cluster, part).text, name_targets(kind));
}

Part roce_faults_source(const Pool *pool, const HealthChange *change) {
    const uint32_t parent = change->index / pool->parts[change->kind].per_parent;
    if (change->kind == PART_UPLINK && condition_is_congestion(change->condition))
        return (Part){.pool = pool->index, .kind = PART_LEAF, .index = parent};
    const PartFamily *ports = &pool->parts[PART_PORT];
    for (uint32_t port = parent; change->condition == CONDITION_PAUSED && port < ports->count;
         port += ports->per_parent)
        if (conditions_congestion(pool->conditions, CONDITION_PAUSING, PART_PORT, port) == change->after &&
            conditions_congestion(pool->conditions, CONDITION_DISCARDING, PART_PORT, port) == 1)
            return (Part){.pool = pool->index, .kind = PART_PORT, .index = port};
    return (Part){.pool = pool->index, .kind = change->kind, .index = change->index};
}
