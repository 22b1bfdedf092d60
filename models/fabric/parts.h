/* The switches and cables of a fabric, as parts of its pool.
 *
 * A site that grows has a wiring for each phase. The pool has room for the parts of all of them, so "plane1/leaf3"
 * keeps its index, its faults and its history when the wiring changes. Each wiring has only some of those parts. */
#pragma once

#include "models/fabric/wiring.h"

/* Gives the pool this wiring's parts, beside any that it has. No part may have had a condition yet. */
void parts_declare(Pool *pool, const Wiring *wiring);
/* Whether the wiring has a part of the pool or, for a rack or a part in one, serves it. */
bool parts_wired(const Pool *pool, const Wiring *wiring, PartKind kind, uint32_t index);

/* A wiring numbers its own parts without gaps, as a pool that had no others would. These convert such a number to the
 * pool's index, or NO_INDEX for a part of an empty slot; and the index of a wired part back. */
uint32_t parts_index_of(const Pool *pool, const Wiring *wiring, PartKind kind, uint32_t number);
uint32_t parts_number_of(const Pool *pool, const Wiring *wiring, PartKind kind, uint32_t index);

/* The index of a parent's part: a GPU's port in a plane, a plane's switch or a switch's uplink. */
static inline uint32_t parts_child(const Pool *pool, PartKind kind, uint32_t parent, uint32_t number) {
    return parent * pool->parts[kind].per_parent + number;
}

static inline uint32_t parts_uplink(const Pool *pool, uint32_t plane, uint32_t leaf, uint32_t uplink) {
    return parts_child(pool, PART_UPLINK, parts_child(pool, PART_LEAF, plane, leaf), uplink);
}

static inline uint32_t parts_spine_uplink(const Pool *pool, uint32_t plane, uint32_t spine, uint32_t uplink) {
    return parts_child(pool, PART_SPINE_UPLINK, parts_child(pool, PART_SPINE, plane, spine), uplink);
}
