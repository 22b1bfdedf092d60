/* A job as the scenario describes it, checked against its pool. */
#pragma once

#include "models/allocation/placement.h"
#include "models/cluster/cluster.h"
#include "models/workload/serving/serving.h"
#include "models/workload/synthetic.h"
#include "models/workload/training.h"

#define JOB_NEVER_PLACED "the job can never be placed" /* begins that refusal */

typedef enum { JOB_TRAINING, JOB_SYNTHETIC, JOB_INFERENCE } JobKind;
extern const char *const job_kind_names[];

typedef enum { TO_STORAGE, TO_MEMORY } CheckpointTarget;
typedef enum { RECOVERY_WAIT, RECOVERY_SHRINK, RECOVERY_DROP } Recovery;

typedef struct {
    double interval_s; /* 0 for auto, or without checkpoints */
    double stall_s, persist_s, host_Bps;
    CheckpointTarget target;
    bool async, to_memory, has_stall;
    bool priced;  /* whether its writes to storage cross the fabric and take their time */
    bool at_stop; /* whether it saves its work before a planned stop, with or without a section */
} CheckpointSpec;

typedef struct {
    Training training; /* first, so that the table can continue with its keys */
    Synthetic synthetic;
    Serving serving;
    JobKind kind;
    const char *name, *pool_name;
    cJSON *section;
    cJSON *checkpoint_section; /* NULL unless it checkpoints at intervals */
    uint32_t gpus, segment, least_gpus, spare_racks, priority;
    Recovery recovery;
    double arrival_s, length_s, tokens; /* 0 for no end */
    Pool *pool;
    Request request;      /* its largest size is what a healthy pool has left after the jobs before it */
    uint32_t fewest_gpus; /* on which it works, if it shrinks or drops replicas */
    bool straddles;       /* the jobs before it leave too little room to keep its groups whole */
    bool goes_first;      /* so it is placed before them */
    bool is_sized;        /* if it is rejected after this, it may yet fit beside jobs that are placed in another way */

    CheckpointSpec checkpoint;
} JobSpec;

/* The keys of every kind of job. Reading takes only those of its own kind. */
/* `job_params` has the keys of all three kinds. */
extern const Param job_params[], training_job_params[], synthetic_job_params[], inference_job_params[],
    checkpoint_params[];

typedef struct {
    Catalog *catalog;
    const Cluster *cluster;
    Fabric *const *fabrics; /* for each pool */
    Roster *rosters;        /* likewise: the standing jobs read so far, in a healthy site */
    Roster *empty_rosters;  /* likewise, with no job at all */
    double duration_s;
    bool breaks;     /* parts fail unforeseeably, so jobs checkpoint unless they say otherwise */
    bool packs;      /* jobs fill the domains, even if that splits their context and expert groups */
    bool overbooks;  /* a standing job that the others leave no room for may queue */
    bool any_layout; /* the job will not run, so its own layout need not work */
} JobSite;

bool job_spec_read(Document *document, const JobSite *site, cJSON *section, JobSpec *spec);

/* job_size.c */
/* Sets the blocks of the request from the segment, or else from the layout. */
void job_spec_choose_blocks(JobSpec *spec, bool packs);
/* Finds its full size, and the reach that its GPUs need. False after rejecting a job that does not fit. */
bool job_spec_reserve(Document *document, const JobSite *site, JobSpec *spec);
/* For a training job that may shrink. */
uint32_t job_spec_fewest_gpus(const JobSpec *spec);
/* Lets the standing jobs that straddle go first, if all then fit with their groups whole. */
void job_specs_reorder(const Cluster *cluster, JobSpec *specs, size_t count);
/* For a training job on "all" GPUs: drops the widest blocks while the GPUs that they leave out are worth more. */
void job_spec_weigh_blocks(const JobSite *site, JobSpec *spec);

/* A standing job is there from the start to the end, and has no priority. */
static inline bool job_spec_is_standing(const JobSpec *spec) {
    return spec->arrival_s == 0 && spec->length_s == 0 && spec->tokens == 0 && spec->priority == 0;
}

/* Whether it stalls for the whole write to storage. */
static inline bool job_spec_saves_in_place(const JobSpec *spec) {
    return !spec->checkpoint.async && !spec->checkpoint.to_memory;
}
