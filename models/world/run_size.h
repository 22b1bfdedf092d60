/* Checks, before a run starts, that its series fit in memory and that its jobs can last as long as it does. */
#pragma once

#include "models/world/world.h"

/* `writes` says whether results go to a folder, in which case series of over a gigabyte get a warning. */
bool run_size_check(Document *document, const World *world, bool writes);
