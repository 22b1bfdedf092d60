/* A read or a write of storage whose pace can change while it is under way.
 *
 * Checked: against timelines worked out by hand, in tests/models/jobs/slow_storage_test.c. */
#pragma once

#include "sim/engine/clock.h"

#include <stdbool.h>

/* A zeroed one has ended. */
typedef struct {
    TimeNs from;      /* when it begins, or last changed its pace */
    double left;      /* the share that was still to do then */
    double whole_s;   /* what all of it takes at its present pace */
    double healthy_s; /* what all of it would take if the storage were not slow */
} StorageIo;

StorageIo storage_io_begin(TimeNs from, double whole_s, double healthy_s);
TimeNs storage_io_end(const StorageIo *io);
/* From `now` on it goes at the pace at which all of it takes `whole_s`. True if that moves its end. */
bool storage_io_set_pace(StorageIo *io, TimeNs now, double whole_s);
/* The time that slow storage cost it between two moments, between which its pace did not change. */
double storage_io_lost_s(const StorageIo *io, TimeNs from, TimeNs until);
