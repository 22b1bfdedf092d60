/* The random faults that struck a site before the run began.
 *
 * Method:  each process runs backwards from the start, on a stream of its own, so the faults of the run itself stay
 *          as they are. It goes back a year, which has all but 0.2% of the default repairs that would still be open. */
#pragma once

#include "models/faults/random_faults.h"
#include "sim/engine/random.h"

typedef struct {
    Action action;
    double age_s;
    RandomStream stream; /* for what has become of it since */
} PastFault;

/* The value of faults.random.open_repairs, which is `by_default` for a mature fleet if the scenario does not say. */
bool past_faults_are_wanted(const RandomFaults *random, bool by_default);
/* Tells `hear` of each, bar those on parts that are down by then or not in service. */
void past_faults_draw(RandomFaults *random, void (*hear)(void *listener, PastFault fault), void *listener);
