/* The fabric of one pool: its wiring, its links and the traffic on them. */
#pragma once

#include "models/fabric/collective.h"
#include "sim/metric.h"

typedef struct {
    Wiring wiring;
    CollectiveTuning tuning;
    Links *links;
    Traffic *traffic;
} Fabric;

/* Over all planes. */
typedef struct {
    double leaves, spines, cores, tiers, host_links, leaf_spine_links, spine_core_links;
} FabricResult;

extern const Metric fabric_metrics[];

/* NULL after rejecting the input. */
Fabric *fabric_create(Document *document, Catalog *catalog, Pool *pool, cJSON *section);
/* The same design in perfect health and with no traffic. */
Fabric *fabric_create_ideal(const Fabric *fabric);
void fabric_destroy(Fabric *fabric);

/* "RoCE, 2 planes of 400 Gb/s". */
Label fabric_describe(const Fabric *fabric);
/* Adds this fabric to `total`. */
void fabric_count(const Fabric *fabric, FabricResult *total);
