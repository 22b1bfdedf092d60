/* The walks of a step's replicas, remembered by their inputs.
 *
 * Few of the walks that a change calls for are new: neighbouring replicas have the same cells, a slow GPU leaves the
 * view at full speed as it was, and a fault that ends restores an earlier state. The new ones are walked together.
 *
 * Checked: against --exact, which remembers nothing, in tests/models/workload/step_test.c. */
#pragma once

#include "models/workload/step_state.h"

/* The step's shape and pipeline must be set, and the step must outlive the walks. */
StepWalks *step_walks_create(const Step *step);
void step_walks_destroy(StepWalks *walks);

/* Returns the number of the walk with these cells, one for each stage. */
uint32_t step_walks_ask(StepWalks *walks, const Cell *cells);
/* Makes the walks that have been asked for. Returns a table with a row for each walk, and in it the time at which each
 * stage finishes. The table holds until the next call of any function here. */
const double *step_walks_make(StepWalks *walks);

/* Forgets every walk, as is needed after the constants have changed. The numbers start again. */
void step_walks_forget(StepWalks *walks);
/* Forgets every walk if they have become too many. */
void step_walks_trim(StepWalks *walks);
