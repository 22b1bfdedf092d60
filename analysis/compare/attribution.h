/* Why two designs differ. The summary's ledgers split a result into parts that add up, so the differences of the parts
 * add up to that of the result. Its cause is the part that moved furthest in the direction that explains it. */
#pragma once

#include "sim/input/json.h"

/* Whether a path is a part of some ledger. */
bool attribution_is_part(const char *path);
/* Reads the `differences` of a comparison. Gives `cause`, the path of a part, to each that a ledger explains, and adds
 * `ledgers`: for each its `title`, and the `label` and `path` of the parts that differ, the largest first. */
void attribution_add(cJSON *summary);
