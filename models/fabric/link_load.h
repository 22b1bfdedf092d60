/* What the jobs are putting on one link right now. The traffic must have settled. */
#pragma once

#include "models/fabric/traffic.h"

/* Mean rates over the jobs' steps. */
typedef struct {
    double queued_Bps;     /* of the groups whose slowest link this is */
    double converging_Bps; /* of the groups in which many send to each GPU at once */
} LinkLoad;

LinkLoad link_load(const Traffic *traffic, LinkId link);
/* Whether any group has a route over it, even one that stands still. */
bool link_is_used(const Traffic *traffic, LinkId link);
