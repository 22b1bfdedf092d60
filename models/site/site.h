/* A site: the racks, their fabrics and the facility, sized from five sections of a scenario.
 *
 * A run builds one. An expansion builds one more for each phase, and a plan one for each count of racks that it tries.
 */
#pragma once

#include "models/facility/design.h"
#include "models/site/as_built.h"

typedef struct {
    Cluster *cluster;
    Fabric **fabrics; /* for each pool */
    Design *design;
    AsBuilt *as_built; /* for each pool */
} Site;

typedef struct {
    Catalog *catalog;
    uint64_t seed;
    uint32_t start_day; /* of the year, from 0 */
    double duration_s;
    Solver *solver;        /* may be NULL */
    RejectionSet waived;   /* with REJECTION_NO_ROOM, racks that have no position or port are built all the same */
    bool fixed_set_points; /* check cooling.schedule, but make none of its changes */
    bool is_excerpt;       /* it has only some of the scenario's racks, so the scenario's names need not fit it */
    const AsBuiltOptions *as_built; /* NULL to leave the fabrics as they were designed */
} SiteSetup;

/* `sections` holds "cluster", "fabric", "power", "cooling" and perhaps "halls". They are resolved in place, and must
 * outlive the site. False after rejecting the input. Destroy the site in either case. */
bool site_create(Document *document, cJSON *sections, SiteSetup setup, Site *site);
void site_destroy(Site *site);
