/* A serving job in the world: which of its replicas are up, how fast each runs, and what they draw.
 *
 * A replica that loses a GPU or a link is out, and its requests are sent again. It takes spares if there are any, loads
 * its weights, warms up and is back. A flap or a hang first stalls it. The others go on. The job's goodput is the share
 * of its capacity that is there to be used, whether or not requests use it.
 *
 * Its power and its load on the links follow the requests, as means over a tick of 1/1000 of the time so far.
 *
 * Ignores: that some of its GPUs draw more than others; and silent corruption.
 * Checked: in tests/models/jobs/serving/deployment_test.c. */
#pragma once

#include "models/jobs/job_life.h"
#include "models/jobs/serving/scaling.h"
#include "models/jobs/storage_io.h"
#include "models/workload/serving/replica_links.h"
#include "models/workload/serving/steady.h"

typedef enum { REPLICA_OUT, REPLICA_LOADING, REPLICA_UP, REPLICA_STALLED } ReplicaState;

typedef struct {
    ReplicaState state;
    TimeNs until; /* before which it cannot begin to load; at which it has loaded; or at which a stall ends it */
    bool hangs;   /* or else its stall is for a link */
    FaultId hang;
    Speed speed;              /* these three are as they were last counted */
    double lost[LOST_CAUSES]; /* shares of its capacity */
    bool counted_up;
} ReplicaNote;

/* One that is stalled keeps the requests that it had. */
static inline bool replica_has_requests(const ReplicaNote *note) {
    return note->state == REPLICA_UP || note->state == REPLICA_STALLED;
}

/* A replica's reading of its weights. */
typedef struct {
    StorageIo io;
    uint32_t sharers; /* the replicas that were loading when it began, itself included */
    bool adds;        /* the autoscaler asked for it; or else it is back from a fault */
} WeightsRead;

typedef struct {
    const Serving *serving;
    Tally tally;
    Fleet *fleet; /* one of these two */
    Steady *steady;
    TimeNs advanced;  /* to which the requests have been run */
    Scaling *scaling; /* NULL without "autoscale" */
    ReplicaLinks links;
    ReplicaNote *replicas;
    WeightsRead *reads;   /* for each replica; of use while it loads */
    double storage_share; /* of its speed, by which those are paced */
    uint32_t placed, loading;
    LIST(uint32_t) out, stalled;
    Worklist changed;
    bool open;            /* its users have begun to come */
    bool members_changed; /* since the caches were last routed */
    bool lost_some;       /* since it was last mended or priced */
    Iteration iterations[DUTIES];
    Speed nominal[DUTIES];        /* alone on a healthy pool, at the highest clock */
    Speed collision_free[DUTIES]; /* like `nominal`, with adaptive routing */
    Speed recabling[DUTIES];      /* like `nominal`, with the bandwidth that the present recabling leaves */
    double cap_slowdown;          /* the most that power.gpu_cap takes from any replica's speed */
    struct {
        double replicas[DUTIES];
    } sums; /* of those that are up */
    double lost_gpus[LOST_CAUSES];
    double worst_slow_share; /* the most that a slow GPU has taken from any replica so far */
    GpuId slowest;           /* that GPU */
    double longest_send_s;   /* that any replica has taken to send the cache of a mean prompt */
    /* Its meter. */
    TimeNs ticked; /* the end of the last tick */
    TimeNs opened; /* when its users began to come */
    TimeNs sized;  /* when the replicas were last counted */
    /* Until then, of the replicas that decode: the time that any was up, that summed over them, and the highest demand
     * on each. */
    double up_s, replica_s, peak_per_s;
    double ticked_sums[SUMS];
    RequestReading reading; /* these three are means over the last tick */
    double power_share;     /* of its GPUs, from idle to their cap */
    LinkLoad links_load;
} Deployment;

static inline Deployment *deployment_of(const Job *job) {
    return job->work;
}

static inline const Serving *serving_of(const Job *job) {
    return job->spec.work;
}

/* deployment_roles.c */
Duty deployment_duty_of_role(const Serving *serving, uint32_t role);
GpuRange deployment_ranks_of(const Job *job, uint32_t replica);
/* One for each of its ranks. The replica must be placed. */
const GpuId *deployment_gpus_of(const Job *job, uint32_t replica);
uint32_t deployment_replica_of(const Job *job, uint32_t rank);

/* deployment.c and deployment_faults.c */
Deployment *deployment_create(Job *job);
void deployment_destroy(Deployment *deployment);
void deployment_enter(Job *job, uint32_t replica, ReplicaState state, TimeNs until);
bool deployment_is_whole(const Job *job, uint32_t replica);
/* "replica 3, on rack0/tray1,". */
Label deployment_name(const Job *job, uint32_t replica);
/* The replica that has this rank fails. */
void deployment_lose(Job *job, uint32_t rank, const char *reason);
/* The replicas that have a GPU in the part fail; for a link or a switch, those that use it. */
void deployment_lose_part(Job *job, Part part, const char *reason);
/* The replica that has this rank makes no progress, and fails after `longest_s` unless its links come back. */
void deployment_stall(Job *job, uint32_t rank, double longest_s);
/* Stalls the replicas in that part until their watchdog ends them. True if there was one; it will clear the fault. */
bool deployment_hang(Job *job, Part part, FaultId fault);
/* Lets those go on whose hang is over, or whose links are back. */
void deployment_end_stalls(Job *job);
/* Ends the replicas beyond its first `gpus` ranks. */
void deployment_shed(Job *job, uint32_t gpus);
/* Every replica ends. */
void deployment_stop(Job *job);
/* After the job has been placed afresh. */
void deployment_follow_placement(Job *job);
/* Takes spares, and further GPUs if it `may_grow`, and starts the replicas that can start. True if it took GPUs. */
bool deployment_mend(Job *job, bool may_grow);
/* From the loss of a replica until it is back, if it has spares and loads alone. */
double deployment_reload_s(const Job *job, Duty duty);
/* Puts the time since then of the replicas that load down to slow storage, or to autoscaling, as far as it is theirs.
 */
void deployment_pay_for_loading(Job *job, TimeNs since);

/* deployment_level.c */
void deployment_choose_level(const Job *job, Deployment *deployment);
/* Runs the requests up to now. With `level` auto, a large spike may turn them over to the steady level. */
void deployment_advance(const Job *job);
/* Of the replica's state and speed, as they were last counted. */
void deployment_tell_requests(const Deployment *deployment, uint32_t replica);

/* deployment_speeds.c */
void deployment_find_nominal(const Job *job, Deployment *deployment);
/* After the fabric has changed. */
void deployment_follow_fabric(const Job *job);
/* Every replica up, alone on a healthy pool, at the configured cap. */
LiveReplicas deployment_nominal(const Job *job);
/* After the speed of that rank's GPU may have changed. */
void deployment_note(Job *job, uint32_t rank);
/* Tells the requests of the replicas that have changed, and sets the job's pace. True if one was found cut off. */
bool deployment_price(Job *job);

/* deployment_rounds.c. If its traffic is a benchmark, has the job finish after the last answer. */
void deployment_await_last_round(Job *job);

/* deployment_meter.c */
void deployment_start_meter(Job *job);
/* The job had `before` GPUs, and now has `after`. Until the next tick they draw together what they did. */
void deployment_spread_power(const Job *job, uint32_t before, uint32_t after);
/* Before the replicas that are up change, and at the end. */
void deployment_note_size(const Job *job);
