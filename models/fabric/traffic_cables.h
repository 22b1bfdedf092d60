/* What ECMP puts on single cables. It lies beneath the traffic's uses, which are of pooled links only.
 *
 *     group -> Pinned (a connection or a scatter) -> Pin -> CableLoad (one phase of a tenant) -> Cable
 *
 * Method:  a load is the running sum of its pins, so a flow that moves or changes its size touches only its own loads.
 *          The pins of a cable name all the connections that its change can move or slow. Entry 0 of each list ends
 *          every chain.
 * Checked: against routing every group afresh, and against plain sums of flows, in tests/models/fabric/ecmp_test.c. */
#pragma once

#include "models/fabric/ecmp.h"
#include "models/fabric/traffic.h"
#include "sim/base/free_slots.h"

typedef struct {
    double capacity_Bps; /* when the traffic last settled; kept only while it has a load */
    uint32_t first_load;
} Cable;

typedef struct {
    uint32_t link, next_on_cable, first_pin;
    TenantId tenant;
    uint32_t phase;
    bool is_plain;      /* its cable is whole and has no other tenant, so its time follows from its bytes alone */
    double bytes;       /* of one call of each group */
    double cycle_bytes; /* of all their calls in one cycle of the phase */
    double base_bytes; /* since its usage last went to `past`, it has carried this plus `cycle_bytes` for every cycle */
    double sending_s;
    double harmless_s; /* while it takes less than this, it is the slowest cable of none of its connections */
} CableLoad;

/* A `Landing` that has been laid. */
typedef struct {
    uint32_t load, pinned;
    uint32_t next_on_load, next_in_pinned;
    uint32_t flows, plane;
} Pin;

typedef struct {
    Hashed hashed;
    uint32_t group; /* NO_INDEX in a free slot */
    uint32_t next_in_group, first_pin;
    uint32_t flows;        /* of a connection, in all planes */
    uint32_t loose_planes; /* a bit for each plane in which it has to be hashed again */
    bool is_stale;
    double flow_bytes;
    double sending_s; /* of its slowest cable; INFINITY if it has no path */
} Pinned;

typedef struct {
    uint32_t first_link; /* the id of the first cable */
    Cable *all;
    LIST(CableLoad) loads;
    LIST(Pin) pins;
    LIST(Pinned) pinned;
    FreeSlots free_loads, free_pins;
    uint32_t first_free_pinned;
    Worklist dirty;         /* cables whose loads need their times again */
    Worklist changed;       /* pooled links of which a cable has changed since the groups were routed */
    LIST(uint32_t) resized; /* cables whose capacity has changed since the traffic settled */
    LIST(uint32_t) loose, stale;
    Landings landings;
} Cables;

static inline Cable *cables_at(const Cables *cables, uint32_t link) {
    return &cables->all[link - cables->first_link];
}

/* What the traffic can use of a cable in perfect health. */
static inline double cables_whole_Bps(const Links *links, uint32_t link) {
    return links->wiring->port_Bps * links_usable_share(links, (LinkId){.index = link});
}

#define EACH_LOAD(load, cables, link)                                                                                  \
    for (CableLoad *load = (cables)->loads.items + cables_at(cables, link)->first_load; load != (cables)->loads.items; \
         load = (cables)->loads.items + load->next_on_cable)

#define EACH_PIN(pin, cables, first, next) \
    for (Pin *pin = (cables)->pins.items + (first); pin != (cables)->pins.items; pin = (cables)->pins.items + pin->next)

/* `cables` is NULL without ECMP. */
#define EACH_PINNED(one, cables, first)                                                  \
    for (Pinned *one = (cables) && (first) ? &(cables)->pinned.items[first] : NULL; one; \
         one = one->next_in_group ? &(cables)->pinned.items[one->next_in_group] : NULL)

/* traffic_cables.c */
Cables *cables_create(const Links *links);
void cables_destroy(Cables *cables);
/* The load of a group's phase on a cable. It is made if there is none. */
uint32_t cables_find_load(Traffic *traffic, uint32_t link, const GroupSpec *spec);
/* To the load with this index. */
void cables_add_bytes(Traffic *traffic, uint32_t index, double bytes, double calls);
/* Brings the times of the loads up to date. */
void cables_refresh(Traffic *traffic);

/* traffic_pins.c */
/* Makes this the group's hashed traffic. What it had already stays where it is. */
void pins_set(Traffic *traffic, uint32_t group, const HashedList *wanted);
void pins_mark_loose(Cables *cables, uint32_t pinned, uint32_t plane);
void pins_mark_stale(Cables *cables, uint32_t pinned);
/* Hashes what is new or loose. */
void pins_move(Traffic *traffic);
/* After `cables_refresh`: finds the slowest cable of each stale connection, and tells its group. */
void pins_refresh(Traffic *traffic);

/* traffic_fetch.c. These change nothing, and only bring into the cache what is about to be visited. Those that are
 * given a list take its first few items, and return how many. */
size_t fetch_connections(const Cables *cables, const uint32_t *pinned, size_t count);
size_t fetch_dirty_cables(const Traffic *traffic, const uint32_t *links, size_t count);
void fetch_landings(const Cables *cables);
