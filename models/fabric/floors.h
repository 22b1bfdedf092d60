/* Where a pool's racks stand, and the topology that the wiring's rules make of that.
 *
 * No leaf and no pod reaches through a hall's wall. Each building has its own cores, and fibre joins every pair of
 * buildings.
 *
 * Checked: in tests/models/fabric/campus_test.c. */
#pragma once

#include "models/cluster/cluster.h"
#include "models/fabric/wiring.h"

/* The racks that a fabric is cabled for in one hall. */
typedef struct {
    uint32_t hall, racks;
    uint32_t building; /* numbered from 0 within the pool */
} Floor;

typedef struct {
    LIST(Floor) all;
    uint32_t buildings;
} Floors;

/* Of the first `racks` slots of a wiring. Slots beyond the racks that it serves are in the last one's hall. The caller
 * frees `all.items`. */
Floors floors_find(const Cluster *cluster, const Pool *pool, const Wiring *wiring, uint32_t racks);
/* Makes the topology of a wiring that has been sized. */
void floors_lay_out(Arena *arena, const Cluster *cluster, const Pool *pool, Wiring *wiring);

/* In one plane. */
static inline uint32_t floor_leaves(const Floor *floor, const Wiring *wiring) {
    return divide_up(floor->racks * wiring->rack_trays, wiring->trays_per_leaf) * wiring->rails;
}
