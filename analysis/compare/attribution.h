/* Why two designs differ.
 *
 * A ledger in the summary splits a result into parts that add up, as lost time is split by cause. So the difference in
 * a result is the sum of the differences in its parts. The part that moved furthest in the same direction is named as
 * the cause. */
#pragma once

#include "sim/input/json.h"

/* Whether a path is a part of some ledger. */
bool attribution_is_part(const char *path);
/* Reads the `differences` of a comparison. Each difference that a ledger explains gets a `cause`, which is the path of
 * a part. Also adds `ledgers`, with the `title` of each ledger, and the `label` and `path` of the parts that differ,
 * the largest first. */
void attribution_add(cJSON *summary);
