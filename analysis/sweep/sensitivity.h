/* A low and a high value for each assumed figure, so that a ranking can move them one at a time.
 *
 * A figure moves by a share of itself. One that this would carry past 100%, such as an efficiency, moves by that share
 * of what it lacks. A temperature has no true zero in Celsius, so it moves by the share of 20 K. A count moves to the
 * next whole numbers, and a distribution keeps its shape. Words, tables and zeros do not move. */
#pragma once

#include "analysis/sweep/sweep.h"

/* `direction` is the share, negative for the low value. "" if the figure cannot be moved. */
Label sensitivity_move(const cJSON *value, double direction);
/* `study` has run. The basis gets `nudge`, the value of each axis under `assumed`, and the rest as `not_ranked`. */
void sensitivity_add_axes(Sweep *sweep, const Study *study, double share);
