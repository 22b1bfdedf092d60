/* Runs flows to completion under max-min fair sharing, with our solver or with SimGrid.
 *
 * Both get the same problem: only the links in use, whole bytes, no latency, and a flow's own limit as a private link.
 * Checked: against a case worked out by hand and against each other, in tests/sim/flows/solver_test.c. */
#pragma once

#include "sim/base/text.h"
#include "sim/flows/flows.h"

typedef enum { SOLVER_NATIVE, SOLVER_SIMGRID } SolverKind;
extern const char *const solver_names[];

/* A solver refuses a problem that is too large for it, and fails if it breaks down. */
typedef enum { SOLVER_WORKING, SOLVER_REFUSED, SOLVER_FAILED } SolverState;

typedef struct Solver Solver;

Solver *solver_create(SolverKind kind);
void solver_destroy(Solver *solver);

/* Once a solver has refused or failed it stays so, and solves nothing more. `error` then says why. */
SolverState solver_state(const Solver *solver, Error *error);
/* Ask it before building a set. If `flows` is over the solver's limit, the solver refuses, and this returns false. */
bool solver_admits(Solver *solver, double flows);
/* Fills `finish_s` for each flow: INFINITY if it has a link or limit of 0. `capacity_Bps` is indexed by link. */
bool solver_run(Solver *solver, const FlowSet *set, const double *capacity_Bps, double *finish_s);
