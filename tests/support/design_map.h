/* A wiring's own cables as a map, to hold an export against. */
#pragma once

#include "models/fabric/site/cable_map.h"

/* The scale-out fabric, as it reads back from `rackcast cables`. A host is a tray, such as "rack3/tray2", with ports
 * such as "gpu1/port0". A switch such as "plane0/leaf13" has the ports "0", "1" and so on below, and "uplink0" and so
 * on above. The lower device is at each cable's first end. A link between buildings joins two cores, with the ports
 * "fibre0/link3" and "". */
CableMap design_map_create(const Pool *pool, const Wiring *wiring);
