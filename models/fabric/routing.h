/* The links that a transfer between two GPUs takes: NVLink within a domain, and the scale-out fabric between them. */
#pragma once

#include "models/fabric/links.h"
#include "sim/flows.h"

void routing_send(const Links *links, GpuId from, GpuId to, double bytes, FlowSet *flows);
