/* The mean, lowest and highest of every rack's power and of its hottest junction, over a stretch of time.
 *
 * Method:  racks whose GPUs are spread alike over the cohorts of one loop class read the same, so each such group is
 *          read once. A rack takes over what its group has gathered when it leaves, when another joins, and at the end.
 * Checked: against reading every GPU at every step, in tests/models/world/series_test.c. */
#pragma once

#include "models/facility/facility.h"
#include "sim/engine/recorder.h"

typedef struct RackTally RackTally;

typedef struct {
    BinValues power_w, gpu_c;
} RackValues;

/* It only reads the facility, which must outlive it. */
RackTally *rack_tally_create(const Facility *facility);
void rack_tally_destroy(RackTally *tally);

/* Counts the facility's present state for `seconds`. With 0 seconds only its temperatures count, and only as
 * extremes. */
void rack_tally_note(RackTally *tally, double seconds);
/* Returns what has been noted of a rack since it was last taken. Some time must have been noted since then. */
RackValues rack_tally_take(RackTally *tally, uint32_t rack);
