/* The least time in which a fabric can carry some flows, found cable by cable and without the model's routing.
 *
 * Method:  multiplicative weights (Garg and Koenemann, SIAM J. Computing 37, 2007). Each round sends every flow
 *          along its shortest path, and lengthens the cables that it used. The mean of the rounds is a routing, and
 *          so an upper bound; by duality any lengths give a lower bound. A path stays in one plane, and climbs to
 *          the cores only to leave its pod. */
#pragma once

#include "models/fabric/links.h"

typedef struct {
    double least_s, most_s; /* the answer lies between them; both are INFINITY if some flow has no path */
} MaxFlow;

/* `bytes[from * gpus + to]` is what one GPU of the pool sends to another. It narrows the bounds only until they
 * confirm `claim_s`, or are close together. Ignores: `congested_share`. */
MaxFlow max_flow_solve(const Links *links, const double *bytes, double claim_s, double tolerance);
/* Whether `claim_s` is within `tolerance` of every time between the bounds. */
bool max_flow_confirms(MaxFlow bounds, double claim_s, double tolerance);
