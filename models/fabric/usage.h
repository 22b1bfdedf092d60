/* What the links carried over a run. Utilisation is the share of the run for which a link was busy, at whatever
 * capacity it had at the time, so a degraded link shows as a busy one. */
#pragma once

#include "models/fabric/fabric.h"
#include "sim/input/metric.h"

typedef struct {
    double bytes, peak_utilisation;
    Label busiest;
} KindUsage;

/* For each kind of pooled link. Under ECMP the peak is that of a single cable. */
typedef struct {
    KindUsage kinds[LINK_PORT];
} UsageResult;

extern const Metric usage_metrics[];
extern const char *const link_direction_names[];

/* Adds this fabric to `total`. With `name_pool`, links are named with their pool. */
void usage_add(const Fabric *fabric, double duration_s, bool name_pool, UsageResult *total);
