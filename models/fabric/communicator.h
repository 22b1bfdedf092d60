/* The GPUs that take part in a collective, grouped by NVLink island. Shared by the files that implement patterns.h. */
#pragma once

#include "models/fabric/patterns.h"

typedef struct {
    const Router *router;
    GpuId *by_index; /* the members in order of index, so that neighbours on NVLink share a rack where they can */
    /* The members in order of rail, so that matching positions in two islands share a rail where they can. */
    GpuId *by_rail;
    /* Where each island begins in both arrays, and where the last ends. */
    uint32_t *starts;
    uint32_t islands, count;
} Communicator;

static inline uint32_t communicator_size(const Communicator *communicator, uint32_t island) {
    return communicator->starts[island + 1] - communicator->starts[island];
}

/* `bytes` in all from one island to another, spread evenly over the members of each. */
void communicator_stripe(const Communicator *communicator, uint32_t from, uint32_t to, double bytes);
/* Every member sends `bytes` to every other, or only to the others in its island. */
void all_to_all_emit(const Communicator *communicator, double bytes);
void all_to_all_within(const Communicator *communicator, uint32_t island, double bytes);
