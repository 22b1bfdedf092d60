/* Which parts lie within which. */
#pragma once

#include "models/cluster/cluster.h"

static inline bool part_equal(Part a, Part b) {
    return a.pool == b.pool && a.kind == b.kind && a.index == b.index;
}

/* The part whose name leads that of `part`: a GPU's tray, or a pump's CDU. One that has none is its own. */
Part part_tree_parent(const Cluster *cluster, Part part);
/* Goes up until it meets that kind, or the top. */
Part part_tree_ancestor(const Cluster *cluster, Part part, PartKind kind);
/* A part holds itself too. */
bool part_tree_holds(const Cluster *cluster, Part outer, Part inner);
/* The GPUs in a part, or that of one of a GPU's links. None for any other part. */
GpuRange part_tree_gpus(const Cluster *cluster, Part part);
