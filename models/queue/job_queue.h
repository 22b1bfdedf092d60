/* A site's queue: who waits, in what order, and who may start. It also runs the plain jobs of the demand.
 *
 * A plain job has no model. It holds its GPUs for its time, at the speed of the slowest of them, and dies with any. A
 * job with a model is a `Job`, which models/operations/scheduler.c places when queue_pass.h gives it its turn. Both
 * wait in one order.
 *
 * Plain jobs have their own clock. While they come and go faster than the world settles, it follows them in steps of a
 * few minutes: their times stay exact, and only power and heat lag. --exact settles the world at every change.
 *
 * Checked: in tests/models/queue/. */
#pragma once

#include "models/allocation/tenants.h"
#include "models/jobs/job.h"
#include "models/queue/queue_keys.h"
#include "models/queue/site_demand.h"

typedef struct JobQueue JobQueue;

/* A job of the demand that a rule gives a model. */
typedef struct {
    uint64_t place; /* in the stream */
    Submission asked;
} ModelledJob;

typedef LIST(ModelledJob) ModelledJobs;

typedef struct {
    const QueueSpec *spec;
    const SiteDemand *demand; /* NULL for none */
    StreamSetup stream;
    const ModelledJobs *modelled; /* they are the roll's jobs after the named ones */
    const Tenants *tenants;
    const JobContext *context;
} JobQueueSetup;

/* Once every `Job` has been created. What the setup points to must outlive it. */
JobQueue *job_queue_create(JobQueueSetup setup);
void job_queue_destroy(JobQueue *queue);

/* Between the world's instants. */
/* When the world must settle next for the sake of plain jobs. */
TimeNs job_queue_next_settling(const JobQueue *queue);
/* Runs the plain jobs' next instant, if that comes before `until`. Returns its time, or else TIME_NEVER. */
TimeNs job_queue_step(JobQueue *queue, TimeNs until);

/* Brings the plain jobs' clock up to the world's, before anything has happened in that instant. */
void job_queue_catch_up(JobQueue *queue);

/* In the settling pass, in this order. */
/* Plain jobs end and arrive, and jobs at their time limit end. True if GPUs have come free since the last call. */
bool job_queue_act(JobQueue *queue);
/* A hang, a crash or corruption on a GPU that a plain job holds. */
void job_queue_strike(JobQueue *queue, Seat seat, const Action *action);
/* An NVLink of these GPUs has been cut. That kills the plain jobs that have several of them, or `reach_beyond` them. */
void job_queue_sever(JobQueue *queue, const Pool *pool, GpuRange gpus, bool reach_beyond);
/* The speed or the reach of a GPU that a plain job holds may have changed. */
void job_queue_note_gpu(JobQueue *queue, Seat seat);
/* Stops or slows the jobs that were noted. True if GPUs have come free. */
bool job_queue_follow_gpus(JobQueue *queue);
/* After placing. */
void job_queue_tell_facility(JobQueue *queue);
/* After pricing. */
void job_queue_settle(JobQueue *queue);

/* Once racks of the pool have retired. The demand's jobs that can no longer ever run end as too large. */
void job_queue_follow_retirement(JobQueue *queue, const Pool *pool);

/* Whether any of its jobs may go to the pool. */
bool job_queue_uses_pool(const JobQueue *queue, const Pool *pool);
/* The GPU time in those pools that jobs which are no part of the queue have held so far. */
double job_queue_standing_gpu_s(const JobQueue *queue);
/* The same for the other named jobs, which the queue's figures include. */
double job_queue_passing_gpu_s(const JobQueue *queue);
/* Whether a plain job has this seat. */
bool job_queue_holds(const JobQueue *queue, Seat seat);
/* The GPUs that plain jobs hold. */
double job_queue_plain_gpus(const JobQueue *queue);
/* Whether a plain job is first in line, and enough GPUs are free for it, but not together. */
bool job_queue_is_fragmented(const JobQueue *queue, uint32_t pool);

/* For recording. */
typedef struct {
    double waiting_jobs, waiting_gpus, running_gpus;
} QueueReading;

QueueReading job_queue_read(const JobQueue *queue);
/* Whether the site has a queue to speak of: a demand, tenants, or jobs that arrive or end. */
bool job_queue_is_used(const JobQueue *queue);
