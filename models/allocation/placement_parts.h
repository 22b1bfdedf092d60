/* What the files that implement placement.h call in each other. */
#pragma once

#include "models/allocation/placement.h"

/* One zone; or, without `of_domain`, the whole pool. */
typedef struct {
    const uint32_t *of_domain;
    uint32_t zone;
} Area;

static inline bool area_has(Area area, uint32_t domain) {
    return !area.of_domain || area.of_domain[domain] == area.zone;
}

static inline uint32_t placement_domain_of(const Placement *placement, GpuId gpu) {
    return pool_domain_of(placement->roster->pool, gpu);
}

/* placement.c */
/* False for a vacant rank. */
bool placement_holds(const Placement *placement, size_t rank);
/* Takes the first free GPU from `*next` on, which the caller knows to be in the wanted domain. */
void placement_take(Placement *placement, uint32_t rank, uint32_t *next);
void placement_release_rank(Placement *placement, uint32_t rank);
/* The size of the block that has that rank, and whether a domain has room for that block. */
uint32_t placement_block_at(const Placement *placement, size_t rank);
bool placement_has_room(const Placement *placement, uint32_t domain, size_t rank);

/* placement_mend.c */
void placement_mend_all(Placement *placement);
/* Also fills the vacant blocks that there is room for. */
void placement_mend_and_fill(Placement *placement);
/* And then leaves vacant the blocks that still have gaps. */
void placement_mend_or_vacate(Placement *placement);

/* placement_resize.c */
uint32_t placement_block_of(const Placement *placement, uint32_t rank);
/* There must be room for that size. */
PlacementOutcome placement_resize(Placement *placement, uint32_t gpus);
