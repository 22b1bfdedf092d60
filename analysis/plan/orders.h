/* Whether each phase can begin on its date, if all that it needs is ordered at the start of the plan.
 *
 * The site as first built is taken to stand already. A later phase waits for its slowest order, and for those of the
 * phases before it, which it builds on. */
#pragma once

#include "analysis/plan/fitting.h"

typedef struct {
    double earliest_s, late_s;
    size_t phase; /* the phase that this is about */
    /* The order whose lead time sets `earliest_s`, if that is above 0. */
    Item slowest;
    double amount;
    size_t ordered_for; /* the phase that places the order */
} Readiness;

extern const Metric readiness_metrics[];

/* `fittings` has one for each phase. */
Readiness orders_readiness(const World *world, const Fitting *fittings, size_t phase);
/* The readiness of the phase that is late by the most. The earliest phase wins a tie. */
Readiness orders_latest(const World *world, const Fitting *fittings);
/* Such as "phase q3 orders 20 kW of feeds, and costs.electrical.lead_time is 540 d". `earliest_s` must be above 0. */
Label orders_describe_slowest(const World *world, Readiness readiness);
/* The first whole day on which the phase can begin. The scenario must have a start. */
Label orders_earliest_date(const World *world, Readiness readiness);
/* Adds "on_time", "earliest_s", "late_s" and, if the scenario has a start, "earliest_date". */
void orders_write(const World *world, Readiness readiness, cJSON *phase);
