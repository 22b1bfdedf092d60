/* Where serving settles with a fixed number of users who all send the mean request, in closed form.
 *
 * It is smooth in the constants, so the fit uses it; and quick, so it draws the curve of throughput against speed.
 *
 * Method:  a replica that does both spends, for each token, one pass over its batch and the other requests' share of
 *          prefill. With prefill apart, the batch is what Little's law leaves of the users after those on their way
 *          through prefill, unless prefill cannot fill it.
 * Checked: against the request level, in tests/models/workload/serving/serving_test.c and by `make validate`. */
#pragma once

#include "models/workload/serving/iteration.h"

typedef struct {
    double ttft_s, itl_s;
    double requests_per_s, running; /* over all replicas */
} Balance;

/* `speeds` has one for each duty. */
Balance balance_find(const Serving *serving, const Speed *speeds, double users);
/* The most prompts a second that the replicas take in, while they do nothing else. */
double balance_prompts_per_s(const Serving *serving, const Speed *speeds);
/* How many requests of the mean length all replicas together can run at once. */
double balance_slots(const Serving *serving);
