/* The Pareto front: the points that no other matches in every cost and beats in one. */
#pragma once

#include "sim/base/memory.h"

/* `costs` has `dimensions` numbers for each of `count` points, and less is better. A point with a NaN takes no part.
 * Returns a flag for each point, for the caller to free. */
bool *pareto_front(const double *costs, size_t count, size_t dimensions);
