/* What the files behind faults.h share. */
#pragma once

#include "models/faults/faults.h"
#include "sim/engine/random.h"

typedef struct {
    Pool *pool;
    ConditionId id;
    ConditionKind congestion; /* with its part, for a condition of congestion */
    Part part;
} Held;

typedef struct {
    Action action;
    LIST(Held) conditions;
    bool active, is_drain, is_planted, is_echo;
    bool blocks; /* it is counted in `flaps` */
    TimeNs begun, ended;
    RandomStream stream; /* of a link that keeps flapping */
} Fault;

struct Faults {
    Cluster *cluster;
    Queue *queue;
    const Journal *journal;
    uint64_t seed;
    LIST(Fault) all;
    LIST(GridNotice) notices;
    size_t offered;            /* faults before this have been given out as new */
    uint32_t **tray_gpus_down; /* for each pool and tray */
    uint32_t gpus_down, gpus_drained, trays_down, flaps;
    TimeNs counted_until, latest_time;
    FaultId latest;
    Cause facility_cause;
    double tray_down_s, counts[CAUSES], drains[CAUSES];
    ConditionId *chips; /* for each GPU of the site; NULL while all are alike */
};

/* hold.c. Each puts conditions on parts, and lists them in the fault. */
void hold_all(Cluster *cluster, Fault *fault);
/* For a fault that puts just one kind of condition on its part. */
void hold_simple(Cluster *cluster, Fault *fault);
void hold_condition(Cluster *cluster, Fault *fault, ConditionKind condition);
void hold_congestion(Cluster *cluster, Fault *fault, ConditionKind condition, Part part);
/* Marks the GPUs of the fault's part as drained. */
void hold_drain(Cluster *cluster, Fault *fault);
/* Takes a whole rack out under the same drain. */
void hold_drained_rack(Cluster *cluster, Fault *fault, Part rack);

/* weaknesses.c. Clears the lasting faults that slow parts of this kind within `part`. */
void weaknesses_cure(Faults *faults, Part part, PartKind kind);
