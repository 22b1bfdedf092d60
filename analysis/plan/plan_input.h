/* What every simulation in a plan starts from. */
#pragma once

#include "models/world/world.h"

typedef struct {
    Document *document;
    const World *world;   /* has the racks of every phase, and runs no job */
    WorldOptions options; /* for the world of each phase */
    uint32_t workers;
} PlanInput;

/* The user's options, with those that every world of a plan needs. A plan builds a site that does not fit, in order to
 * say by how much, and it judges each phase as it stands when it is in service. */
static inline WorldOptions plan_world_options(WorldOptions options) {
    options.waived = REJECTION_BIT(REJECTION_NO_ROOM);
    options.every_phase = true;
    options.instant_recabling = true;
    options.fixed_set_points = true;
    options.priced_by_caller = true;
    return options;
}
