/* Finds the items of a list by their hashes. It holds only indices, so the caller compares the items themselves:
 *
 *     for (Probe probe = lookup_probe(&lookup, hash); lookup_next(&probe);)
 *         if (same(list.items[probe.index], wanted)) ...
 *
 * Method:  open addressing with linear probing, at most half full. */
#pragma once

#include "sim/base/memory.h"

typedef struct {
    uint32_t hash, index_after; /* the index plus 1; 0 in an empty slot */
} LookupSlot;

/* A zeroed one is empty. Free `slots`. */
typedef struct {
    LookupSlot *slots;
    size_t count, capacity;
} Lookup;

typedef struct {
    const Lookup *lookup;
    uint32_t hash, index;
    size_t slot;
} Probe;

void lookup_add(Lookup *lookup, uint64_t hash, size_t index);
Probe lookup_probe(const Lookup *lookup, uint64_t hash);
/* Moves on to the next item that may have the hash. False if there is none. */
bool lookup_next(Probe *probe);
