/* The life of a job: it arrives, waits, runs and checkpoints; when it loses a part it rolls back, is found dead, and
 * restarts; and it may finish. What it does while it runs is up to its kind: see workload_type.h.
 *
 * Work is a fluid. A job advances at its present pace until something changes, so steps are fractional and a checkpoint
 * falls at its time and not at the end of a step. The first start is free.
 *
 * Only this folder writes a Job. Operations calls the functions below.
 *
 * Checked: against timelines worked out by hand and renewal theory, in tests/models/jobs/. */
#pragma once

#include "models/jobs/job_context.h"
#include "models/jobs/job_spec.h"
#include "models/jobs/job_state.h"
#include "sim/engine/random.h"

typedef struct Saves Saves;

/* Who keeps a job from being placed. Each puts its own hold on, and lifts it. */
typedef enum {
    HOLD_DRAIN = 1 << 0,       /* until a drain has taken its parts */
    HOLD_RECABLING = 1 << 1,   /* until the other jobs have stopped too, and the planes go */
    HOLD_CURTAILMENT = 1 << 2, /* until the utility allows more */
    HOLD_OPERATOR = 1 << 3,    /* until somebody restarts it */
    HOLD_PREEMPTION = 1 << 4,  /* until it has stopped, and given up its GPUs */
} JobHold;

typedef enum { STALL_FLAP, STALL_HANG, STALL_PAUSE } StallKind;

/* What there is to know in JOB_STALLED. */
typedef struct {
    StallKind kind;
    JobState before; /* to which it goes back if it survives */
    FaultId hang;
} Stall;

/* The GPUs that a job does not have, and could have had with nothing broken. */
typedef struct {
    uint32_t short_by;      /* beside those that it has */
    double size_share;      /* its speed without them, over its speed with them */
    bool follows_outage;    /* or else it is only waiting to grow onto new GPUs */
    bool waits_for_repairs; /* it cannot be placed, but otherwise could */
    /* The storage or the management plane is down, and so the job, or some of its replicas, cannot start. */
    bool waits_for_site;
    /* The GPUs are counted again only when the roster's version or the job's state differs from these. */
    uint64_t counted_at_version;
    JobState counted_in_state;
} Lack;

/* The part to blame for a cause of loss: now, and in the stretch that lost the most. Zeroed parts mean none. */
typedef struct {
    Part suspect, worst;
    double most_lost_s;
} Culprit;

/* What has happened to a job, beside the times in its ledger. */
typedef struct {
    double started_s, finished_s;  /* NaN until then */
    double before_racks_s;         /* waiting for its first racks to be admitted, which takes up no GPUs */
    double site_wait_s;            /* waiting for the storage or the management plane */
    double storage_s[LOST_CAUSES]; /* the part of each loss that slow storage caused */
    double short_gpu_s;            /* below its full size; while racks are still to come, below its largest so far */
    uint32_t largest_gpus;
    uint32_t interruptions, planned_stops, preemptions, stalls, dropped, evicted, wrongly_evicted;
    Culprit network;
    Cause blamed;        /* for its latest stop */
    double tolled_gpu_s; /* the part of the ledger's failure_gpu_s that has been put down to a cause */
} JobRecord;

struct Job {
    JobSpec spec;
    const JobContext *context;
    void *work;   /* its kind's own state */
    Saves *saves; /* NULL unless its kind checkpoints; see saves.h */

    JobState state;
    Stall stall;
    unsigned holds; /* a set of `JobHold`s */
    EventTicket timer, end_timer;
    RandomStream detect_stream, restart_stream;

    Placement placement;
    Fabric *fabric;
    TenantId tenant;
    uint32_t full_gpus;      /* its size on the racks of the present phase, were they healthy */
    bool sizes_itself;       /* it has called `job_ask_for`, so its request's largest size is what it now wants */
    uint64_t openings_seen;  /* the roll's count, when it last looked for GPUs */
    TimeNs refused_since;    /* TIME_NEVER unless it has found no room since it last started */
    uint32_t cut_off_starts; /* starts that it has given up while the jobs are being settled */
    Lack lack;

    Pace pace;
    TimeNs priced_at;
    bool pace_holds; /* its kind has found that the pace stays as it is until the job is told of a change */
    TimeNs accrued_until;
    Ledger ledger;
    JobRecord record;
};

/* Why a job is stopped on purpose. */
typedef struct {
    Cause cause;         /* of the fault behind it, or else CAUSE_PLANNED */
    const char *purpose; /* "to grow" */
    const bool *leaving; /* for each GPU of its pool, whether the job loses it; NULL if it may lose any */
} Stop;

/* Adds the job to the context's roll, which owns it. The document is for warnings. */
void job_create(const JobSpec *spec, const JobContext *context, Document *document);
/* Only at the end of the world: the fabric is of no use afterwards. */
void job_destroy(Job *job);

