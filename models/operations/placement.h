/* Which GPU each rank of a job runs on.
 *
 * Ranks come in blocks, and a block lies within one NVLink domain. A job with a segment has one block in each of its
 * domains. A job without takes as many blocks from a domain as fit. The lowest-numbered usable GPUs go first.
 *
 * Mending keeps healthy GPUs in their ranks: a gap is filled from the same domain, and only a block that cannot be
 * completed there moves, whole, to another.
 *
 * Laying a job out again visits all its GPUs. So a large one that shrinks by a few blocks may leave them vacant: it
 * lets their GPUs go, and its step is still priced with those ranks at full speed, and then scaled to its size. --exact
 * lays it out again.
 *
 * Checked: in tests/models/operations/placement_test.c. */
#pragma once

#include "models/operations/roster.h"

typedef struct {
    uint32_t least_gpus, most_gpus; /* it takes as many as it can */
    uint32_t unit;                  /* its size is always a multiple of this */
    uint32_t block;                 /* the last may be partly filled */
    bool one_block_per_domain, leaves_vacancies;
    Reach reach;                     /* a GPU with less is unusable */
    uint32_t wide_ranks, wide_block; /* the first so many ranks come in blocks of this multiple of `block` instead */
} Request;

typedef struct {
    Request request;
    uint32_t job;
    Roster *roster;
    LIST(GpuId) ranks;
    uint32_t *held, *held_unusable; /* for each domain */
    uint32_t gaps;                  /* ranks whose GPU is unusable */
    LIST(uint32_t) broken_blocks;   /* may also list whole ones, and one twice */
    LIST(uint32_t) vacant;          /* blocks, whose ranks name the GPUs that they had */
    bool afresh;                    /* the next placing may leave none */
    LIST(GpuId) released, taken;    /* by the last placing */
    LIST(uint32_t) moved_ranks;     /* by the last mending */
} Placement;

typedef enum {
    PLACEMENT_FAILED,
    PLACEMENT_MENDED, /* `moved_ranks` says which ranks have other GPUs */
    PLACEMENT_NEW,    /* any rank may have, and the size may differ */
} PlacementOutcome;

Placement placement_create(Request request, uint32_t job, Roster *roster);
void placement_destroy(Placement *placement);

static inline uint32_t placement_size(const Placement *placement) {
    return (uint32_t)(placement->ranks.count - placement->vacant.count * placement->request.block);
}

/* The GPUs in all the whole blocks that the job could have now, its own included; and the size that it would take. */
uint32_t placement_room(const Placement *placement);
uint32_t placement_capacity(const Placement *placement);
/* The same, were so many more GPUs free in each domain. */
uint32_t placement_capacity_with(const Placement *placement, const int32_t *freed);
bool placement_is_usable(const Placement *placement, uint32_t rank);
/* After the reach of a GPU that the job holds may have changed. */
void placement_note(Placement *placement, GpuId gpu, Reach before);
/* Changes the reach that its GPUs need. */
void placement_require(Placement *placement, Reach reach);
/* Gives every rank a usable GPU, or changes nothing. */
PlacementOutcome placement_complete(Placement *placement);
/* Fills the gaps that it can. */
void placement_mend(Placement *placement);
/* Adds the ranks that there is now room for. */
void placement_extend(Placement *placement);
/* Lets the ranks from `gpus` on go. */
void placement_shrink(Placement *placement, uint32_t gpus);
void placement_release(Placement *placement);
