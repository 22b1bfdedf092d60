/* Rings whose GPUs stand in several buildings.
 *
 * Checked: against the bytes on the long links by hand, in tests/models/fabric/campus_test.c. */
#pragma once

#include "models/fabric/patterns.h"

/* A plain ring of n ranks takes (n - 1) / n of the buffer out of a building in each pass. If each of B buildings
 * reduces first, only (B - 1) / B leaves it, while every port and uplink carries as much as before. Returns the share
 * of the plain ring's bytes that this keeps off the long links. */
double building_rings_saving(const Links *links, const GpuId *gpus, uint32_t count);
/* `patterns_emit` for a ring within buildings, or between them. */
Spread building_rings_emit(const Router *router, const Transfer *transfer, const GpuId *gpus, uint32_t count);
