/* Whether a phase fits, how many racks would, and what stops the next one.
 *
 * Method:  the site is built again for each count that a bisection tries, with all that the scenario leaves out sized
 *          again. More racks join the pool and hall that were last added to. For fewer, the newest go first. */
#pragma once

#include "analysis/plan/bill.h"
#include "analysis/plan/limits.h"

typedef struct {
    double racks, gpus;
    Limits limits;
    Bill bill;
    double racks_that_fit; /* NaN if no limit is near */
    LimitKind first_limit; /* what runs out first; LIMITS if no limit is near */
    Limit lifted;          /* the first limit, as planned or, if the phase fits, with one rack too many */
} Fitting;

/* A limit that is exceeded, and where. */
typedef struct {
    LimitKind kind;    /* LIMITS for none */
    const char *where; /* a hall or a pool; "" or NULL for the site */
} Obstacle;

/* False after rejecting the input. `before` is the bill of the phase before. Destroy the fitting's bill in either case.
 */
bool fitting_find(Document *document, const World *world, size_t phase, const Bill *before, Fitting *fitting);
/* The bill of a phase of `expansion` if it had `more` racks, which may be negative. The caller destroys it. */
Bill fitting_bill(Document *document, const World *world, const Expansion *expansion, size_t phase, int64_t more,
                  const Bill *before);
/* The limit that a phase of `expansion` would exceed the most if it had `more` racks, which may be negative. */
Obstacle fitting_obstacle(Document *document, const World *world, const Expansion *expansion, size_t phase,
                          int64_t more);
/* The smallest change that lifts its first limit, in words; "" if it has none. */
Label fitting_advice(const Fitting *fitting);
