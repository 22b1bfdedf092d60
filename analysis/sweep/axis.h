/* One key of a scenario and the values to try for it, from PATH=A,B,C.
 *
 * A comma inside brackets, braces or quotes belongs to its value. A value may be a range: FROM..TO, FROM..TO:STEP or
 * FROM..TO:xFACTOR. One unit does for a whole range, as in 10..20 MW. */
#pragma once

#include "sim/base/text.h"

enum { MOST_VARIANTS = 100000 };

typedef struct {
    const char *path;
    LIST(const char *) values; /* as --set takes them */
} Axis;

/* A range without a step goes up by 1. With `fine` it has 100 to 1,000 round steps instead, unless it is of plain whole
 * numbers. The texts are in `arena`. Free `values` even if this fails. */
bool axis_parse(Arena *arena, const char *text, bool fine, Axis *axis, Error *error);

/* A quantity as it was written, for use where its key is not known, and so neither is what it measures. */
typedef struct {
    double number;
    Label unit;       /* with the space before it, if it had one */
    double unit_size; /* in SI */
} Amount;

/* False unless `text` is a number, alone or with a unit that scenarios know. */
bool amount_read(const char *text, Amount *amount);
/* `number` in the unit of `like`, without the noise of binary fractions. */
Label amount_write(double number, const Amount *like);
