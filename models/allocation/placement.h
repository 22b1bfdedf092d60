/* Which GPU each rank of a job runs on.
 *
 * Ranks come in blocks, and a block lies within one NVLink domain. A job with a segment has one block in each of its
 * domains. A job without takes as many blocks from a domain as fit. The lowest-numbered usable GPUs go first,
 * except as zones.h says.
 *
 * A job may name several sizes of block, and has the widest with which it fits when it is placed. Or it may have
 * several roles, such as prefill and decode, each with its own ranks and its own size of block.
 *
 * Mending keeps healthy GPUs in their ranks: a gap is filled from the same domain. A block that cannot be completed
 * there moves, whole, to another.
 *
 * Laying a job out again visits all its GPUs. So a large one that shrinks by a few blocks may leave them vacant: it
 * lets their GPUs go, and its step is still priced with those ranks at full speed, and then scaled to its size. --exact
 * lays it out again.
 *
 * A large job that grows, or shrinks further, may keep its layout too. Each stage of its pipeline then has a body of
 * whole blocks, which stays where it is, and a tail of the ranks that are left over. The tails of all stages share a
 * few blocks. A change of size lengthens or shortens the bodies, and places only the tails again.
 *
 * Checked: in tests/models/allocation/placement_test.c. */
#pragma once

#include "models/allocation/roster.h"
#include "models/allocation/zones.h"

enum { MOST_BLOCK_SIZES = 3, MOST_ROLES = 4 };
/* A smaller job is laid out again, which takes only milliseconds. */
enum { FEWEST_RESIZED_GPUS = 4096 };

/* Ranks of a job that do the same work. */
typedef struct {
    GpuRange ranks;
    uint32_t block; /* its ranks that share an NVLink domain. Each role's block divides that of the role before it */
} Role;

/* The GPUs that a job asks for. */
typedef struct {
    uint32_t least_gpus, most_gpus;         /* it takes as many as it can */
    uint32_t unit;                          /* its size is always a multiple of this */
    uint32_t block;                         /* ranks in a block, of which the last may be partly filled */
    uint32_t block_sizes[MOST_BLOCK_SIZES]; /* the choices for `block`, the widest first; 0 where there are no more */
    uint32_t stages;                        /* of its pipeline, which are equal runs of ranks */
    Role roles[MOST_ROLES];                 /* in the order of their ranks. With roles, `block` is the last role's */
    uint32_t role_count;                    /* 0 if all its ranks are alike */
    bool one_block_per_domain;
    bool leaves_vacancies;
    bool resizes; /* when its size changes, it keeps the bodies of its stages */
    /* When a block must leave its domain, the job first tries to move all its ranks in that domain to one new domain.
     */
    bool keeps_shape;
    Reach reach;         /* a GPU with less is of no use to it */
    const bool *domains; /* those that it may use; NULL for all */
    Zones zones[ZONE_KINDS];
    /* If it is cut between replicas where it spans zones: the ranks of a stage that work in lockstep. Or else 0. */
    uint32_t replica_ranks;
} Request;

static inline bool request_allows(const Request *request, size_t domain) {
    return !request->domains || request->domains[domain];
}

/* Puts the GPUs that it has been given, in blocks of that size, in the order that its cut between zones needs. */
void request_order_gpus(const Request *request, const Pool *pool, uint32_t block, GpuId *gpus, uint32_t count);
/* Gives it that size of block, and no other. */
void request_set_block(Request *request, uint32_t block);
/* Adds a role on the next `gpus` ranks. A job with roles has one size: the sum of its roles.
 * Add the role with the largest block first, because a later role's block is cut to the greatest common divisor of
 * `block` and the previous role's. Blocks of 48 and then 32 become 48 and 16. */
void request_add_role(Request *request, uint32_t gpus, uint32_t block);
/* The role that has this rank. A job without roles has all its ranks in role 0. */
uint32_t request_role_of(const Request *request, uint32_t rank);
/* The blocks of size `block` that it would take from a domain with `gpus` usable GPUs. */
uint32_t request_blocks_from(const Request *request, uint32_t block, uint32_t gpus);

typedef LIST(GpuId) GpuList;
typedef LIST(uint32_t) BlockList;

typedef struct {
    Request request;
    uint32_t job;
    Roster *roster;
    const uint32_t *withheld; /* for each domain, the free GPUs that are booked for others; usually NULL */
    GpuList ranks;
    uint32_t body; /* ranks of each stage that are in its body; 0 if blocks simply follow the order of the ranks */
    uint32_t kept; /* ranks at the start of each stage that the last placing kept, if it changed the size; or 0 */
    uint32_t *held, *held_unusable; /* GPUs in each domain */
    uint32_t gaps;                  /* ranks whose GPU is unusable */
    BlockList broken_blocks;        /* with a gap; it may also list whole blocks, and a block twice */
    BlockList vacant;               /* blocks, whose ranks name the GPUs that they had */
    bool afresh;                    /* the next placing must leave no block vacant */
    GpuList released, taken;        /* by the last placing */
    LIST(uint32_t) moved_ranks;     /* by the last mending */
} Placement;

