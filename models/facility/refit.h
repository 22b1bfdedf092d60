/* A facility that is built in phases.
 *
 * Each phase is designed alone. At its date the run's facility takes on all its keys, sizes and layout, and keeps its
 * heat, its charge and its faults. The run's list of equipment has room for every phase.
 *
 * Checked: against sites that are built so at once, in tests/models/facility/refit_test.c. */
#pragma once

#include "models/facility/facility.h"

/* The facility of one phase, laid on the halls and zones of the run. */
typedef struct {
    SitePowerSpec power;
    uint32_t spine_hall;
    HallDesign *halls;
    Zone *zones;
} Refit;

/* `alone` is NULL for a phase without racks, and `before` for the first. `stands` says, for each rack of `whole`,
 * whether the phase has it. This makes room for the phase in `whole`, which no facility may use yet. */
Refit refit_create(const Design *alone, Design *whole, const Refit *before, const bool *stands);
void refit_destroy(Refit *refit);

/* `design` is the facility's own. True if some GPUs' configured clocks have changed. */
bool facility_refit(Facility *facility, Design *design, const Refit *refit);
