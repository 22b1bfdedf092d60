/* A job as the scenario describes it, checked against its pool. What only its kind knows is behind `work`. */
#pragma once

#include "models/allocation/placement.h"
#include "models/allocation/tenants.h"

#include <math.h>

#define JOB_NEVER_PLACED "the job can never be placed" /* begins that refusal */

typedef struct WorkloadType WorkloadType;
typedef struct SampleStore SampleStore;

typedef enum { TO_STORAGE, TO_MEMORY } CheckpointTarget;
typedef enum { RECOVERY_WAIT, RECOVERY_SHRINK, RECOVERY_DROP } Recovery;

/* Zeroed for a job that never saves its work. */
typedef struct {
    cJSON *section;    /* NULL unless it checkpoints at intervals */
    double bytes;      /* of one, over all ranks */
    double interval_s; /* 0 for auto, or without checkpoints */
    double stall_s, persist_s, host_Bps;
    CheckpointTarget target;
    bool async, to_memory, has_stall;
    bool priced;  /* whether its writes to storage cross the fabric and take their time */
    bool at_stop; /* whether it saves its work before a planned stop, with or without a section */
} CheckpointSpec;

typedef struct {
    const WorkloadType *type;
    void *work; /* the kind's own keys, in a struct of its own; the document owns it */
    const char *name, *pool_name, *tenant_name;
    uint32_t tenant;
    cJSON *section, *halls;
    cJSON *layout;         /* "auto", or the record of a choice; see choice.h */
    uint32_t written_keys; /* the members of `section` that it came with. Those after them are defaults */
    Pool *pool;
    double arrival_s;
    double length_s, tokens; /* at which it is done; 0 for no such end */
    double limit_s;          /* for which it may hold its GPUs; 0 for no limit */
    uint32_t gpus;           /* 0 for "all" */
    bool spreads_segments;
    uint32_t segment, segment_nodes, least_gpus, spare_racks, priority;
    Recovery recovery;
    CheckpointSpec checkpoint;
    Request request;      /* its largest size is what a healthy pool has left after the jobs before it */
    uint32_t fewest_gpus; /* on which its work can go on; one unit, unless its kind says more */
    bool straddles;       /* the jobs before it leave too little room to keep its groups whole */
    bool goes_first;      /* it is placed before those jobs, so that it can keep its groups whole after all */
    bool is_sized;        /* if it is rejected after this, it may yet fit beside jobs that are placed in another way */
    /* The ranks that talk most, and so should share an NVLink domain: from the tightest group to the widest. */
    uint64_t groups[MOST_BLOCK_SIZES];
} JobSpec;

/* What a job is read against. */
typedef struct {
    Catalog *catalog;
    const Cluster *cluster;
    Fabric *const *fabrics;           /* for each pool */
    Roster *rosters;                  /* for each pool: a healthy one, with the standing jobs that were read so far */
    Roster *empty_rosters;            /* for each pool: a healthy one, with no job at all */
    Tenants *tenants;                 /* those that jobs name are added to it */
    const WorkloadType *further_kind; /* beside those that are built in; may be NULL */
    SampleStore *samples;             /* remembers the layouts that have been chosen; may be NULL */
    uint64_t seed;
    double duration_s;
    bool breaks;     /* parts fail unforeseeably, so jobs checkpoint unless they say otherwise */
    bool packs;      /* jobs fill the domains, even if that splits their wider groups */
    bool overbooks;  /* a standing job that the others leave no room for may queue */
    bool any_layout; /* the job will not run, so its own layout need not work */
    bool any_size;   /* also, a job whose GPUs follow from its layout need not fit; it then takes none */
} JobSite;

/* False after rejecting the input. */
bool job_spec_read(Document *document, const JobSite *site, cJSON *section, JobSpec *spec);
/* For the kinds that take `saving_params`: reads the key "checkpoint". */
bool job_spec_read_checkpoint(Document *document, const JobSite *site, JobSpec *spec);

/* A standing job is there from the start to the end, and has no priority. */
static inline bool job_spec_is_standing(const JobSpec *spec) {
    return spec->arrival_s == 0 && spec->length_s == 0 && spec->tokens == 0 && spec->limit_s == 0 &&
           spec->priority == 0;
}

static inline bool job_spec_has_end(const JobSpec *spec) {
    return spec->length_s + spec->tokens > 0;
}

/* How much of a run it is there for, if it never waits and loses no time. */
static inline double job_spec_stay_s(const JobSpec *spec, double duration_s) {
    const double left_s = fmax(0, duration_s - spec->arrival_s);
    return spec->length_s > 0 ? fmin(left_s, spec->length_s) : left_s;
}

/* Whether it stalls for the whole write to storage. */
static inline bool job_spec_saves_in_place(const JobSpec *spec) {
    return !spec->checkpoint.async && !spec->checkpoint.to_memory;
}
