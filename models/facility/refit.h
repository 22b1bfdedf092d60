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

/* Lays one phase's design, `alone`, onto the run's design, `whole`, and makes room for it there. No facility may use
 * `whole` yet. `alone` is NULL for a phase without racks, and `before` is NULL for the first phase. `stands` says, for
 * each rack of `whole`, whether the phase has it. */
Refit refit_create(const Design *alone, Design *whole, const Refit *before, const bool *stands);
void refit_destroy(Refit *refit);

/* Moves the facility to a phase. `design` is the facility's own. Returns true if some GPUs' configured clocks have
 * changed. */
bool facility_refit(Facility *facility, Design *design, const Refit *refit);
