/* What a finished sweep comes to: its rows, and the Pareto front, the value that was sought or the ranking. */
#pragma once

#include "analysis/sweep/sweep.h"
#include "analysis/sweep/threshold.h"

/* What a row, or NULL, means to a search. */
SearchVerdict sweep_verdict(const cJSON *row);

/* The caller deletes it. */
cJSON *sweep_summary(const Sweep *sweep);
