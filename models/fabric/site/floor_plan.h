/* Where a pool's racks and switches stand, and so how long each cable is and what it is made of.
 *
 * Method:  racks stand in rows, in the order of their numbers, and halls stand side by side. Each switch stands at the
 *          mean place of what is cabled to it from below. A cable runs along the rows and across them, and drops at
 *          both ends. Every figure is assumed.
 * Ignores: copper within a rack, since the fabric's model gives every cable optics; and patch panels.
 * Checked: by hand, in tests/models/fabric/site/export_test.c. */
#pragma once

#include "models/fabric/inventory.h"

typedef struct FloorPlan FloorPlan;

/* The cluster and the fabric must outlive it. */
FloorPlan *floor_plan_create(const Cluster *cluster, const Fabric *fabric);
void floor_plan_destroy(FloorPlan *plan);

/* Rounded up to a whole metre. */
double floor_plan_length_m(const FloorPlan *plan, const Cable *cable);
/* "multimode" or "single-mode". */
const char *floor_plan_medium(const FloorPlan *plan, const Cable *cable);
