/* The inside of `Telemetry`, shared by the files that implement telemetry.h. */
#pragma once

#include "models/cluster/conditions.h"
#include "models/faults/faults.h"
#include "models/telemetry/telemetry.h"

typedef struct {
    TimeNs time;
    Part part;
    ConditionKind condition;
    double before, after;
    double retransmitted_s; /* up to `time` */
    uint32_t earlier;       /* the previous record of the same part and kind of condition; 0 for none */
    bool planned;           /* it comes from a drain, a part still in bring-up, or an NVLink that was never trained */
    bool clean;             /* the link is slow because it is miscabled, and has no errors */
    bool of_memory, of_nvlink; /* why a GPU is down, if it has not left the bus */
} Record;

typedef struct {
    bool working, throttled;
    EventTicket alert;
    double lowest_share; /* the least share of its speed that heat left it, in its latest spell of throttling */
    TimeNs eased;        /* when that spell ended */
} Watch;

typedef struct {
    uint32_t *latest[PART_KINDS]; /* for each part, its last record; NULL until one of the kind has any */
    Watch *watches;               /* for each GPU */
    uint32_t throttled;           /* how many of the watches are */
} PoolView;

struct Telemetry {
    double interval_s, delay_s, noise, threshold, window_s;
    const Cluster *cluster;
    const Facility *facility;
    Queue *queue;
    const Journal *journal;
    uint64_t seed;
    PoolView *pools;                        /* for each pool, and then for the facility */
    uint32_t *latest_side[CONDITION_KINDS]; /* like a pool's `latest`, for each kind of side condition */
    LIST(Record) records;
    size_t logged;        /* records whose log lines are out */
    uint32_t faults_seen; /* by culprits_mark */
    LIST(SlowAlert) alerts;
    TelemetryResult result;
};

/* The latest record of the part's health up to `time`. A part that has none gets record 0, which is of perfect
 * health. */
const Record *record_at(const Telemetry *telemetry, Part part, TimeNs time);
/* Like `record_at`, for any kind of condition. */
const Record *record_of_condition(const Telemetry *telemetry, ConditionKind condition, Part part, TimeNs time);
double record_retransmitted_s(const Record *record, TimeNs time);
/* The log line that a change causes, or "" if it is silent. */
Label symptoms_log_line(const Pool *pool, const Record *record);
/* Decides afresh when, if ever, a GPU's score will next be seen below the threshold. */
void alerts_rearm(Telemetry *telemetry, Part gpu);
/* What heat leaves of a GPU's speed. A cap, which the operator knows of, does not count against its score. */
double alerts_thermal_share(const Telemetry *telemetry, Part gpu);
