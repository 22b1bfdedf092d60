/* The life of a job: it arrives, waits, runs and checkpoints; when it loses a part it rolls back, is found dead, and
 * restarts; and it may finish.
 *
 * Work is a fluid. A job advances at its current step rate until something changes, so steps are fractional and a
 * checkpoint falls at its time and not at the end of a step. The first start is free.
 *
 * Checked: against timelines worked out by hand and renewal theory, in tests/models/operations/. */
#pragma once

#include "models/facility/facility.h"
#include "models/faults/random_faults.h"
#include "models/jobs/burn.h"
#include "models/jobs/job_spec.h"
#include "models/jobs/nominal.h"
#include "models/jobs/storage_io.h"
#include "models/telemetry/telemetry.h"
#include "sim/engine/random.h"

typedef enum {
    JOB_WAITING,
    JOB_RUNNING,
    JOB_CHECKPOINTING,
    JOB_STALLED, /* by a hang or a flap, which it may yet survive */
    JOB_UNDETECTED,
    JOB_RESTARTING,
    JOB_PENDING,
    JOB_DONE,
} JobState;

/* What the faults of one cause did to all jobs. */
typedef struct {
    double interruptions, lost_gpu_s;
} Toll;

/* What the loss of an NVLink switch tray or optical engine does. */
typedef enum {
    LOSS_STOPS,    /* the jobs that use it die, and may restart on the bandwidth that is left */
    LOSS_SURVIVED, /* they run on with that bandwidth */
    LOSS_DISABLES, /* its rack is of no use until the repair */
} LossEffect;

typedef struct {
    const Cluster *cluster;
    Queue *queue;
    const Journal *journal;
    Faults *faults;
    Telemetry *telemetry;
    Facility *facility;
    Toll *tolls; /* for each cause */
    uint64_t seed;
    double duration_s;
    Distribution detect, restart, corruption_detect;
    bool restart_by_size;
    double restart_growth_s, hang_timeout_s, retry_window_s, drop_pause_s;
    LossEffect switch_tray_loss, engine_loss;
    bool exact;
    bool manual; /* nothing is restarted or repaired until somebody orders it */
} JobContext;

/* The part to blame for a cause of loss: now, and in the stretch that lost the most. Zeroed parts mean none. */
typedef struct {
    Part suspect, worst;
    double most_lost_s;
} Culprit;

typedef struct {
    Part part;
    bool mistaken;
} Eviction;

typedef enum { TIER_MEMORY, TIER_STORAGE, TIERS } Tier;

typedef struct {
    Progress safe[TIERS]; /* the latest in either tier, and in storage */
    Progress sent[TIERS]; /* on its way in the background */
    EventTicket landing[TIERS];
    double begun_s, stored_s; /* the running time at the last checkpoint, and at the last that went to storage */
    double period_s;          /* between checkpoints */
    double stall_s, left;     /* of the present one, and the share of that still to come */
    double write_s;           /* to storage, at present */
    double stops_per_gpu_s;   /* the rate of failure that it went by at its last checkpoint or start */
    Tier stop_tier;           /* that the checkpoint before a planned stop must reach */
} Saves;

/* A job's reads and writes of storage, and what slow storage has cost it. */
typedef struct {
    StorageIo upload;           /* of the checkpoint that is on its way in the background */
    TimeNs healthy_landing;     /* when that would have been safe, had the storage not been slow */
    bool upload_slowed;         /* whether the storage has been slow during it */
    StorageIo restart_read;     /* at the end of the present restart */
    double stall_share;         /* of the present checkpoint's stall, that is due to slow storage */
    double lost_s[LOST_CAUSES]; /* the part of the ledger's lost time that is due to slow storage */
} JobStorage;

/* Silent corruption that has not been found yet. */
typedef struct {
    FaultId fault;
    Part tray;
    Progress clean; /* the last checkpoint in storage before it began */
} Taint;

typedef struct {
    JobState before;
    LostCause cause;
    bool is_hang, is_pause; /* or else a flap */
    FaultId hang;
} Stall;

