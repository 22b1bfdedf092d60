/* A serving job on a few replicas that stand for all, and one run of it at the request level.
 *
 * Checked: with the samples, in tests/models/workload/serving/sample_test.c. */
#pragma once

#include "models/workload/serving/census.h"
#include "models/workload/serving/sample_store.h"
#include "sim/engine/random.h"

#define MINIATURE_MOST_USERS 2e5

typedef struct {
    Serving serving; /* with its own numbers of replicas, and a demand that does not change */
    Speed speeds[DUTIES];
    ReplicaGroup groups[DUTIES][MOST_GROUPS]; /* every replica is in one */
    double replicas;                          /* that decode, and are not stalled */
} Miniature;

typedef struct {
    double requests_per_s, stay_s; /* as expected; a stay is the time that a user takes over all calls */
    double least_requests;         /* to measure */
    double error;                  /* go on until the share within target has this standard error; 0 for no such aim */
    RandomStream stream;
} MiniatureRun;

/* On about `wanted` decode replicas; on more if it takes more to keep the ratio of prefill, or the unlike replicas. */
Miniature miniature_create(const Serving *serving, const LiveReplicas *live_replicas, double wanted);
/* Lets it settle, and then measures it; or finds the same run in the job's store. The caller frees the sample. */
Sample *miniature_run(const Miniature *small, MiniatureRun run);
