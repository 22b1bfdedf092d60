/* What each GPU of a pool can reach, and which job and rank holds it. It cannot see that a GPU or link is slow. */
#pragma once

#include "models/allocation/outages.h"
#include "models/fabric/fabric.h"

typedef struct {
    uint32_t job, rank; /* NO_INDEX if nobody holds it */
    Reach reach;
} Seat;

typedef struct {
    const Pool *pool;
    Seat *seats;                    /* for each GPU */
    uint32_t (*free_gpus)[REACHES]; /* for each domain: those not held that have at least each reach */
    uint32_t *held;                 /* for each domain: those that a job holds, and that are up */
    uint32_t *withheld;             /* for each domain: those that bring-up has not admitted */
    bool *tray_withheld;            /* as that count has it */
    uint32_t retired_trays;         /* these are withheld too, and for good */
    uint32_t down, free_up;         /* a GPU that can reach nothing is down */
    LIST(uint32_t) held_up;         /* for each job that has held any */
    Worklist changed;               /* domains */
    bool *cordoned;                 /* for each tray: its GPUs count as reaching nothing */
    uint64_t version;               /* grows with every change */
    Outages outages;
} Roster;

/* Everything starts healthy and free. */
Roster roster_create(const Pool *pool);
/* The same, but the racks that the fabric does not serve are down. */
Roster roster_create_served(const Fabric *fabric);
void roster_destroy(Roster *roster);
void roster_set(Roster *roster, GpuId gpu, Seat seat);
/* After bring-up may have admitted or withheld a tray. */
void roster_follow_withheld(Roster *roster, uint32_t tray);

/* Whether some of the pool's trays are still to be admitted. */
static inline bool roster_awaits_racks(const Roster *roster) {
    return roster->pool->withheld.count > roster->retired_trays;
}

static inline uint32_t roster_held_up(const Roster *roster, uint32_t job) {
    return job < roster->held_up.count ? roster->held_up.items[job] : 0;
}
