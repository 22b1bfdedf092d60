/* The waveforms of the jobs that run at the same time, added up at the utility meter, and the worst of that in a run.
 *
 * Method:  jobs may fall into step, so their swings add up. The site battery clips the sum on both sides of its
 *          mean, as far as its power goes, and its ramps and its spectrum are taken to shrink as its range does.
 * Checked: in tests/models/facility/swing_test.c. */
#pragma once

#include "models/facility/facility.h"

/* How much a waveform moves. */
typedef struct {
    double range_w, raw_range_w, ramp_w_s;
    double oscillation_w, oscillation_hz; /* the strongest line in the utility's band */
    double shaved_w;                      /* what smoothing takes off its peak */
    double above_w;                       /* its top, over its mean */
    double surplus_w;                     /* the mean of what lies above its mean */
} SwingSize;

/* A waveform that a job has had, and the state of its step in which it has it. */
typedef struct {
    uint32_t state;
    Waveform waveform;
    SwingSize size;
} Shape;

/* A job's part in the site's widest swing. */
typedef struct {
    double scale;
    Waveform waveform;
} SwingPart;

/* A range that is nearly the widest, and for how long the site has had it. */
typedef struct {
    double range_w, seconds;
} SwingSpell;

typedef struct {
    SwingSize present, worst;
    double battery_w;  /* the battery's power for the present swing */
    double kept_share; /* the share of the swing's range that the battery leaves */
    LIST(SwingPart) widest;
    double widest_at_s, widest_battery_w, widest_kept_share;
    LIST(SwingSpell) spells;
    double beyond_s; /* the time spent beyond one of the utility's limits */
} SiteSwing;

/* Adds up the jobs' swings again. Call it once the jobs' draws are known. */
void site_swing_follow(Facility *facility);
/* Counts the present swing for `seconds`. */
void site_swing_note(Facility *facility, double seconds);
void site_swing_destroy(SiteSwing *swing);
