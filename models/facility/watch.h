/* How the facility shows itself to a recorder while time passes.
 *
 * Heat advances in steps of the facility's own choosing, which the recorder's bins do not change. Within a step, power
 * is constant and temperatures are interpolated. */
#pragma once

#include "sim/engine/clock.h"

typedef struct Facility Facility;

/* Its functions may read the facility, and change nothing. They are called in the order of time. */
typedef struct {
    /* Before and after each step, where the summary takes its highest temperatures. Only temperatures and stored
     * charge are up to date. */
    void (*see_step_end)(void *watcher, TimeNs at);
    /* For each part of a step that lies in one bin, with the temperatures of its middle. */
    void (*see_stretch)(void *watcher, TimeNs from, TimeNs until);
    /* Where a bin ends within a step, with the temperatures of that moment. */
    void (*see_bin_end)(void *watcher, TimeNs at);
    void *watcher; /* NULL if nobody watches */
    TimeNs grain;  /* the width of a bin */
} FacilityWatch;

/* Shows the step that began at `start`, and has just been taken. */
void watch_step(Facility *facility, TimeNs start, FacilityWatch watch);
