#include "models/cluster/kin.h"

Part kin_parent(const Cluster *cluster, Part part) {
    if (part.kind == PART_PUMP)
        return (Part){part.pool, PART_CDU, part.index - 1 - cluster->equipment.items[part.index].number};
    if (part.kind == PART_RACK_VALVE)
        return cluster_numbered_part(cluster, PART_RACK, cluster->equipment.items[part.index].rack);
    if (part.kind >= PART_UTILITY)
        return part;
    const PartFamily *family = &cluster->pools.items[part.pool].parts[part.kind];
    return family->parent == PART_SITE ? part : (Part){part.pool, family->parent, part.index / family->per_parent};
}

Part kin_ancestor(const Cluster *cluster, Part part, PartKind kind) {
    while (part.kind != kind && !part_equal(kin_parent(cluster, part), part))
        part = kin_parent(cluster, part);
    return part;
}

bool kin_holds(const Cluster *cluster, Part outer, Part inner) {
    if (outer.kind != PART_DOMAIN || outer.pool != inner.pool || inner.kind >= PART_PLANE)
        return part_equal(outer, kin_ancestor(cluster, inner, outer.kind));
    const GpuRange whole = kin_gpus(cluster, outer),
                   piece = kin_gpus(cluster, inner.kind > PART_GPU ? kin_ancestor(cluster, inner, PART_TRAY) : inner);
    return piece.first >= whole.first && piece.first + piece.count <= whole.first + whole.count;
}

GpuRange kin_gpus(const Cluster *cluster, Part part) {
    if (part.kind == PART_NVLINK || part.kind == PART_PORT)
        part = kin_parent(cluster, part);
    return part.kind <= PART_GPU ? pool_gpus_in(&cluster->pools.items[part.pool], part.kind, part.index)
                                 : (GpuRange){0};
}
