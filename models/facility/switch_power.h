/* Where the scale-out switches stand, and which feeds power them.
 *
 * A leaf stands in the row of the first rack that it serves, on that row's busways. Spines and cores are fed straight
 * from the feeds of their hall. A switch that has no live cord gets a condition, so that the fabric sees it go down
 * like any other.
 *
 * Checked: in tests/models/facility/switch_power_test.c. */
#pragma once

#include "models/cluster/conditions.h"
#include "models/facility/facility.h"

typedef struct {
    Part part;
    ConditionId condition;
} DarkSwitch;

typedef struct {
    LIST(DarkSwitch) dark; /* in the order of their parts */
    bool needs_wiring;
} SwitchPower;

/* After the halls' circuits have settled. */
void switch_power_settle(Facility *facility);
void switch_power_destroy(SwitchPower *switches);

/* What the loss of one feed does to the fabric of a healthy site, for the feed that does the most. */
typedef struct {
    double switches;     /* the switches that go off */
    double planes_hit;   /* the planes of one pool that lose a switch */
    double gpus_cut_off; /* the GPUs that lose every plane */
    double independent;  /* 1 if no feed takes switches from two planes of a pool and no GPU is cut off; else 0 */
    Label feed, verdict;
} PlaneExposure;

PlaneExposure switch_power_exposure(const Design *design);
/* Marks the racks of the site in which some GPU would lose every plane if `circuit` (a feed, its rectifier or a busway)
 * were lost. */
void switch_power_mark_cut_off(const Design *design, const Equipment *circuit, bool *racks);
