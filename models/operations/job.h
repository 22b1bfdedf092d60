/* The life of a job: it waits, runs and checkpoints; when it loses a part it rolls back, is found dead, and restarts.
 *
 * Work is a fluid. A job advances at its current step rate until something changes, so steps are fractional and a
 * checkpoint falls at its time and not at the end of a step. The first start is free.
 *
 * Checked: against timelines worked out by hand, in tests/models/operations/job_test.c. */
#pragma once

#include "models/facility/facility.h"
#include "models/operations/burn.h"
#include "models/operations/job_spec.h"
#include "models/operations/ledger.h"
#include "models/operations/nominal.h"
#include "models/telemetry/telemetry.h"
#include "sim/journal.h"
#include "sim/queue.h"

typedef enum { JOB_WAITING, JOB_RUNNING, JOB_CHECKPOINTING, JOB_UNDETECTED, JOB_RESTARTING } JobState;

typedef struct {
    Queue *queue;
    const Journal *journal;
    Telemetry *telemetry;
    Facility *facility;
    uint64_t seed;
    Distribution detect, restart;
    bool exact;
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

typedef struct {
    JobSpec spec;
    const JobContext *context;
    Fabric *fabric;
    TenantId tenant;
    Placement placement;
    Step *step;             /* of a training job, once it is placed */
    Burn burn;              /* of a synthetic one */
    double load;            /* likewise */
    LIST(Nominal) nominals; /* one for each size that it has had; the first is its full size */
    JobState state;
    TimeNs accrued_until;
    EventTicket timer;
    RandomStream detect_stream, restart_stream;
    bool started, said_waiting, just_placed;
    bool may_fit;                    /* something has been freed or repaired since it last looked */
    double period_s;                 /* between checkpoints: the interval, or a step if that is longer */
    double stall_s, checkpoint_left; /* of a whole checkpoint at present; and the share of this one still to write */
    uint32_t interruptions;
    Pace pace;
    double at_full_speed_s, ramp_delay_s; /* of a step */
    Ledger ledger;
    Culprit network;
    Laggards laggards; /* as they were in the stretch that lost the most to them */
    double laggards_lost_s, stretch_lost_s;
    LIST(Eviction) evictions; /* decided, and waiting for the job to stop */
    uint32_t evicted, wrongly_evicted;
} Job;

Job *job_create(const JobSpec *spec, const JobContext *context, uint32_t index, Fabric *fabric, Roster *roster);
/* Only at the end of the world: the fabric is of no use afterwards. */
void job_destroy(Job *job);

/* A running job checkpoints at once and then waits to be placed; without checkpoints it loses its work. */
void job_stop_for_eviction(Job *job);

/* The settling pass calls these in this order, and settles the fabric's traffic before the last. */
void job_accrue(Job *job);
/* The job dies, if it is alive. */
void job_lose(Job *job, PartKind kind, uint32_t index);
/* After the speed or reach of one of its GPUs may have changed. */
void job_note_gpu(Job *job, GpuId gpu, Reach before);
void job_note_clock(Job *job, uint32_t rank);
/* True if the job took GPUs, and so may have let others go. */
bool job_place(Job *job);
void job_declare_pace(Job *job);
/* True if the job no longer loads the links as it declared, or wants to be placed again. */
bool job_price(Job *job);
/* What its GPUs are doing. */
Activity job_activity(Job *job);
