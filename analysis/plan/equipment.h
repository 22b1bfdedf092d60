/* The electrical and cooling equipment of a phase, hall by hall, with the ratings that it is ordered by. */
#pragma once

#include "models/facility/design.h"
#include "models/world/costs.h"

typedef enum {
    GEAR_FEEDS,
    GEAR_UPS,
    GEAR_GENERATORS,
    GEAR_BUSWAYS,
    GEAR_SHELVES,
    GEAR_CDUS,
    GEAR_CHILLERS,
    GEAR_DRY_COOLERS,
    GEAR_KINDS,
} GearKind;

typedef struct {
    const char *key;
    Item item; /* of the bill, whose price and lead time cover it */
} GearInfo;

extern const GearInfo gear_infos[GEAR_KINDS];

/* Like units in one hall. */
typedef struct {
    GearKind kind;
    uint32_t hall, pool; /* `pool` is NO_INDEX if they serve the whole hall */
    double count, rating_w;
    double spare;   /* how many of the count could be lost at full load */
    double added;   /* units beyond the phase before; NaN if they are rated anew */
    double added_w; /* of their ratings together, beyond the most that an earlier phase had */
    double owned_w; /* that most, with this phase */
} Gear;

typedef LIST(Gear) GearList;

/* The caller frees its items. */
GearList equipment_list(const Design *design, const GearList *before);
/* In all halls. */
double equipment_count(const GearList *list, GearKind kind);
