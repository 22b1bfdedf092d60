/* Who loads which link, and how long each group of GPUs waits for its slowest one.
 *
 * A tenant (a job) adds groups. Its groups in one phase run at the same time, and so load the links together.
 *
 * Method:  a link drains a phase in its bytes over its capacity, and a group waits for its slowest link. For flows of
 *          equal size that is exactly max-min sharing run to completion; for unequal ones it is a lower bound.
 *          A change visits only the links of the groups that moved, and the groups on those links.
 * Checked: against closed forms and a fresh build, in tests/models/fabric/traffic_test.c. */
#pragma once

#include "models/fabric/patterns.h"

enum { MOST_PHASES = 8 };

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
    uint32_t tag; /* the tenant's own name for the group */
    Pattern pattern;
    double bytes;
    uint32_t teams, team_size; /* it holds several equal collectives, and waits for all of them */
} GroupSpec;

/* At line rate, before any protocol's efficiency. */
typedef struct {
    double nvlink_s, network_s;
    Spread spread;
} Drain;

Traffic *traffic_create(const Links *links);
void traffic_destroy(Traffic *traffic);

TenantId traffic_add_tenant(Traffic *traffic);
/* `gpus` lists the teams one after another. */
GroupId traffic_add_group(Traffic *traffic, GroupSpec spec, const GpuId *gpus);
void traffic_move_group(Traffic *traffic, GroupId id, const GpuId *gpus);
void traffic_remove_group(Traffic *traffic, GroupId id);

/* Brings every drain up to date. */
void traffic_settle(Traffic *traffic);
Drain traffic_drain(const Traffic *traffic, GroupId id);
/* Gives the tag of one of the tenant's groups whose drain has changed, until there are no more. */
bool traffic_next_change(Traffic *traffic, TenantId tenant, uint32_t *tag);
