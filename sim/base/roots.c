#include "sim/base/roots.h"

#include "sim/base/memory.h"

#include <gsl/gsl_errno.h>
#include <gsl/gsl_roots.h>

enum { MOST_ITERATIONS = 200 };

double roots_find(double (*function)(double x, void *context), void *context, double low, double high) {
    gsl_root_fsolver *solver = memory_checked(gsl_root_fsolver_alloc(gsl_root_fsolver_brent));
    gsl_function problem = {.function = function, .params = context};
    REQUIRE(gsl_root_fsolver_set(solver, &problem, low, high) == GSL_SUCCESS);
    for (int i = 0; i < MOST_ITERATIONS && solver->x_upper - solver->x_lower > 1e-13 * (high - low); i++)
        REQUIRE(gsl_root_fsolver_iterate(solver) == GSL_SUCCESS);
    const double root = gsl_root_fsolver_root(solver);
    gsl_root_fsolver_free(solver);
    return root;
}
