/* The faults that are active, and the one way to start and end them.
 *
 * A fault is only the root cause: it puts conditions on parts, and the other models find the consequences. */
#pragma once

#include "models/cluster/cluster.h"
#include "sim/journal.h"
#include "sim/metric.h"
#include "sim/queue.h"

/* Within an instant, new faults come before repairs, so a part that is handed from one fault to the next never
 * seems healthy in between. A job's timers come first: a checkpoint that ends as a fault strikes is safe. */
enum { PRIORITY_JOB, PRIORITY_FAULT, PRIORITY_REPAIR };

typedef enum {
    FAULT_DOWN,
    FAULT_GPU_SLOW,
    FAULT_LINK_DEGRADED,
    FAULT_WATER_LOSS,
    FAULT_VALVE_STUCK,
    FAULT_PLATE_BLOCKED,
    FAULT_LEAK
} FaultKind;
extern const char *const fault_kind_names[];

typedef struct {
    FaultKind kind;
    Part part;
    double share;      /* of the part's ability that is left */
    double duration_s; /* 0 until somebody clears it */
} Action;

typedef struct {
    uint32_t index;
} FaultId;

typedef struct Faults Faults;

typedef struct {
    double count, trays_down_mean;
} FaultsResult;

extern const Metric faults_metrics[];

Faults *faults_create(Cluster *cluster, Queue *queue, const Journal *journal);
void faults_destroy(Faults *faults);

void faults_submit(Faults *faults, Action action);
/* Takes a tray or GPU out of service on purpose. Its repair cures the lasting slowness that is its own. */
void faults_evict(Faults *faults, Part part);
/* Gives one of the new faults that will last until they are cleared, until there are no more. */
bool faults_next_unattended(Faults *faults, FaultId *id, Action *action);
void faults_clear_after(Faults *faults, FaultId id, double delay_s);

/* The part of the settling pass that counts what is down. */
void faults_settle(Faults *faults);
uint32_t faults_gpus_down(const Faults *faults);
FaultsResult faults_result(const Faults *faults);
