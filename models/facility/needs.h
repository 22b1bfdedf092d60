/* What a hall needs with every GPU computing at its cap, in the hottest hour. The facility budgets a run the same way.
 *
 * Checked: against runs at full load, in tests/analysis/plan/plan_test.c. */
#pragma once

#include "models/facility/design.h"

typedef struct {
    double meter_w;
    double peak_w;         /* with the GPUs' brief spikes */
    double input_w;        /* of its UPSs */
    double water_w, air_w; /* of heat */
    double coolers_w;      /* the most that the dry coolers take */
} HallNeeds;

/* A `gpu_cap_w` above 0 is taken as a further cap on every GPU. */
HallNeeds needs_of_hall(const Design *design, size_t index, double gpu_cap_w);
/* Of one rack of a zone: all its power, and its heat to the coolant. */
typedef struct {
    double power_w, water_w;
} RackNeeds;
RackNeeds needs_of_rack(const Design *design, const Zone *zone);
