/* What the GPUs' ramp limits do when a job starts, stops, crashes or checkpoints.
 *
 * Method:  the job's power follows a straight line to its new value. On the way down the difference is burnt, also by
 *          GPUs that the job has given up; on the way up its clocks are held down. Energy and work are counted on a few
 *          stairs that have the line's mean, and the utility's limits are judged on the line itself.
 * Ignores: the hosts, whose power changes at once.
 * Checked: against triangles worked out by hand, in tests/models/facility/load_steps_test.c. */
#pragma once

#include "models/facility/facility.h"

/* Some of a job's GPUs. */
typedef struct {
    const Zone *zone;
    double gpus;
} RampSeat;

/* Powers are those of the job's mean GPU. */
typedef struct {
    double from_w, to_w;
    TimeNs begins, ends; /* it is over from `ends` on */
    double stair_w;      /* the power of the present stair; 0 unless a ramp is under way */
    PowerLevel level;    /* the power level that a rising ramp allows */
    double wanted_w;     /* at the last settling; 0 before the job's first GPUs */
    LIST(RampSeat) seats;
    EventTicket timer;
} Ramp;

typedef struct JobLoad JobLoad;

/* While cohorts are priced: counts some GPUs of the job, and returns their draw as the ramp leaves it. */
Draw ramps_seat(JobLoad *job, const Zone *zone, uint32_t gpus, Draw draw);
/* Begins a ramp for each job whose power has jumped. True if cohorts must be priced again. */
bool ramps_follow(Facility *facility);
/* Adds what is burnt to the halls' loads. True if any is. */
bool ramps_burn(Facility *facility);
/* In the racks, for the GPUs that the job has or last had. */
double ramps_stored_j(const JobLoad *job);
/* How much more the ramps' straight lines now draw at the meter than the stairs of the last settling pass. */
double ramps_offset_w(const Facility *facility);
