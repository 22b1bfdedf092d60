/* Running the site: it schedules the jobs, tells them what happened to their parts, has broken parts repaired, and
 * keeps the account of every GPU's time. */
#pragma once

#include "models/operations/accounts.h"
#include "models/operations/maintenance.h"
#include "models/operations/pauses.h"
#include "models/operations/recabling.h"
#include "models/operations/repair.h"
#include "models/queue/demand_survey.h"

typedef struct {
    Cluster *cluster;
    Catalog *catalog;
    Fabric **fabrics; /* for each pool */
    Faults *faults;
    Telemetry *telemetry;
    Facility *facility;
    Queue *queue;
    const Journal *journal;
    SampleStore *samples;
    uint64_t seed;
    double duration_s;
    uint32_t first_day; /* of the week, from Monday */
    RandomFaults *random;
    SiteDemand *demand; /* its `section` is NULL if there is none */
    cJSON *tenants;     /* may be NULL */
    bool breaks;        /* parts fail unforeseeably: at random, by a log, or from latent defects */
    bool exact;
    bool idle;                        /* check the jobs, but run none */
    bool any_size, unadvised;         /* as in WorldOptions */
    const WorkloadType *further_kind; /* of job, beside those that are built in; may be NULL */
} OperationsSetup;

typedef struct Evictions Evictions;
typedef struct Retirement Retirement;

typedef enum { POLICY_TOLERATE, POLICY_EVICT } StragglerPolicy;

typedef struct {
    RepairSpec repair; /* first, so that the table can continue with its keys */
    OperationsSetup setup;
    StragglerPolicy policy;
    QueueSpec queue_spec;
    bool requeues;
    const char *driver;
    double gpu_reset_s;
    JobContext context;
    Allocation *allocation;
    JobRoll jobs;
    Tenants tenants;
    ModelledJobs modelled;
    JobQueue *job_queue;
    bool *claims;   /* for each job: it waits for the jobs that it has pre-empted */
    JobSpecs specs; /* as they were read; an idle world has these, and no jobs */
    Evictions *evictions;
    Drains drains;
    Pauses pauses;
    Repairs *repairs;
    Maintenance *maintenance;
    Retirement *retirement;
    Recabling *recablings; /* for each pool */
    Accounts accounts;
    Toll tolls[CAUSES];
} Operations;

extern const Param operations_params[];

/* `jobs` and `maintenance` may be NULL. NULL after rejecting the input. */
Operations *operations_create(Document *document, cJSON *section, cJSON *jobs, cJSON *maintenance,
                              OperationsSetup setup);
void operations_destroy(Operations *operations);

/* Between instants: lets plain jobs come and go, up to just before `until`. */
void operations_advance(Operations *operations, TimeNs until);
/* Before anything else acts in an instant: plain jobs end and arrive. */
void operations_begin_instant(Operations *operations);
/* Before the settling pass: stops jobs, and takes out the parts that are evicted or drained. */
void operations_act(Operations *operations);
/* Before the settling pass: keeps jobs off a tray, which stays on; or lets them back. */
void operations_cordon(Operations *operations, Part tray, bool cordoned);
/* Outside the settling pass: wires a pool's fabric anew, under the jobs that are running on it. */
void operations_rewire(Operations *operations, const Pool *pool, const Fabric *design);
/* Outside the settling pass: GPUs have another configured cap, at which jobs are credited from now on. */
void operations_follow_caps(const Operations *operations);
/* The jobs' part of the settling pass. */
void operations_settle(Operations *operations);

/* The job with a model that holds a GPU, or NULL. */
static inline Job *operations_holder(const Operations *operations, uint32_t pool, GpuId gpu) {
    const uint32_t job = allocation_seat(operations->allocation, pool, gpu).job;
    return job < operations->jobs.all.count ? operations->jobs.all.items[job] : NULL;
}
