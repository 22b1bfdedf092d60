/* Tells hosts from switches in files that do not say which is which. */
#pragma once

#include "models/fabric/site/cable_map.h"

typedef struct {
    DeviceKind kind;
    KindEvidence evidence;
} KindClue;

/* `type` is the file's word for the device, such as "Host" or "leaf", and `port` one of its ports. Either may be "". */
KindClue device_kinds_clue(const char *type, const char *port);
/* Decides each device whose kind is still unknown, by its name, its number of cables and its neighbours. */
void device_kinds_settle(CableMap *map);
