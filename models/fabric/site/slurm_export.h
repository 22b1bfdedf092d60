/* Writes a site's fabric as Slurm's topology.conf or topology.yaml.
 *
 * Slurm wants each node under one leaf, while a rail-optimised tray has a leaf for each GPU. So the tree follows each
 * device's first cable upwards: the leaf of rail 0 in plane 0 stands for all that serve the same trays, and one spine
 * for its pod. A block is an NVLink domain; where a domain is only one tray, it is the trays under one leaf.
 *
 * Checked: by reading it back, in tests/models/fabric/site/export_test.c. */
#pragma once

#include "models/cluster/name_list.h"
#include "models/fabric/wiring.h"

/* A switch with its nodes or its child switches, or a block with its nodes. */
typedef struct {
    const char *name;
    NameList members;
    bool holds_switches;
} SlurmEntry;

typedef LIST(SlurmEntry) SlurmEntryList;

/* A zeroed one is empty. */
typedef struct {
    Arena arena;
    SlurmEntryList switches, blocks;
    bool has_nvlink_blocks;
} SlurmTopology;

/* Parts have the site's names if it gave any, and otherwise rackcast's with "-" for "/". With `names_pool`, the pool's
 * name leads those of its switches. */
void slurm_export_add(SlurmTopology *topology, const Pool *pool, const Wiring *wiring, bool names_pool);
void slurm_export_destroy(SlurmTopology *topology);

void slurm_export_tree(const SlurmTopology *topology, FILE *out);
void slurm_export_blocks(const SlurmTopology *topology, FILE *out);
/* Both topologies. The blocks are the default if they are NVLink domains. */
void slurm_export_yaml(const SlurmTopology *topology, FILE *out);