/* Of a job that drops replicas. A unit is a replica, or those that share experts or FSDP shards. */
typedef struct {
    TimeNs *rejoins;             /* for each unit: the time from which it works, or TIME_NEVER */
    bool *left_out;              /* for each unit: its GPUs' speeds were left out of the last pricing */
    uint32_t missing, rejoining; /* units */
    uint32_t gaps_seen;
    LIST(uint32_t) killed; /* ranks whose processes have died in this instant, on GPUs that may still be usable */
} Drops;

/* Some GPUs that a job could have. */
typedef struct {
    uint64_t hash;
    double tokens_per_s; /* were they healthy; 0 if there are no such GPUs */
} Prospect;

/* When a job last priced other GPUs, and from when it may do so again. */
typedef struct {
    uint64_t roster_version;
    TimeNs next;
} Look;

/* What a job knows of better GPUs than those that it has. */
typedef struct {
    double own_tokens_per_s; /* on its own GPUs, were they healthy; 0 until that is priced */
    Prospect gathered[GATHERINGS], far_spares;
    Gathering best;
    Look look, far_spares_look;
    uint32_t fruitless; /* looks in a row */
    EventTicket alarm;
    Cause cause;     /* of the stop that scattered it */
    bool wanted;     /* it moves when it is next placed */
    bool holds_back; /* it is faster without some GPUs that it could have */
    bool far_spares_hurt;
} Regroup;

/* The GPUs that a job does not have, and could have had with nothing broken. */
typedef struct {
    uint32_t short_by;       /* beside those that it has */
    double size_share;       /* its speed without them, over that with them */
    bool follows_outage;     /* or else it is only waiting to grow onto new GPUs */
    bool waits_for_repairs;  /* it cannot be placed, but otherwise could */
    uint64_t roster_version; /* when it was counted */
    JobState state;          /* likewise */
} Lack;

/* Why a job is stopped on purpose. */
typedef struct {
    Cause cause;         /* of the fault behind it, or else CAUSE_PLANNED */
    const char *purpose; /* "to grow" */
    bool keeps_memory;   /* a checkpoint in the hosts' memory will outlive the stop */
} Stop;

typedef struct Deployment Deployment;

typedef struct {
    JobSpec spec;
    const JobContext *context;
    Fabric *fabric;
    TenantId tenant;
    Placement placement;
    Step *step;             /* of a training job, while it is placed */
    Burn burn;              /* of a synthetic one */
    double load;            /* likewise */
    Deployment *deployment; /* of an inference job */
    LIST(Nominal) nominals; /* one for each size that it has had on the present fabric; the first is its full size */
    uint32_t full_gpus;     /* its size on the racks of the present phase, were they healthy */
    JobState state;
    TimeNs accrued_until;
    double started_s, finished_s; /* NaN until then */
    double before_racks_s;        /* waiting for its first racks to be admitted, which takes up no GPUs */
    double short_gpu_s;           /* below its full size; while racks are still to come, below the largest so far */
    uint32_t largest_gpus;
    Lack lack;
    double site_wait_s; /* of its waiting */
    StopRates stop_rates;
    TimeNs placed_at;
    EventTicket timer, end_timer;
    RandomStream detect_stream, restart_stream;
    bool started, said_waiting, just_placed;
    bool may_fit;          /* something has been freed or repaired since it last looked */
    bool stopping;         /* it will wait to be placed again once this checkpoint is written */
    bool held;             /* until a drain has taken its parts */
    bool awaits_recabling; /* it is held until the other jobs have stopped too, and the planes go */
    bool paused;           /* until a curtailment is over */
    bool parked;           /* until somebody restarts it */
    bool claims;           /* it waits for the jobs that it has pre-empted */
    bool preempted;        /* it gives up its GPUs when it has stopped */
    bool yields;           /* it may not grow, because a job before it in the queue waits */
    bool lacks_site;       /* it waits for the storage or the management plane */
    Saves saves;
    JobStorage storage;
    Stall stall;
    LIST(Taint) taints;
    Drops drops;
    Regroup regroup;
    uint32_t claimed_racks_at; /* one more than its interruptions, when it last claimed racks in a curtailment */
    uint32_t shaped_gpus;      /* its size when its waveform was taken */
    uint32_t interruptions, planned_stops, preemptions, stalls, dropped;
    Cause blamed; /* for its latest stop */
    double tolled_gpu_s;
    Pace pace;
    double at_full_speed_s, ramp_delay_s; /* of a step */
    double declared_s;                    /* the step by which other jobs feel its traffic */
    double held_back;                     /* the share of a synthetic job's work that the ramp limit costs */
    Ledger ledger;
    Culprit network;
    Laggards laggards; /* as they were in the stretch that lost the most to them */
    double laggards_lost_s, stretch_lost_s;
    LIST(Eviction) evictions; /* decided, and waiting for the job to stop */
    uint32_t evicted, wrongly_evicted;
} Job;

