/* Pods and buildings as a job's placement sees them: parts of a pool that the fabric joins more thinly than it joins
 * the racks within them.
 *
 * A job that fits in one zone stays in it. One that does not is cut between its pipeline's stages, or between its
 * replicas, each of which then lies in one zone.
 *
 * Checked: in tests/models/allocation/zones_test.c. */
#pragma once

#include "models/fabric/wiring.h"

typedef enum { ZONE_POD, ZONE_BUILDING, ZONE_KINDS } ZoneKind;

typedef struct {
    const uint32_t *of_domain;
    uint32_t count; /* 0 if there is only one, or if crossing between them costs nothing */
} Zones;

/* `arena` owns the table. */
Zones zones_find(Arena *arena, const Pool *pool, const Wiring *wiring, ZoneKind kind);

/* How the ranks of a job are laid out. */
typedef struct {
    uint32_t ranks, stages;
    uint32_t block; /* ranks that share an NVLink domain */
    uint32_t slab;  /* ranks of one stage that must stay together; a multiple of `block` */
} RankShape;

/* Orders `gpus` anew, block by block, so that each zone has as many whole replicas as it can hold. The GPUs that are
 * left over make up the last replicas. */
void zones_deal_replicas(Zones zones, const Pool *pool, RankShape shape, GpuId *gpus);
