/* Slurm's files, which say what hangs below what but not by how many cables.
 *
 * Blocks only say which hosts share a rack, and a tree whose leaves have the design's hosts says no more than the
 * design. Both just put hosts into the design's trays. Any other tree is given as many cables as the scenario's
 * oversubscription asks for. */
#pragma once

#include "models/fabric/site/cable_map.h"

static inline bool outline_lacks_cables(const CableMap *map) {
    return map->is_outline || !map->cables.count;
}

/* The host in each of the design's trays, or NO_INDEX. NULL if it is a tree of another shape. The caller frees it. */
uint32_t *outline_seat(const CableMap *outline, const Pool *pool, const Wiring *design);
/* The same tree with every cable. A switch is one for all rails, and has a copy in each further plane. */
CableMap outline_fill(const CableMap *outline, const Wiring *design);
