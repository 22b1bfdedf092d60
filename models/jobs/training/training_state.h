/* The state of a training job, and what the files of this folder call in each other. */
#pragma once

#include "models/jobs/job_life.h"
#include "models/jobs/job_power.h"
#include "models/jobs/moves.h"
#include "models/jobs/saves.h"
#include "models/jobs/training/healthy_copy.h"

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

/* What a job knows of better GPUs than those that it has. */
typedef struct {
    double own_tokens_per_s; /* on its own GPUs, were they healthy; 0 until that is priced */
    Prospect gathered[GATHERINGS], far_spares;
    Gathering best;
    Look look, far_spares_look;
    uint32_t fruitless; /* looks in a row that found nothing better */
    EventTicket alarm;
    TimeNs placed_at;
    Cause cause;     /* of the stop that scattered it */
    bool wanted;     /* it moves when it is next placed */
    bool holds_back; /* it is faster without some GPUs that it could have */
    bool far_spares_hurt;
} Regroup;

/* A job with one layout. Its `spec.work` is not `training`, which is copied there when the job takes it. */
typedef struct {
    JobSpec spec;
    Training training;
} LaidOut;

/* Of a job whose layout is chosen again in each phase of an expansion. */
typedef struct {
    LaidOut whole, next; /* for the whole site, as it was read; and for the present phase */
    uint64_t phase;      /* a digest of the phase that `next` is for */
    bool is_due;         /* it has yet to take `next` */
} Relayout;

typedef struct {
    Relayout *relayout;     /* NULL until a phase has fewer racks than the whole site */
    Step *step;             /* while it is placed */
    LIST(Nominal) nominals; /* one for each size that it has had on the present fabric; the first is its full size */
    HealthyCopy *healthy;   /* prices the sizes of a job that keeps its layout; NULL until one is wanted */
    Drops drops;
    Regroup regroup;
    PowerShapes power;
    double at_full_speed_s; /* its step on its present links, were its GPUs all at full speed */
    double declared_s;      /* the step by which other jobs feel its traffic */
    Laggards laggards;      /* as they were in the stretch that lost the most to them */
    double laggards_lost_s, stretch_lost_s;
} TrainingWork;

static inline TrainingWork *work_of(const Job *job) {
    return job->work;
}

static inline const Training *training_of(const Job *job) {
    return job->spec.work;
}

/* Alone on a healthy pool, at its full size. */
static inline const Nominal *full_nominal(const Job *job) {
    return work_of(job)->nominals.items;
}

static inline SaveBasis nominal_save_basis(const Nominal *nominal) {
    return (SaveBasis){.gpus = nominal->gpus, .step_s = nominal->routed_s, .write_s = nominal->write_s};
}

/* training_job.c */
extern const WorkloadType training_workload;

/* reading.c */
bool reading_complete(Document *document, const JobSite *site, JobSpec *spec);
bool reading_works_at(const JobSpec *spec, uint32_t gpus);
/* Sets how far it may shrink from its request's largest size. */
void reading_set_least_size(JobSpec *spec);

/* layout_choice.c */
/* Before the model is resolved: finds the keys that may be chosen, and forgets what an earlier reading chose for them.
 */
bool layout_choice_open(Document *document, JobSpec *spec);
/* After it: chooses them, unless the job has a layout of its own. Sets `*found` to false if no layout fits. */
bool layout_choice_make(Document *document, const JobSite *site, JobSpec *spec, bool *found);
/* Rejects a job for which no layout was found, with the nearest miss. */
bool layout_choice_reject(Document *document, const JobSite *site, const JobSpec *spec);

/* relayout.c */
/* True if the job has taken another layout at once, and has followed the phase with it. */
bool relayout_follow_phase(Job *job);
/* Takes the layout of the present phase, if that is due and there is room for it. */
void relayout_before_placing(Job *job);

/* placing.c */
/* Completes the request of its placement. */
void placing_set_habits(Job *job);
bool placing_place(Job *job);
bool placing_place_short(Job *job);
void placing_follow(Job *job, PlacementOutcome outcome);
void placing_release(Job *job);

/* pricing.c */
/* Frees the copy that prices other sizes. */
void pricing_drop_copy(const Job *job);
/* Alone on a healthy pool: at its present size, and at another. */
const Nominal *pricing_nominal(const Job *job);
const Nominal *pricing_nominal_at(const Job *job, uint32_t gpus);
/* What it should deliver at its present size. At a smaller size even the best placement may be ragged, or the batch
 * uneven, so each GPU should also do as well as at full size. */
double pricing_due_tokens_per_s(const Job *job);
double pricing_share_of_full_speed(Job *job);
void pricing_follow_phase(Job *job, uint32_t gpus);
void pricing_declare(Job *job);
bool pricing_price(Job *job, bool starting);
Activity pricing_activity(Job *job);

/* drops.c: going on without the replicas that have lost a GPU. */
bool drops_apply(const Job *job);
/* True if it took GPUs. */
bool drops_mend(Job *job, bool may_grow);
/* The processes on these GPUs have died. */
void drops_kill(Job *job, GpuRange gpus);
/* Gives up the replicas that cannot reach the others. False if that explains nothing, or the job drops none. */
bool drops_give_up_cut_off(Job *job, Cause cause);
/* The share of its replicas that would have no gap on these GPUs. */
double drops_share_working_on(const Job *job, const GpuList *gpus);
/* The share of its working replicas that would go on without the GPUs marked in `leaving`. */
double drops_share_left(const Job *job, const bool *leaving);
void drops_destroy(Drops *drops);
/* Every replica works again. */
void drops_reset(Job *job);
/* Readies a job that lacks GPUs to restart without their replicas. False if it cannot. */
bool drops_restart(Job *job);
/* The price of its step, in which a replica that is out cuts nobody off. */
StepTime drops_price(Job *job);
/* Scales a pace to the replicas that work. */
void drops_scale(const Job *job, Pace *pace);

/* regroup.c: stopping on purpose, for more GPUs or for better ones. */
/* Whether it could have more GPUs now, and they are worth a restart. */
bool regroup_growth_pays(const Job *job);
/* For a job that could go on without the replicas that have gaps: whether it does better with spares in other
 * domains. */
bool regroup_far_spares_pay(Job *job);
/* After any of its ranks has been given another GPU. */
void regroup_note_move(Job *job);
/* After the fabric has changed. */
void regroup_forget_prices(Job *job);
/* Whether it is slow enough, at that price of its step, to look for better GPUs. */
bool regroup_might_gain(Job *job, StepTime time);
/* After its step has been priced. True if it has stopped, or given up its start, in order to move. */
bool regroup_follow(Job *job, StepTime time, bool starting);

/* export.c */
bool export_step(const Job *job, const char *prefix, cJSON *summary, Error *error);

/* result.c */
extern const Metric training_metrics[];
void result_describe(const Job *job, JobResult *result);
Label result_explain_loss(const Job *job, LostCause worst);
void result_list_assumed(const Job *job, cJSON *list);
void result_write(const Job *job, const JobResult *shared, Tariff tariff, cJSON *section);
