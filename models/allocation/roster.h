/* The book of one pool: what each GPU can reach, which job and rank holds it, and which trays are barred.
 *
 * It cannot see that a GPU or a link is slow. allocation.h keeps the site's real rosters; a roster made here is a
 * healthy pool on which to try a placement out. */
#pragma once

#include "models/allocation/outages.h"
#include "models/fabric/fabric.h"

typedef struct {
    uint32_t job, rank; /* NO_INDEX if nobody holds the GPU */
    Reach reach;
} Seat;

/* Why a tray is kept from jobs although nothing need be wrong with it. A tray may have several bars. */
typedef enum {
    BAR_BRINGUP = 1 << 0, /* bring-up has not admitted it yet */
    BAR_RETIRED = 1 << 1, /* its rack is gone for good */
    BAR_CORDON = 1 << 2,  /* somebody on call has drained it, or is testing it */
    BARS_OUT_OF_SERVICE = BAR_BRINGUP | BAR_RETIRED,
} Bar;

typedef struct {
    const Pool *pool;
    Seat *seats;                    /* for each GPU */
    uint8_t *bars;                  /* for each tray: its set of `Bar`s */
    uint32_t (*free_gpus)[REACHES]; /* for each domain: the GPUs that nobody holds and that have at least each reach */
    uint32_t *held;                 /* for each domain: the GPUs that a job holds, and that are up */
    uint32_t *out_of_service;       /* for each domain: the GPUs that are in bring-up or retired */
    uint32_t awaited_trays, retired_trays;
    uint32_t down, free_up; /* GPUs; one that can reach nothing is down */
    LIST(uint32_t) held_up; /* for each job that has held any: its GPUs that are up */
    Worklist changed;       /* domains */
    uint64_t version;       /* grows with every change */
    Outages outages;
} Roster;

/* Everything starts healthy and free. */
Roster roster_create(const Pool *pool);
/* Racks that the fabric does not serve start down, and the others healthy and free. */
Roster roster_create_served(const Fabric *fabric);
void roster_destroy(Roster *roster);
/* A healthy roster for each pool. */
Roster *rosters_create(const Cluster *cluster);
void rosters_destroy(const Cluster *cluster, Roster *rosters);

/* These two are for this folder alone, which a test enforces. */
void roster_set(Roster *roster, GpuId gpu, Seat seat);
void roster_set_bar(Roster *roster, uint32_t tray, Bar bar, bool barred);

/* Whether the tray has any of these bars. */
static inline bool roster_has_bar(const Roster *roster, uint32_t tray, Bar bars) {
    return roster->bars[tray] & bars;
}

/* Whether bring-up has still to admit some of the pool's trays. */
static inline bool roster_awaits_racks(const Roster *roster) {
    return roster->awaited_trays > 0;
}

static inline uint32_t roster_held_up(const Roster *roster, uint32_t job) {
    return job < roster->held_up.count ? roster->held_up.items[job] : 0;
}
