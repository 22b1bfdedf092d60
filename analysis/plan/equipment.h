/* The electrical and cooling equipment of a phase, hall by hall, with the ratings that it is ordered by. */
#pragma once

#include "models/costs/costs.h"
#include "models/facility/design.h"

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
    Item item;          /* of the bill, whose price and lead time cover it */
    bool of_one_tree;   /* it suits one power tree: what was bought for AC is of no use at 800 VDC, nor the reverse */
    bool of_one_rating; /* it is bought by the piece, so another rating is another machine */
} GearInfo;

extern const GearInfo gear_infos[GEAR_KINDS];

/* Identical units in one hall. */
typedef struct {
    GearKind kind;
    uint32_t hall, pool; /* `pool` is NO_INDEX if they serve the whole hall */
    double count, rating_w;
    double spare;          /* how many of the count could be lost at full load */
    double added;          /* units beyond those that earlier phases bought; NaN if they are rated anew */
    double added_w;        /* of their ratings together, beyond what earlier phases bought */
    double owned, owned_w; /* the units bought up to and including this phase, and their ratings together */
    PowerTree tree;        /* of the hall */
} Gear;

typedef LIST(Gear) GearList;

/* Lists the gear of a design. `bought` has an entry for all the gear that earlier phases had, and this adds to it. The
 * caller frees the items of the result. */
GearList equipment_list(const Design *design, const Costs *costs, GearList *bought);
/* The units of one kind in all halls. */
double equipment_count(const GearList *list, GearKind kind);
