/* One coupled world: it builds the models from a scenario and calls them in order. It has no physics of its own.
 *
 * After the events of each instant comes one settling pass, in which every model follows what has changed.
 * A run is a function of the scenario alone; observing it or pausing it changes nothing. */
#pragma once

#include "models/bringup/bringup.h"
#include "models/costs/costs.h"
#include "models/expansion/phasing.h"
#include "models/faults/random_faults.h"
#include "models/faults/replay.h"
#include "models/faults/stragglers.h"
#include "models/oncall/drill_keys.h"
#include "models/world/scenario.h"

typedef struct {
    bool exact;  /* use the slow, plain twin of every shortcut */
    bool solves; /* run flows to completion, which `exact` implies */
    SolverKind solver;
    bool unfitted; /* leave the shipped fit out of the catalog */
    bool tolerant; /* build every phase, and racks that have no position or port, for a plan to judge */
    bool idle;     /* check the jobs, but run none */
} WorldOptions;

typedef struct Probes Probes;

typedef struct {
    Scenario scenario;
    WorldOptions options;
    TimeNs duration;
    Journal journal; /* set it before the first step to hear of every event */
    Probes *probes;  /* likewise, to record series; the caller owns them */
    Oncall *oncall;  /* likewise, to take orders */
    Queue *queue;
    Solver *solver; /* NULL unless flows are run to completion; ask it after each step whether it still works */
    Catalog *catalog;
    union {
        Site site;
        struct {
            Cluster *cluster;
            Fabric **fabrics;
            Design *design;
        };
    };
    Expansion expansion; /* zeroed unless there is one, or the world is tolerant */
    Phasing *phasing;    /* NULL without an expansion */
    Costs costs;         /* zeroed unless the scenario has some, or the world is tolerant */
    Facility *facility;
    Faults *faults;
    Script *script;
    RandomFaults *random;
    Replay *replay;
    Stragglers *stragglers;
    Telemetry *telemetry;
    Operations *operations;
    BringupPlan plan;
    Defects *defects; /* both are NULL without a bring-up */
    Bringup *bringup;
    DrillSpec drill; /* zeroed unless the scenario is one */
    bool begun;
} World;

/* Resolves `root` in place. The document must outlive the world. NULL after rejecting the input. */
World *world_create(Document *document, cJSON *root, WorldOptions options);
void world_destroy(World *world);

/* Simulates the next instant at which anything happens. False once the run has reached its end. */
bool world_step(World *world);
/* Whether random or logged faults strike, or latent defects may. */
bool world_has_hazards(const World *world);
/* For building the site as it stands in other phases. */
SiteSetup world_site_setup(const World *world);
