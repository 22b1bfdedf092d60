/* A time that a healthy step cannot beat, found without placing it.
 *
 * Method:  each collective is given the best placement that its size allows, on links that nothing else uses.
 * Checked: against the priced step of every layout of two jobs, in tests/analysis/layouts/layout_search_test.c. */
#pragma once

#include "models/fabric/fabric.h"
#include "models/workload/training.h"

double bound_step_s(const Training *training, uint32_t replicas, const Fabric *fabric);
