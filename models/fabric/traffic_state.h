/* The inside of `Traffic`, shared by the files that implement traffic.h. */
#pragma once

#include "models/fabric/traffic.h"
#include "models/fabric/traffic_cables.h"
#include "sim/base/extremes.h"
#include "sim/base/fetch.h"
#include "sim/base/integers.h"

/* One group's load on one pooled link. Entry 0 ends every chain. */
typedef struct {
    uint32_t link, group; /* the group is NO_INDEX once it has left */
    uint32_t next_on_link, next_in_group;
    double bytes, sending_s, capacity_Bps;
    double counted; /* the cycles of its phase until which its usage is in `past` */
} Use;

/* A group's network time is the longest of many: those of its uses, its connections and its flows' limits. Most faults
 * raise a few of them and are then mended. Counting those tells when the group is back where it was last recounted. */
typedef struct {
    double time_s;
    uint32_t equal, longer; /* the times that are now equal to it, and longer */
} Baseline;

/* The fields that every change reads lie together, from the transfer's times to the start of `spec`. */
typedef struct {
    GpuId *gpus;               /* NULL in a free slot */
    uint32_t *arcs, arc_count; /* of a large ring: the groups that carry it, or NO_INDEX for none */
    uint32_t first_pinned;     /* with ECMP, its traffic on single cables */
    TransferTime transfer_time;
    Baseline baseline;
    double limited_s; /* what its flows' own limits take */
    Haul *hauls;      /* with adaptive routing, if its flows' limits are all those of single hauls */
    uint32_t haul_count;
    uint32_t member; /* one more than its place in its phase's balance; 0 if it meets no damage */
    uint32_t first_use;
    uint32_t ring; /* of an arc; otherwise NO_INDEX */
    bool is_rigid; /* with ECMP: any change of a cable under its links needs it to be routed again */
    bool unrouted, unreported;
    bool stale;   /* its time has changed, or may have */
    bool eased;   /* the longest of its network times has become shorter */
    bool recount; /* its slowest links have to be found again */
    bool laid;    /* its uses are those of its present members */
    GroupSpec spec;
} Group;

static inline bool group_needs_recount(const Group *group) {
    return group->recount || (group->eased && (group->baseline.longer || !group->baseline.equal));
}

/* The uplinks of a leaf or pod carry hundreds of groups, and a spine's loss touches them all. While the capacity stays
 * above `safe_Bps` they are no group's slowest link, so the times of their uses may lag behind it. */
typedef struct {
    double safe_Bps;
    bool lags;
} Trunk;

/* The links that one phase of a tenant has shared with another tenant, as places in the traffic's `shared_links`. */
typedef struct {
    LIST(uint32_t) places;
    size_t sorted; /* so many of the first are in order, with none twice */
} SharedLinks;

/* What a tenant puts on the link into storage, all in one phase. Thousands of groups cross that link, so each tenant
 * has a chain of its own on it. */
typedef struct {
    uint32_t first_use;
    bool is_dirty; /* its chain has changed since the link was refreshed */
    uint32_t phase;
    double bytes, cycle_bytes, rate_Bps;
} Stores;

typedef struct {
    uint32_t group;
    Crossings crossings;
} Member;

/* The groups of one phase whose traffic meets damaged leaves or pods. */
typedef struct {
    TenantId tenant;
    uint32_t phase;
    LIST(Member) members;
    CableTimes times;
    Worklist changed; /* links of leaves and pods, counted from the first, whose cables or crossings have changed */
} Balance;

typedef struct {
    LIST(uint32_t) changed;
    bool has_news;
    double cycles_per_s[MOST_PHASES], cycles[MOST_PHASES];
    bool unsolved[MOST_PHASES];
    SharedLinks shared[MOST_PHASES];
    Stores stores;
    Balance *balances[MOST_PHASES]; /* NULL for a phase that meets no damage */
    uint32_t crowd;                 /* see `traffic_crowd` */
    uint64_t crowd_version;         /* the traffic's `sharing_version` when that was counted */
    /* Its load on the link that was last weighed. */
    double phase_bytes[MOST_PHASES], cycle_bytes, rate_Bps;
    bool weighed;
} Tenant;

typedef struct {
    uint32_t place;   /* in `shared_links` */
    uint32_t senders; /* tenants */
} Sharing;

