/* Where each rack stands as the run begins: when it, its cooling and its power arrive, and what is already finished. */
#pragma once

#include "models/bringup/sizing.h"

typedef struct {
    bool in_service; /* from the start, so it is no part of the bring-up */
    TimeNs from[NEEDS];
    bool is_tracked; /* "progress" says when it comes, or that it has */
    StageSet finished;
    Need has;          /* what it has already, because its finished stages needed it */
    Distribution slip; /* of its delivery */
} Arrival;

extern const Param delivery_params[], delivery_pace_params[];

/* `racks` has a zeroed entry for each rack of the site. The deliveries are added to `sizing`. */
bool arrivals_read(Document *document, const BringupPlan *plan, const Cluster *cluster, PlanClock clock, uint64_t seed,
                   Sizing *sizing, Arrival *racks);
/* The part of `arrivals_read` that reads "progress". A file name there is replaced by the list of the file's rows. */
bool progress_read(Document *document, const BringupPlan *plan, const Cluster *cluster, PlanClock clock, uint64_t seed,
                   Arrival *racks);

/* Turns seconds into a time of the run. Whatever arrived before the run counts as there from its start. */
static inline TimeNs arrival_time(double seconds) {
    return clock_after(0, fmin(LONGEST_TIME_S, fmax(0, seconds)));
}
