/* Which tray each host of a fault log is: the one that a table gives it, the one of its name, or the next in order. */
#pragma once

#include "models/cluster/cluster.h"
#include "models/faults/fault_log.h"

/* Finds the one tray that `name` names. */
bool log_hosts_find_tray(const Cluster *cluster, const char *name, Part *tray, Error *error);
/* Fills `trays`, which has one for each host of the log. `file` is the node that named the log, and `table` the value
 * of faults.replay.hosts, or NULL. False after rejecting the input. */
bool log_hosts_place(Document *document, const cJSON *file, const Cluster *cluster, const cJSON *table,
                     const FaultLog *log, Part *trays);
