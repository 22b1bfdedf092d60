/* A job as the scenario describes it, checked against its pool. */
#pragma once

#include "models/cluster/cluster.h"
#include "models/operations/placement.h"
#include "models/workload/synthetic.h"
#include "models/workload/training.h"

typedef enum { JOB_TRAINING, JOB_SYNTHETIC } JobKind;
extern const char *const job_kind_names[];

typedef struct {
    double interval_s; /* 0 for no checkpoints */
    double stall_s;
    bool priced; /* from its size and the storage network, because no stall is given */
} CheckpointSpec;

typedef struct {
    Training training; /* first, so that the table can continue with its keys */
    Synthetic synthetic;
    JobKind kind;
    const char *name, *pool_name;
    cJSON *section, *checkpoint_section;
    uint32_t gpus, segment;
    Pool *pool;
    Request request; /* its largest size is what a healthy pool has left after the jobs before it */

    CheckpointSpec checkpoint;
} JobSpec;

/* The keys of every kind of job. Reading takes only those of its own kind. */
extern const Param job_params[];

typedef struct {
    Catalog *catalog;
    const Cluster *cluster;
    Fabric *const *fabrics; /* for each pool */
    Roster *rosters;        /* likewise: the jobs read so far, in a healthy site */
    double duration_s;
    bool any_layout; /* the job will not run, so its own layout need not work */
} JobSite;

bool job_spec_read(Document *document, const JobSite *site, cJSON *section, JobSpec *spec);
/* Sets the blocks of the request from the segment, or else from the layout. */
void job_spec_choose_block(JobSpec *spec);
