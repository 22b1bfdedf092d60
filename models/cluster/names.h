/* From names to parts: `rack3/tray2`, `rack[0-3,8]/tray*`, `a/rack*`, and several of them joined by commas.
 *
 * Numbers, ranges and lists follow Slurm's host lists. A hall's or pool's name may lead, or stand alone for its racks.
 * The site's names for racks, hosts and switches (site_names.h) may stand in for the first levels: `b03-c[01-04]/gpu1`.
 */
#pragma once

#include "models/cluster/cluster.h"

typedef LIST(Part) PartList;

/* Appends the parts that `pattern` names. A number that the site lacks is an error; a `*` takes whatever there is. */
bool names_expand(const Cluster *cluster, const char *pattern, PartList *parts, Error *error);
/* Sorts by pool, kind and index, and drops repeats. */
void names_sort_unique(PartList *parts);
