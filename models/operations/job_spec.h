/* A job as the scenario describes it, checked against its pool. */
#pragma once

#include "models/cluster/cluster.h"
#include "models/operations/placement.h"
#include "models/workload/training.h"

typedef enum { JOB_TRAINING } JobKind;

typedef struct {
    double interval_s; /* 0 for no checkpoints */
    double stall_s;
} CheckpointSpec;

typedef struct {
    Training training; /* first, so that the table can continue with its keys */
    JobKind kind;
    const char *name, *pool_name;
    cJSON *section, *checkpoint_section;
    uint32_t gpus, segment;
    Pool *pool;
    Request request;
    uint32_t full_gpus; /* its size in a healthy pool, after the jobs before it */
    CheckpointSpec checkpoint;
} JobSpec;

extern const Param job_params[];

/* `rosters`, one for each pool, hold the earlier jobs in a healthy site. This one is added to them. */
bool job_spec_read(Document *document, Catalog *catalog, const Cluster *cluster, Roster *rosters, cJSON *section,
                   JobSpec *spec);
