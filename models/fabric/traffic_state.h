/* The inside of `Traffic`, shared by the files that implement traffic.h. */
#pragma once

#include "models/fabric/traffic.h"
#include "sim/integers.h"

/* One group's load on one link. Entry 0 ends every chain. */
typedef struct {
    uint32_t link, group; /* the group is NO_INDEX once it has left */
    uint32_t next_on_link, next_in_group;
    double bytes, drain_s, capacity_Bps;
} Use;

typedef struct {
    GroupSpec spec;
    GpuId *gpus; /* NULL in a free slot */
    uint32_t first_use;
    double crossing_s; /* what its traffic between damaged leaves takes */
    double limited_s;  /* what its flows' own limits take */
    double routed_at;  /* in cycles of its phase */
    Drain drain;
    bool unrouted, stale, unreported;
} Group;

typedef struct {
    LIST(uint32_t) changed;
    double cycles_per_s[MOST_PHASES], cycles[MOST_PHASES];
    bool unsolved[MOST_PHASES];
    /* Its load on the link that was last weighed. */
    double phase_bytes[MOST_PHASES], rate_Bps;
    bool weighed;
} Tenant;

struct Traffic {
    const Links *links;
    Solver *solver;
    LIST(Tenant) tenants;
    LIST(Group) groups;
    LIST(uint32_t) free_groups, unrouted, stale, weighed;
    LIST(Use) uses;
    uint32_t first_free_use;
    uint32_t *first_use; /* for each link */
    Worklist dirty_links;
    Worklist shared_links; /* every link that two tenants have met on */
    LinkUsage *past;       /* for each link, from routes no longer in force; NULL until there are any */
    FlowSet flows;
    bool abandoned;
};

#define EACH_USE(use, traffic, first, next)                                        \
    for (Use *use = (traffic)->uses.items + (first); use != (traffic)->uses.items; \
         use = (traffic)->uses.items + use->next)

/* Appends the group's flows to `flows`. */
Spread traffic_emit(Traffic *traffic, Group *group, bool every_flow);
/* Sums each tenant's load on a link. `traffic_share_Bps` then gives what one of them gets of it. */
void traffic_weigh(Traffic *traffic, uint32_t link);
double traffic_share_Bps(const Traffic *traffic, uint32_t link, TenantId tenant);
void traffic_report(Traffic *traffic, uint32_t index);
/* Replaces the drains of every group in the phase with a solver's. */
void traffic_solve_phase(Traffic *traffic, TenantId tenant, uint32_t phase);
/* Adds to `usage` what the group has sent on its present route. */
void traffic_add_usage(const Traffic *traffic, const Group *group, LinkUsage *usage);
