/* The constants that a fit may move, and how each one's value follows from a number that the fit can move freely.
 *
 * That number is the constant's offset from its centre, in widths of its prior. The centre is where the constant
 * started; or, in a fit from scratch, for one that an entry inherits, the present value of its relative's. So a GPU or
 * a framework with few measurements stays near its nearest relative, and one with none follows it. A site's own fit has
 * no such ties, because its override changes only the entries that it names. */
#pragma once

#include "analysis/calibration/measurements.h"

/* A figure of the catalog that has a plausible range. */
typedef struct {
    Family family;
    const char *entry; /* its name in the catalog */
    const Param *param;
    const char *inherited_from; /* an entry's name, or NULL */
    size_t relative;            /* the constant that it inherits, if that is being fitted too; or else SIZE_MAX */
    double width;               /* of the prior, in the logarithm; for a share, in the log-odds */
    double start, offset, value;
    bool of_first_token; /* only the times to the first token are fitted with it */
    bool determined;
    LIST(double *) places; /* where the value is stored, in each world */
} Constant;

typedef LIST(Constant) Constants;

/* Those of the entries that the measurements use. */
Constants constants_find(const Measurements *set);
void constants_destroy(Constants *constants);
/* Works out every value from the offsets, and stores it in every world. */
void constants_apply(const Constants *constants);
/* Sets the offset at which a constant has that value, with its relative as it is. */
void constants_move_to(const Constants *constants, Constant *constant, double value);

static inline bool constant_is_plausible(const Constant *constant) {
    return constant->value >= constant->param->least_plausible && constant->value <= constant->param->most_plausible;
}
