#include "sim/base/lookup.h"

enum { FIRST_CAPACITY = 64 };

static void place(Lookup *lookup, LookupSlot entry) {
    size_t slot = entry.hash;
    while (lookup->slots[slot &= lookup->capacity - 1].index_after)
        slot++;
    lookup->slots[slot] = entry;
    lookup->count++;
}

static void grow(Lookup *lookup) {
    const Lookup old = *lookup;
    const size_t capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
    *lookup = (Lookup){.slots = NEW(LookupSlot, capacity), .capacity = capacity};
    for (size_t slot = 0; slot < old.capacity; slot++)
        if (old.slots[slot].index_after)
            place(lookup, old.slots[slot]);
    free(old.slots);
}

void lookup_add(Lookup *lookup, uint64_t hash, size_t index) {
    REQUIRE(index < UINT32_MAX);
    if (2 * lookup->count >= lookup->capacity)
        grow(lookup);
    place(lookup, (LookupSlot){.hash = (uint32_t)hash, .index_after = (uint32_t)index + 1});
}

Probe lookup_probe(const Lookup *lookup, uint64_t hash) {
    return (Probe){.lookup = lookup, .hash = (uint32_t)hash, .slot = (uint32_t)hash};
}

bool lookup_next(Probe *probe) {
    const Lookup *lookup = probe->lookup;
    while (lookup->count) {
        const LookupSlot entry = lookup->slots[probe->slot++ & (lookup->capacity - 1)];
        probe->index = entry.index_after - 1;
        if (!entry.index_after || entry.hash == probe->hash)
            return entry.index_after != 0;
    }
    return false;
}
