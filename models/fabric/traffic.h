/* Who loads which link, and how long each group of GPUs waits for its slowest one.
 *
 * A tenant (a job) adds groups. Its groups in one phase run at the same time, and so load the links together.
 *
 * Method:  a link carries a phase in its bytes over its capacity, and a group waits for its slowest link. For flows of
 *          equal size that is exactly max-min sharing run to completion; for unequal ones it is a lower bound on the
 *          phase. With a solver, the flows are run to completion instead.
 *          Tenants do not keep step with each other, so a tenant finds another on a link for the share of the time
 *          that the other keeps it busy, and they then share it equally.
 *          A change visits only the links that it touches, and the groups on them. Every job's checkpoints cross the
 *          one link into storage, so what tenants take from each other there is kept apart: see `traffic_storage_s`.
 * Checked: against closed forms, a fresh build and the solvers, in tests/models/fabric/. */
#pragma once

#include "models/fabric/patterns.h"
#include "sim/flows/solver.h"

enum { MOST_PHASES = 14 };

typedef struct Traffic Traffic;

typedef struct {
    uint32_t index;
} TenantId;

typedef struct {
    uint32_t index;
} GroupId;

typedef struct {
    TenantId tenant;
    uint32_t phase;
    double calls; /* in one cycle of its phase, such as a step */
    uint32_t tag; /* the tenant's own name for the group */
    Transfer transfer;
    uint32_t communicators, communicator_size; /* it holds several equal collectives, and waits for all of them */
} GroupSpec;

/* At line rate, before any protocol's efficiency. INFINITY if the group is cut off. */
typedef struct {
    Spread spread;
    double nvlink_s, network_s;
} TransferTime;

/* `solver` may be NULL. If it stops working, the most loaded link prices what is left. */
Traffic *traffic_create(const Links *links, Solver *solver);
void traffic_destroy(Traffic *traffic);

/* After the links have been rewired: routes every group again. `before` is a copy of them as they were. */
void traffic_rewire(Traffic *traffic, const Links *before);

/* Says that it is about to be destroyed, which makes removing its groups free. */
void traffic_abandon(Traffic *traffic);

TenantId traffic_add_tenant(Traffic *traffic);
uint32_t traffic_tenants(const Traffic *traffic);
/* `gpus` lists the communicators one after another. */
GroupId traffic_add_group(Traffic *traffic, GroupSpec spec, const GpuId *gpus);
void traffic_move_group(Traffic *traffic, GroupId id, const GpuId *gpus);
/* Gives a large ring other members, and routes only the arcs that change. The bytes on its edges stay. False, and
 * nothing changes, if it is or would become too small to be stored in arcs. */
bool traffic_resize_ring(Traffic *traffic, GroupId id, const GpuId *gpus, uint32_t count);
void traffic_remove_group(Traffic *traffic, GroupId id);
/* How often a phase comes round, as other tenants feel it. */
void traffic_set_pace(Traffic *traffic, TenantId tenant, uint32_t phase, double cycles_per_s);
/* The most tenants that are sending on any one link that this tenant is sending on, itself included. At least 1.
 * The traffic must have settled. */
uint32_t traffic_crowd(Traffic *traffic, TenantId tenant);
/* After the cables under a pooled link have changed: its groups are routed and priced again. */
void traffic_note_link(Traffic *traffic, LinkId link);
/* Like `traffic_note_link` with ECMP. Only the flows that meet a cable that has died or come back move. */
void traffic_note_cables(Traffic *traffic, LinkId pooled, const HealthChange *change);
/* Like `traffic_note_link`, where no route and no flow's own limit can have changed. */
void traffic_note_capacity(Traffic *traffic, LinkId link);
bool traffic_uses_link(const Traffic *traffic, TenantId tenant, LinkId link);

/* Brings every group's transfer time up to date. */
void traffic_settle(Traffic *traffic);
TransferTime traffic_transfer_time(const Traffic *traffic, GroupId id);
/* What the tenant's writes take on the link into storage, beside those of other tenants. Its groups' transfer times
 * have that link to themselves, unless there is a solver; a write takes the longer of the two. */
double traffic_storage_s(const Traffic *traffic, TenantId tenant);
/* The link that takes longest over the group's phase. False if it uses none. */
bool traffic_slowest_link(const Traffic *traffic, GroupId id, LinkId *link);
/* Whether, since it last asked, the time of any of its groups or the crowd on any of its links may have changed. */
bool traffic_has_news(Traffic *traffic, TenantId tenant);
/* Gives the tag of one of the tenant's groups whose transfer time has changed, until there are no more. */
bool traffic_next_change(Traffic *traffic, TenantId tenant, uint32_t *tag);

typedef struct {
    double bytes;
    double busy_s; /* the time that those took at the capacity that the link had then */
} LinkUsage;

/* Counts cycles of a phase that have run on the present routes. */
void traffic_count_cycles(Traffic *traffic, TenantId tenant, uint32_t phase, double cycles);
/* For each link, of all the cycles counted so far. The caller frees it. */
LinkUsage *traffic_usage(const Traffic *traffic);
