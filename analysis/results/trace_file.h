/* trace.json: the last step of each job's slowest replica, in the Trace Event format that Perfetto opens.
 * A job is a process, and its stages are threads. */
#pragma once

#include "models/world/world.h"

bool trace_file_write(const char *path, const World *world, Error *error);
