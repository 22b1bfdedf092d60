/* The fewest replicas of each duty with which a service passes some test.
 *
 * Method:  all duties grow together, in steps that double, until the test passes. Each is then cut back in turn, by
 *          bisection. More replicas are taken never to do worse.
 * Checked: against trying every number, in tests/models/jobs/serving/replica_count_test.c. */
#pragma once

#include "models/workload/serving/serving.h"

typedef struct {
    bool (*passes)(void *context, const Serving *serving); /* is asked about each size at most once */
    void *context;
    uint32_t most_gpus;
    double tolerance; /* the share of its replicas that a duty may have too many. With 0, one fewer always fails */
} CountSearch;

/* Starts from the replicas that `serving` has, and leaves the answer there. False, and nothing changed, if no size
 * passes. */
bool replica_count_find(CountSearch search, Serving *serving);
