/* Changes of the site's mean load, as when a job starts, stops, crashes or checkpoints, as the utility sees them.
 *
 * Method:  the load of the UPSs is kept as a line with jumps, for as long as the utility's longer window. The
 *          largest change within a window is then spread out by the stores: the racks' first, and then the site
 *          battery. A store hands the change over along a straight line, as slowly as its energy allows.
 * Ignores: the plant, which follows slowly; and the changes that the utility itself causes.
 * Checked: against steps worked out by hand, in tests/models/facility/load_steps_test.c. */
#pragma once

#include "models/facility/facility.h"

typedef struct {
    double time_s, load_w;
    double stored_j;   /* the energy stored in the racks of the jobs that changed at this point */
    const char *cause; /* NULL if no job caused the change */
} LoadPoint;

/* The largest change within one window so far. */
typedef struct {
    double change_w, at_s;
    const char *cause;
} LoadChange;

typedef struct {
    LIST(LoadPoint) points;
    double stairs_w;  /* the load at the last settling pass, with ramps counted as stairs (see ramps.h) */
    double offset_w;  /* what the ramps' straight lines added to `stairs_w`, just before this settling pass */
    double excused_s; /* the last time at which the utility changed the load */
    bool excused;
    double spikes_w;       /* the sum of the jumps that waveforms stand for, which the points leave out */
    double largest_jump_w; /* before any store of energy has spread it out */
    LoadChange swing, ramp;
} LoadSteps;

/* Before the jobs' ramps are followed. */
void load_steps_prepare(Facility *facility);
/* After the halls' loads are known. */
void load_steps_follow(Facility *facility);
/* Leaves this instant's change of load out of the count, because the utility caused it. */
void load_steps_excuse(Facility *facility);
void load_steps_destroy(LoadSteps *steps);
