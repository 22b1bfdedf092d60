/* The switches and cables of a fabric, as parts of its pool.
 *
 * A site that grows has a wiring for each phase. The pool has room for the parts of all of them, so "plane1/leaf3"
 * keeps its index, its faults and its history when the wiring changes. Each wiring has only some of those parts. */
#pragma once

#include "models/fabric/wiring.h"

/* Gives the pool this wiring's parts, beside any that it has. No part may have had a condition yet. */
void parts_declare(Pool *pool, const Wiring *wiring);
/* Whether this wiring includes a switch or cable of the pool. For a rack or a part in one: whether the wiring serves
 * the rack. */
bool parts_wired(const Pool *pool, const Wiring *wiring, PartKind kind, uint32_t index);

/* A wiring numbers its own parts without gaps, while the pool's indices also leave room for the parts of other wirings.
 * `parts_index_of` turns a wiring's number into the pool's index, or NO_INDEX for a part of an empty rack slot.
 * `parts_number_of` goes the other way. */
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
