/* A low and a high value for each assumed figure, so that a ranking can move them one at a time.
 *
 * A figure moves by a share of itself. If this would carry it past 100%, as with an efficiency, it moves by the same
 * share of its distance from 100%. A temperature has no true zero in Celsius, so it moves by the share of 20 K. A count
 * moves to the next whole numbers, and a distribution keeps its shape. Words, tables and zeros do not move. */
#pragma once

#include "analysis/sweep/sweep.h"

/* The moved value, as text. `direction` is the share, negative for the low value. "" if the figure cannot be moved. */
Label sensitivity_move(const cJSON *value, double direction);
/* Gives the sweep an axis for each assumed figure of `study`, which must have run. The sweep's basis gets the share as
 * `nudge`, the figures that move under `assumed`, and the other figures under `not_ranked`. */
void sensitivity_add_axes(Sweep *sweep, const Study *study, double share);
