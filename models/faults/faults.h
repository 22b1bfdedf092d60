/* The faults that are active, and the one way to start and end them.
 *
 * A fault is only the root cause: it puts conditions on parts, and the other models find the consequences. */
#pragma once

#include "models/catalog/reliability.h"
#include "models/cluster/conditions.h"
#include "models/faults/fault_kinds.h"
#include "sim/engine/journal.h"
#include "sim/engine/queue.h"
#include "sim/input/metric.h"

/* Within an instant, new faults come before repairs, so a part that is handed from one fault to the next never
 * seems healthy in between. A job's timers come first: a checkpoint that ends as a fault strikes is safe. */
enum { PRIORITY_JOB, PRIORITY_FAULT, PRIORITY_REPAIR };

typedef struct {
    FaultKind kind;
    Part part;
    double share;      /* the share of the part's ability that is left */
    double duration_s; /* 0 until somebody clears it */
    Cause cause;
    uint32_t others, stride;            /* how many further links fail with it, and the step between their indices */
    Part holder;                        /* the switch that must be replaced to mend it; zeroed if there is none */
    const Distribution *every, *outage; /* of a link that keeps flapping, or a GPU that keeps hanging; or NULL */
    double relapse, relapse_s; /* the chance that a repair does not last, and the mean time until such a repair fails */
    double watchdog_s;         /* until a watchdog ends a pause storm; INFINITY if none does */
    uint32_t event;            /* for a scripted fault, its place in the script, from 1 */
} Action;

typedef struct {
    uint32_t index;
} FaultId;

/* A curtailment that the utility has announced. */
typedef struct {
    TimeNs given, begins;
    double limit_w;
} GridNotice;

typedef struct Faults Faults;

typedef struct {
    double count, trays_down_mean;
    double counts[CAUSES], drains[CAUSES]; /* the drains include the evictions */
} FaultsResult;

extern const Metric faults_metrics[];

Faults *faults_create(Cluster *cluster, Queue *queue, const Journal *journal, uint64_t seed);
void faults_destroy(Faults *faults);

FaultId faults_submit(Faults *faults, Action action);
/* The same for one that struck before the run, and so is not counted among the run's. */
FaultId faults_inherit(Faults *faults, Action action);
/* Starts a fault that nobody knows of. It is not logged, counted or given out as new, and lasts until it is cleared. */
FaultId faults_plant(Faults *faults, Action action);
/* Like `faults_plant`, but puts a side condition on one GPU or piece of equipment. */
FaultId faults_plant_condition(Faults *faults, ConditionKind condition, Part part, double share);
/* Gives an active fault a further condition of congestion, at the fault's own share; or takes that away again. Call
 * them from an event's handler. */
void faults_congest(Faults *faults, FaultId id, ConditionKind condition, Part part);
void faults_relieve(Faults *faults, FaultId id, ConditionKind condition, Part part);
/* Makes a GPU slower than nominal from manufacture. This does not count as a fault, and only `faults_renew` ends it. */
void faults_vary_chip(Faults *faults, Part gpu, double speed);
/* Whether a GPU, its NVLinks or its ports, as `kind` says, have a lasting weakness that new ones would not. */
bool faults_is_weak(const Faults *faults, Part gpu, PartKind kind);
/* Ends the lasting weaknesses of `kind` (see `faults_is_weak`) in a GPU or a tray. */
void faults_renew(Faults *faults, Part part, PartKind kind);
/* Takes a tray or GPU out of service for repair, which cures any lasting slowness of its own. `cause` is the cause of
 * the fault behind the eviction, or else CAUSE_PLANNED. */
void faults_evict(Faults *faults, Part part, Cause cause);
/* Takes any part out of service until it is cleared. */
FaultId faults_drain(Faults *faults, Part part, Cause cause);
/* Also takes `rack` out of service, for as long as `drain` lasts. */
void faults_widen_drain(Faults *faults, FaultId drain, Part rack);
/* Gives one of the faults that have begun since it was last asked, until there are no more. Drains are left out. */
bool faults_next_new(Faults *faults, FaultId *id, Action *action);
/* Both ignore a fault that has already ended. Call `faults_clear` from an event's handler, and never in the settling
 * pass. */
void faults_clear(Faults *faults, FaultId id);
void faults_clear_after(Faults *faults, FaultId id, double delay_s);
bool faults_is_active(const Faults *faults, FaultId id);
Cause faults_cause(const Faults *faults, FaultId id);

typedef struct {
    Action action;
    TimeNs begun;
    TimeNs ended; /* TIME_NEVER while it is active */
    bool is_root; /* false for a drain, a planted fault, and each further hang of a GPU that keeps hanging */
} FaultRecord;

/* Ids count from 0, in the order in which faults began. */
size_t faults_count(const Faults *faults);
FaultRecord faults_record(const Faults *faults, FaultId id);
/* If the cable of `port` is swapped, the port that it has changed places with. */
Part faults_swapped_with(const Cluster *cluster, Part port);

void faults_announce(Faults *faults, GridNotice notice);
/* The notices given so far. Some of their curtailments may have begun or ended. */
const GridNotice *faults_notices(const Faults *faults, size_t *count);

/* Whether some link is in the outage of a flap, or a pause storm blocks it. Transfers then retry for a while. */
bool faults_flapping(const Faults *faults);
/* The cause to blame for a loss in this instant: that of the instant's latest fault, or else that of the facility's
 * latest fault. */
Cause faults_blame(const Faults *faults);
/* True, with its id, if the latest fault of this instant is the outage of a link that will flap again. */
bool faults_flapped_now(const Faults *faults, FaultId *id);

/* The part of the settling pass that counts what is down. */
void faults_settle(Faults *faults);
/* The faults of a cause that have begun so far. */
double faults_so_far(const Faults *faults, Cause cause);
uint32_t faults_gpus_down(const Faults *faults);
uint32_t faults_gpus_drained(const Faults *faults);
FaultsResult faults_result(const Faults *faults);
