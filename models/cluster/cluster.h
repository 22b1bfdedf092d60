/* What is installed: pools of racks, standing in halls.
 *
 * Racks are numbered through the site, pool by pool and within a pool hall by hall. An NVLink domain of several racks
 * never spans two halls. */
#pragma once

#include "models/cluster/pool.h"

enum { MOST_GPUS = 1 << 21, MOST_RACKS = 100000 };

typedef struct {
    const char *name;
    uint32_t positions; /* 0 for no limit */
    uint32_t racks;
} Hall;

typedef struct {
    LIST(Hall) halls;
    LIST(Pool) pools;
    uint32_t racks, domains, trays, gpus;
} Cluster;

extern const Param cluster_params[], hall_params[];

/* `halls` may be NULL. NULL after rejecting the input. */
Cluster *cluster_create(Document *document, Catalog *catalog, cJSON *section, cJSON *halls);
void cluster_destroy(Cluster *cluster);

/* The pool that the key "pool" of `section` names, which a site of one pool need not. NULL after rejecting. */
Pool *cluster_pool_for(const Cluster *cluster, Document *document, const cJSON *section);
/* A name that is unique in the site. */
Label cluster_part_name(const Cluster *cluster, Part part);
