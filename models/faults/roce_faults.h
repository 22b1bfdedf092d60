/* The faults of RoCE's flow control: which parts each kind can strike, and what it does to them.
 *
 * A wrong setting costs bandwidth only on the cables between switches, where flows meet. storms.h spreads a pause
 * storm, and fabric/incast.h prices incast.
 *
 * Checked: in tests/models/faults/roce_test.c. */
#pragma once

#include "models/fabric/fabric.h"
#include "models/faults/fault_kinds.h"

/* Consecutive parts of one kind, and the condition that a fault gives them as it begins. */
typedef struct {
    ConditionKind condition;
    Part first;
    uint32_t count;
} Congested;

Congested roce_faults_congested(const Cluster *cluster, FaultKind kind, Part target);
/* The share of the rate that is left, unless the scenario gives another. */
double roce_faults_usual_share(FaultKind kind);
/* False after rejecting `target`, the node that names the part. `fabrics` has one for each pool. */
bool roce_faults_check(Document *document, const cJSON *target, const Cluster *cluster, Fabric *const *fabrics,
                       FaultKind kind, Part part);
/* The part to blame for a change: the NIC behind a paused switch, the leaf behind a wrongly set uplink, or else the
 * part that changed. */
Part roce_faults_source(const Pool *pool, const HealthChange *change);
