#include "models/cluster/part_tree.h"

Part part_tree_parent(const Cluster *cluster, Part part) {
    if (part.kind == PART_PUMP)
        return (Part){
            .pool = part.pool, .kind = PART_CDU, .index = part.index - 1 - cluster->equipment.items[part.index].number};
    if (part.kind == PART_RACK_VALVE || part.kind == PART_SHELF)
        return cluster_numbered_part(cluster, PART_RACK, cluster->equipment.items[part.index].rack);
    if (part_is_facility(part.kind))
        return part;
    const PartFamily *family = &cluster->pools.items[part.pool].parts[part.kind];
    return family->parent == PART_SITE
               ? part
               : (Part){.pool = part.pool, .kind = family->parent, .index = part.index / family->per_parent};
}

Part part_tree_ancestor(const Cluster *cluster, Part part, PartKind kind) {
    while (part.kind != kind && !part_equal(part_tree_parent(cluster, part), part))
        part = part_tree_parent(cluster, part);
    return part;
}

bool part_tree_holds(const Cluster *cluster, Part outer, Part inner) {
    if (outer.kind != PART_DOMAIN || outer.pool != inner.pool || !part_is_in_racks(inner.kind))
        return part_equal(outer, part_tree_ancestor(cluster, inner, outer.kind));
    if (part_is_fabric(inner.kind))
        inner = part_tree_ancestor(cluster, inner, PART_TRAY);
    const GpuRange whole = part_tree_gpus(cluster, outer), piece = part_tree_gpus(cluster, inner);
    return piece.first >= whole.first && piece.first + piece.count <= whole.first + whole.count;
}

GpuRange part_tree_gpus(const Cluster *cluster, Part part) {
    if (part_is_gpu_link(part.kind))
        part = part_tree_parent(cluster, part);
    return part_is_made_of_gpus(part.kind) ? pool_gpus_in(&cluster->pools.items[part.pool], part.kind, part.index)
                                           : (GpuRange){0};
}
