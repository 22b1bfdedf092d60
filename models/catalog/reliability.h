/* How often each kind of part fails, and in what manner. A scenario's faults.random takes the same keys. */
#pragma once

#include "models/catalog/catalog.h"
#include "models/catalog/causes.h"

typedef struct {
    double mtbf_s[CAUSES]; /* 0 for never */
    double lemons, relapse, relapse_s;
    Distribution slow_speed, slow_time, flap_outage, outage;
    uint32_t laser_engines;
} Reliability;

extern const Param reliability_params[];
extern const CatalogKind reliability_kind;
