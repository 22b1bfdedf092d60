/* The link into a pool's storage, which all its jobs share. Storage that is slow is this link with less capacity. */
#pragma once

#include "models/fabric/fabric.h"

/* `share` is of fabric.storage.bandwidth, and above 0. */
void storage_link_set_share(Fabric *fabric, double share);
double storage_link_share(const Fabric *fabric);