typedef LIST(Job *) JobList;

Job *job_create(const JobSpec *spec, const JobContext *context, uint32_t index, Fabric *fabric, Roster *roster,
                StopRates stop_rates);
/* Only at the end of the world: the fabric is of no use afterwards. */
void job_destroy(Job *job);

/* Whether it has processes on its GPUs that a loss would kill. */
static inline bool job_is_alive(const Job *job) {
    return job->state == JOB_RUNNING || job->state == JOB_CHECKPOINTING || job->state == JOB_STALLED ||
           job->state == JOB_RESTARTING;
}

/* It saves its work at once, unless that takes longer than doing it again, and then waits to be placed. A job that is
 * stalled or dead is left alone. */
void job_stop(Job *job, Stop stop);
/* Readies a training job for the loss of the GPUs that are marked in `leaving`, which covers its pool. True if they
 * can go now, because it has stopped or will drop their replicas. */
bool job_make_way(Job *job, const bool *leaving, Cause cause);
/* For a job that drops replicas: the share of those that work which would go on without the same GPUs. */
double drops_share_left(const Job *job, const bool *leaving);
/* Its processes are killed, with whatever work is unsaved. It is placed again unless it is to be `parked`. */
void job_kill(Job *job, bool parked);
/* True if it has begun a checkpoint, which only a job that is stepping and has them can. */
bool job_checkpoint(Job *job);
/* It gives up its GPUs. It must be waiting or done. */
void job_release(Job *job);

/* After its fabric or its GPUs' configured cap has changed, or a recabling has begun or ended: sizes and prices it
 * again. */
void job_follow_phase(Job *job);
/* Whether it is of no use without the scale-out fabric. */
bool job_needs_network(const Job *job);

/* The settling pass calls these in this order, and settles the fabric's traffic before pricing. */
void job_accrue(Job *job);
/* A hang, a crash or corruption. True if the job has taken the fault on, and will clear it. */
bool job_strike(Job *job, FaultId id, const Action *action);
/* The job dies, if it is alive; or just its replicas on the part, if it can go on without them. */
void job_lose(Job *job, PartKind kind, uint32_t index);
/* After the speed or reach of one of its GPUs may have changed; or just its clock. */
void job_note_gpu(Job *job, GpuId gpu, Reach before);
void job_note_clock(Job *job, uint32_t rank);
/* True if the job took GPUs, and so may have let others go. */
bool job_place(Job *job);
/* For a job that drops replicas and could not be placed whole: true if it starts on fewer. */
bool job_place_short(Job *job);
void job_declare_pace(Job *job);
/* True if the job no longer loads the links as it declared, or wants to be placed again. */
bool job_price(Job *job);
/* What its GPUs are doing. */
Activity job_activity(Job *job);

/* The running time between checkpoints at a size as the run begins, or 0; and how long each stalls it on a healthy
 * pool. */
double job_checkpoint_interval_s(const Job *job, const Nominal *nominal);
double job_checkpoint_stall_s(const Job *job, const Nominal *nominal);
