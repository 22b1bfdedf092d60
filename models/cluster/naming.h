/* The `names` section of a cluster or pool, in which a scenario says what the site calls its parts.
 *
 * Names that do not fit the parts give a warning and no error, because sweeps and plans try the same scenario with
 * other numbers of racks. */
#pragma once

#include "models/cluster/cluster.h"

extern const Param naming_params[];

/* Both return false after rejecting the input. Racks and hosts are named as soon as they are installed, so that a
 * fabric's files can refer to them. Switches are named once the fabrics have declared them. */
bool naming_read_racks(const Cluster *cluster, Document *document);
bool naming_read_switches(const Cluster *cluster, Document *document);
