/* What every simulation in a plan starts from. */
#pragma once

#include "models/world/world.h"

typedef struct {
    Document *document;
    const World *world;   /* has the racks of every phase, and runs no job */
    WorldOptions options; /* for the world of each phase */
    uint32_t workers;
} PlanInput;

/* The user's options, with those that every world of a plan needs. */
static inline WorldOptions plan_world_options(WorldOptions options) {
    options.tolerant = true;
    return options;
}
