/* Pause storms: how one NIC that does not take its packets holds up a RoCE fabric.
 *
 * Method:  a switch whose queue is paused fills its buffer, and then pauses all its own ports (Guo et al., "RDMA over
 *          Commodity Ethernet at Scale", SIGCOMM 2016, section 4.3). So the storm moves one tier at a time, against the
 *          traffic: to the NIC's leaf, its pod's spines, the cores, the other pods' spines and the other leaves. It
 *          enters only switches that carry traffic toward it. They keep the share of their rate that the NIC does.
 *          Behind a slow NIC the buffers drain once that traffic ends. Behind one that takes nothing they never do.
 * Ignores: pauses in a job's sending, deadlock, and the long links between buildings.
 * Checked: in tests/models/faults/roce_test.c. */
#pragma once

#include "models/faults/script.h"

typedef struct Storms Storms;

Storms *storms_create(ScriptSetup setup);
void storms_destroy(Storms *storms);
/* The storms' part of the settling pass, after the jobs have been placed: schedules each storm's next step. */
void storms_settle(Storms *storms);
