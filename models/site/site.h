/* What is built: the racks, their fabrics and the facility, sized from five sections of a scenario. */
#pragma once

#include "models/facility/design.h"

typedef struct {
    Cluster *cluster;
    Fabric **fabrics; /* for each pool */
    Design *design;
} Site;

typedef struct {
    Catalog *catalog;
    uint64_t seed;
    uint32_t start_day; /* of the year, from 0 */
    double duration_s;
    Solver *solver; /* may be NULL */
    bool tolerant;  /* racks beyond a hall's positions or a fabric's ports are built all the same */
} SiteSetup;

/* `sections` holds "cluster", "fabric", "power", "cooling" and perhaps "halls", which it resolves in place. They must
 * outlive the site. Destroy it even if this fails. */
bool site_create(Document *document, cJSON *sections, SiteSetup setup, Site *site);
void site_destroy(Site *site);
