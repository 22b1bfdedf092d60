/* The problem that solver.c hands to a back end, and the two back ends. */
#pragma once

#include "sim/base/text.h"
#include "sim/flows/flows.h"

/* Every flow has bytes, copies and at least one link, and no limit; every link has capacity. */
typedef struct {
    FlowSet set;
    LIST(double) capacity_Bps;
} Problem;

bool max_min_solve(const Problem *problem, double *finish_s, Error *error);
bool simgrid_solve(const Problem *problem, double *finish_s, Error *error);

/* The SimGrid helper reads this header, then the capacities, the flows and their links, and writes the finish times. */
typedef struct {
    uint64_t version, links, flows, hops;
} ProblemHeader;

enum { PROBLEM_VERSION = 2 };
