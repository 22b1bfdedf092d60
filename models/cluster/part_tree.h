/* Which parts lie within which. */
#pragma once

#include "models/cluster/cluster.h"

static inline bool part_equal(Part a, Part b) {
    return a.pool == b.pool && a.kind == b.kind && a.index == b.index;
}

/* The part that directly holds `part`, such as a GPU's tray or a pump's CDU. Returns `part` itself if nothing holds
 * it. */
Part part_tree_parent(const Cluster *cluster, Part part);
/* The part of `kind` that holds `part`. If there is none, returns the outermost part that holds `part`. */
Part part_tree_ancestor(const Cluster *cluster, Part part, PartKind kind);
/* Whether `inner` lies within `outer`, or is the same part. */
bool part_tree_holds(const Cluster *cluster, Part outer, Part inner);
/* The GPUs in a domain, rack, tray or GPU; or the GPU that an NVLink or a port belongs to. Empty for any other part. */
GpuRange part_tree_gpus(const Cluster *cluster, Part part);
