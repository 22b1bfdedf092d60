/* The repairs that a surveyed site needs: its flaws, grouped as a crew would mend them. */
#pragma once

#include "models/world/world.h"

/* A missing switch with its cables, a tray's cables of one kind, cables that have changed places, or any other single
 * flaw. */
typedef struct {
    uint32_t pool;
    FlawKind kind;
    LIST(uint32_t) flaws; /* in its pool's survey. A switch comes before its cables */
    uint32_t findings;    /* its flaws, less the cables of a switch */
    double lost_Bps;
    double severity; /* the share that is lost of the link that it belongs to, when its turn comes */
    double gain;     /* for each finding: in tokens a second, or in bytes a second */
    uint32_t step; /* repairs of one step were tried together, and share what they win. From 1; 0 if it wins nothing */
} CableRepair;

typedef LIST(CableRepair) CableRepairs;

/* The most severe come first, and the harmless last. */
CableRepairs cable_repairs_list(const World *world);
void cable_repairs_destroy(CableRepairs *repairs);

/* The bandwidth, each way, that a flaw of a cable takes from where it should be. */
double cable_repairs_lost_Bps(const Survey *survey, const Flaw *flaw);
