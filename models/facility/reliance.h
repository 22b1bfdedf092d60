/* Which racks cannot run without a piece of the facility. That says what work on the piece must drain, and which pieces
 * are single points of failure.
 *
 * Method:  a rack needs enough live shelves for its lowest cap, a plane for each GPU, and its share of what the
 *          remaining CDUs and chillers are rated for at full load. Where only some racks can stay, the first do.
 * Checked: against runs that lose each piece, in tests/models/facility/redundancy_test.c. */
#pragma once

#include "models/cluster/conditions.h"
#include "models/facility/design.h"

/* Appends the racks that cannot run without `piece`. `conditions` are the facility's, or NULL for perfect health. */
void reliance_racks(const Design *design, const Conditions *conditions, EquipmentIndex piece, PartList *racks);

/* Adds an object to `list` for each machine of the healthy facility that some rack cannot run without, kind by kind. */
void reliance_write(const Design *design, cJSON *list);