static inline uint32_t job_index(const Job *job) {
    return job->placement.job;
}

static inline bool job_is_present(const Job *job) {
    return job_states[job->state].present;
}

static inline bool job_is_alive(const Job *job) {
    return job_states[job->state].alive;
}

static inline bool job_is_saving(const Job *job) {
    return job_states[job->state].saving;
}

/* Whether it will stop once its checkpoint is written, even if that is held up just now. */
static inline bool job_is_stopping(const Job *job) {
    return (job->state == JOB_STALLED ? job->stall.before : job->state) == JOB_STOPPING;
}

static inline bool job_hangs(const Job *job) {
    return job->state == JOB_STALLED && job->stall.kind == STALL_HANG;
}

static inline bool job_has_started(const Job *job) {
    return !isnan(job->record.started_s);
}

static inline bool job_holds_gpus(const Job *job) {
    return job->placement.ranks.count > 0;
}

/* Whether it has any of these holds. */
static inline bool job_is_held(const Job *job, unsigned holds) {
    return job->holds & holds;
}

static inline bool job_was_refused(const Job *job) {
    return job->refused_since != TIME_NEVER;
}

/* Whether GPUs have been freed or repaired since it last looked for some. Each start of one job makes the others look
 * again, so two that the fabric cuts off would take turns for ever if their tries had no limit. */
static inline bool job_may_fit(const Job *job) {
    enum { MOST_CUT_OFF_STARTS = 8 };
    return job->openings_seen != job->context->roll->openings && job->cut_off_starts < MOST_CUT_OFF_STARTS;
}

/* Whether it was priced in this instant. If not, its pace and what its GPUs do are as they were. */
static inline bool job_is_freshly_priced(const Job *job) {
    return job->priced_at == queue_now(job->context->queue);
}

/* Whether it is of no use without the scale-out fabric. */
bool job_needs_network(const Job *job);
/* The share of its "length" or "tokens" that it has done; 0 if it has neither. */
double job_share_done(const Job *job);

/* Orders. */
void job_set_hold(Job *job, JobHold hold, bool held);
/* It saves its work at once, unless that takes longer than doing it again, and then waits to be placed. A job that is
 * stalled or dead is left alone. */
void job_stop(Job *job, Stop stop);
/* The share of its working ranks that would go on without the GPUs marked in `leaving`, which covers its pool. */
double job_share_without(const Job *job, const bool *leaving);
/* Readies a job for the loss of the GPUs marked in `leaving`. True if they can go now, because it has stopped or will
 * go on without them. */
bool job_make_way(Job *job, const bool *leaving, Cause cause);
/* Its processes are killed, with whatever work is unsaved. It is placed again unless it is to be `parked`. */
void job_kill(Job *job, bool parked);
/* True if it has begun a checkpoint, which only a job that is running and has checkpoints can. */
bool job_checkpoint(Job *job);
/* It is to give up all its GPUs once it has stopped; or at once all but its first `gpus`, if its kind can shed. */
void job_preempt(Job *job);
void job_shed(Job *job, uint32_t gpus);
/* It gives up its GPUs. It must be waiting or done. */
void job_release(Job *job);
/* It looks for GPUs again in the next round of placing. */
void job_look_again(Job *job);
void job_count_eviction(Job *job, bool mistaken);
/* Something has changed that any job's pace may rest on, so it is priced again. */
void job_disturb(Job *job);
/* After its fabric or its GPUs' configured cap has changed, or a recabling has begun or ended: sizes and prices it
 * again. */
void job_follow_phase(Job *job);

/* The settling pass calls these in this order, and settles the fabric's traffic before pricing. */
void job_accrue(Job *job);
/* A hang, a crash or corruption. True if the job has taken the fault on, and will clear it. */
bool job_strike(Job *job, FaultId id, const Action *action);
/* A GPU, a link or a switch that it uses has gone. */
void job_lose(Job *job, Part part);
/* After the speed or the reach of one of its GPUs may have changed. */
void job_note_gpu(Job *job, GpuId gpu, Reach before);
/* True if the job took GPUs, and so may have let others go. One that is alive takes more than spares only if it
 * `may_grow`. */
bool job_place(Job *job, bool may_grow);
/* For a job that could not be placed whole: true if it starts on fewer GPUs. */
bool job_place_short(Job *job);
/* After the speed of a rank's GPU may have changed. */
void job_note_speed(Job *job, uint32_t rank);
/* After only the clocks of a run of ranks have changed. */
void job_note_clocks(Job *job, GpuRange ranks);
void job_declare_pace(Job *job);
/* True if the job no longer loads the links as it declared, or wants to be placed again. */
bool job_price(Job *job);
/* What its GPUs are doing. */
Activity job_activity(Job *job);
