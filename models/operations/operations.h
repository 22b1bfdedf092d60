/* Running the site: it places the jobs, tells them what happened to their parts, and has broken parts repaired.
 *
 * Jobs start at once, in the scenario's order, and run to the end. Crews and stock are unlimited. */
#pragma once

#include "models/faults/faults.h"
#include "models/operations/job.h"

typedef struct {
    Cluster *cluster;
    Catalog *catalog;
    Fabric **fabrics; /* for each pool */
    Faults *faults;
    Telemetry *telemetry;
    Facility *facility;
    Queue *queue;
    const Journal *journal;
    uint64_t seed;
    double duration_s;
    bool exact;
    bool idle; /* check the jobs, but run none */
} OperationsSetup;

typedef enum { POLICY_TOLERATE, POLICY_EVICT } StragglerPolicy;

typedef struct {
    OperationsSetup setup;
    StragglerPolicy policy;
    JobContext context;
    Distribution repair;
    Roster *rosters; /* for each pool */
    LIST(Job *) jobs;
    LIST(JobSpec) specs; /* in an idle world, in place of the jobs */
} Operations;

extern const Param operations_params[];

/* `jobs` may be NULL. NULL after rejecting the input. */
Operations *operations_create(Document *document, cJSON *section, cJSON *jobs, OperationsSetup setup);
void operations_destroy(Operations *operations);

/* The jobs' part of the settling pass. */
void operations_settle(Operations *operations);