typedef enum {
    PLACEMENT_FAILED,
    PLACEMENT_MENDED,  /* `moved_ranks` says which ranks have other GPUs */
    PLACEMENT_RESIZED, /* the first `kept` ranks of each stage have the GPUs that they had, but for `moved_ranks` */
    PLACEMENT_NEW,     /* any rank may have, and the size may differ */
} PlacementOutcome;

Placement placement_create(Request request, uint32_t job, Roster *roster);
void placement_destroy(Placement *placement);

static inline uint32_t placement_size(const Placement *placement) {
    return (uint32_t)(placement->ranks.count - placement->vacant.count * placement->request.block);
}

/* Block b has the places from b x `request.block` on. The bodies of the stages come first, and then their tails. */
uint32_t placement_rank_at(const Placement *placement, uint32_t place);

/* The GPUs of one of its roles, in the order of its ranks. The job must be placed. */
static inline const GpuId *placement_of_role(const Placement *placement, uint32_t role) {
    return &placement->ranks.items[placement->request.roles[role].ranks.first];
}

/* The GPUs in all the whole blocks that the job could have now, its own included. */
uint32_t placement_room(const Placement *placement);
/* The size that it would take now. */
uint32_t placement_capacity(const Placement *placement);
/* The size that it would take if each domain had `freed[domain]` more GPUs free. */
uint32_t placement_capacity_with(const Placement *placement, const int32_t *freed);
/* The size that it would take with nothing broken or drained. It stays clear of other jobs, and of racks that are out
 * of service. */
uint32_t placement_capacity_unbroken(const Placement *placement);
/* Whether it could have its least size now. */
static inline bool placement_fits(const Placement *placement) {
    return placement_capacity(placement) >= placement->request.least_gpus;
}
/* The size of block that it would take now. */
uint32_t placement_widest_block(const Placement *placement);
/* The GPUs of a domain that it could take. */
uint32_t placement_free_in(const Placement *placement, size_t domain);
/* The GPUs of a domain that it could have, its own included. */
uint32_t placement_usable_in(const Placement *placement, size_t domain);
bool placement_is_usable(const Placement *placement, uint32_t rank);
/* After the reach of a GPU that the job holds may have changed. */
void placement_note(Placement *placement, GpuId gpu, Reach before);
/* Changes the reach that its GPUs need. */
void placement_require(Placement *placement, Reach reach);
/* Gives every rank a usable GPU, or changes nothing. */
PlacementOutcome placement_complete(Placement *placement);

/* Ways to lay a job out on as few domains as it can have. A domain with few of its ranks has few NICs for them. */
typedef enum {
    GATHER_FULLEST_FIRST, /* which keeps most of the shape that it has in a healthy pool */
    GATHER_EVENLY,        /* which leaves no domain with only a few ranks */
    GATHER_BY_STAGE,      /* each pipeline stage evenly, on domains of its own if it needs more than one */
    /* For a job that may shrink: */
    GATHER_SMALLER,        /* the fullest domains, without the last one that it would need */
    GATHER_SMALLER_STAGES, /* by stage, at the largest size at which no stage needs a domain more than in a healthy pool
                            */
    GATHERINGS,
} Gathering;

/* The GPUs that it would have if it were laid out that way, in the order of its ranks and with none whose link keeps
 * flapping; none if there are too few. The caller frees the list. */
GpuList placement_gathered(const Placement *placement, Gathering way);
/* Moves the job to those GPUs, and adds to `released` and `taken`. */
void placement_gather(Placement *placement, Gathering way);
/* Its GPUs as they would be if the blocks that have gaps moved to other domains; none if no block can. The caller frees
 * the list. */
GpuList placement_with_blocks_moved(const Placement *placement);
/* Fills the gaps that their own domains have spares for. */
void placement_mend_in_place(Placement *placement);
/* Then moves the blocks that still have gaps to other domains, where there is room. */
void placement_mend_by_moving(Placement *placement);
/* Does both for the ranks from `first_rank` on, and leaves those before it as they are. */
void placement_mend_from(Placement *placement, uint32_t first_rank);
/* Adds the ranks that there is now room for. */
void placement_extend(Placement *placement);
/* Lets the ranks from `gpus` on go. */
void placement_shrink(Placement *placement, uint32_t gpus);
void placement_release(Placement *placement);