struct Traffic {
    const Links *links;
    Solver *solver;
    LIST(Tenant) tenants;
    LIST(Group) groups;
    LIST(uint32_t) free_groups, unrouted, stale, weighed;
    LIST(Use) uses;
    FreeSlots free_uses;
    uint32_t *first_use; /* for each pooled link */
    double *loads;       /* for each of `loaded_links`, the bytes of the group that is being routed */
    Worklist loaded_links, dirty_links;
    Worklist relimited; /* links whose groups have yet to be marked as unrouted */
    Trunk *trunks;
    Crossings crossings;          /* of the group that is being routed */
    HashedList hashed;            /* of the same group */
    Hauls hauls;                  /* of the same group */
    LIST(const Use *) trunk_uses; /* of the group that is being refreshed */
    Cables *cables;               /* NULL without ECMP */
    LIST(Balance *) balances;
    Worklist shared_links;           /* every link that two tenants have met on, but that into storage */
    Sharing *sharings;               /* for each link; of use only for the shared ones, and NULL until there are any */
    uint64_t sharing_version;        /* grows with every change of what tenants take from each other */
    LIST(uint32_t) storers, writers; /* the tenants on the link into storage; and those of them that are sending */
    LinkUsage *past;                 /* for each link, from routes no longer in force; NULL until there are any */
    uint32_t storage_link;           /* NO_INDEX with a solver, for which it is a link like any other */
    uint32_t rigid_groups;
    FlowSet flows;
    bool abandoned;
};

#define EACH_USE(use, traffic, first, next)                                        \
    for (Use *use = (traffic)->uses.items + (first); use != (traffic)->uses.items; \
         use = (traffic)->uses.items + use->next)

/* Routes the groups that are new or have moved. */
void traffic_route(Traffic *traffic);
/* Appends the group's flows to `flows`. */
Spread traffic_emit(Traffic *traffic, Group *group, bool every_flow);
/* Sums each tenant's load on the chain of uses that begins at `first`. `traffic_share_Bps` then gives what one of them
 * gets of the link. */
void traffic_weigh(Traffic *traffic, uint32_t first);
/* The same for any link but that into storage. */
void traffic_weigh_link(Traffic *traffic, uint32_t link);
double traffic_share_Bps(const Traffic *traffic, uint32_t link, double capacity_Bps, TenantId tenant);
/* After the chains on the link into storage have been refreshed. */
void traffic_list_writers(Traffic *traffic);
/* After a link has been weighed: notes who meets whom on it. */
void traffic_note_sharing(Traffic *traffic, uint32_t link);
/* Once two tenants have met on a link. */
void traffic_list_shared(Traffic *traffic, uint32_t link);
/* After a phase has come onto a link, which may be shared already. */
void traffic_note_arrival(Traffic *traffic, uint32_t link, TenantId tenant, uint32_t phase);
/* After the links have been rewired, and before the tenants are freed. */
void traffic_forget_sharing(Traffic *traffic);
void traffic_report(Traffic *traffic, uint32_t index);
/* Replaces the transfer times of every group in the phase with a solver's. */
void traffic_solve_phase(Traffic *traffic, TenantId tenant, uint32_t phase);
/* Before a use's bytes or capacity change. */
void traffic_count_use(Traffic *traffic, Use *use);
/* Before a cable's capacity changes, or a load leaves it. */
void traffic_count_load(Traffic *traffic, CableLoad *load);
void traffic_mark_stale(Traffic *traffic, uint32_t index);
/* After one of the times has changed of which the group's network time is the longest. */
void traffic_note_time(Traffic *traffic, uint32_t index, double before_s, double now_s);

void traffic_mark_unrouted(Traffic *traffic, uint32_t index);
void traffic_mark_dirty(Traffic *traffic, const Use *use);
/* The use stays in its link's chain until that link is next refreshed. */
void traffic_withdraw(Traffic *traffic, Use *use);

/* traffic_fetch.c; see also traffic_cables.h */
size_t fetch_chains(const Traffic *traffic, const uint32_t *links, size_t count);
size_t fetch_groups(const Traffic *traffic, const uint32_t *groups, size_t count);

/* traffic_balance.c */
void balance_set_crossings(Traffic *traffic, uint32_t index, Crossings *crossings);
/* After the cables under a pooled link have changed. */
void balance_note_link(const Traffic *traffic, LinkId link);
/* Balances the phases that have changed, and marks the links whose times have. */
void balance_settle(Traffic *traffic);
void balance_forget(Traffic *traffic);
/* The bytes that would keep all of a link's cables as busy as the fullest one is; 0 if the balance does not use it. */
double balance_bytes(const Traffic *traffic, const Balance *balance, LinkId link);

/* traffic_arcs.c */
bool arcs_suit(const Traffic *traffic, const GroupSpec *spec);
/* Gives a ring these members, in place of any that it has. */
void arcs_lay(Traffic *traffic, uint32_t index, const GpuId *gpus, uint32_t count);
TransferTime arcs_transfer_time(const Traffic *traffic, const Group *ring);
