/* Which GPUs of a pool are usable, and which job and rank holds each. It cannot see that a GPU is slow. */
#pragma once

#include "models/cluster/pool.h"

typedef struct {
    uint32_t job, rank; /* NO_INDEX if nobody holds it */
    bool usable;
} Seat;

typedef struct {
    const Pool *pool;
    Seat *seats;         /* for each GPU */
    uint32_t *free_gpus; /* usable and not held, for each domain */
} Roster;

/* Everything starts usable and free. */
Roster roster_create(const Pool *pool);
void roster_destroy(Roster *roster);
void roster_set(Roster *roster, GpuId gpu, Seat seat);
