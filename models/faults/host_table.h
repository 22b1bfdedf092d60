/* Which tray each host of a fault log is: the value of faults.replay.hosts. Letter case does not matter. */
#pragma once

#include "sim/input/document.h"

typedef struct {
    const char *host, *tray;
} HostTray;

typedef LIST(HostTray) HostTable;

/* From an object, or the path of a table. The document owns the texts, and the caller the list. */
bool host_table_read(Document *document, const cJSON *node, HostTable *table);
/* The name of the host's tray, or NULL if the table lacks the host. */
const char *host_table_tray(const HostTable *table, const char *host);
