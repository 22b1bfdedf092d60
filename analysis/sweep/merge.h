/* Joins the shards of a sweep, from one folder or several. It needs neither the scenario nor any more simulation. */
#pragma once

#include "analysis/sweep/sweep.h"

/* The first folder says which sweep it is. False if a shard is missing, unfinished or from another sweep. Destroy the
 * sweep in either case. */
bool merge_read(char *const *folders, size_t count, Sweep *sweep, Error *error);
