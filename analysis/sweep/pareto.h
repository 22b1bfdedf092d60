/* The Pareto front: the points that are not beaten. One point beats another if it is no worse in any cost, and better
 * in at least one. */
#pragma once

#include "sim/base/memory.h"

/* `costs` has `dimensions` numbers for each of `count` points, and less is better. A point with a NaN takes no part.
 * Returns a flag for each point, for the caller to free. */
bool *pareto_front(const double *costs, size_t count, size_t dimensions);
