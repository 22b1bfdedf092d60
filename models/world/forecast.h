/* What a run will cost, worked out before it starts, so that a long or large one can say so first. */
#pragma once

#include "models/world/world.h"

/* Warns of a run that will take more than minutes or write more than a gigabyte, and refuses series that cannot be
 * held in memory. `writes` says whether results go to a folder. */
bool forecast_check(Document *document, const World *world, bool writes);
