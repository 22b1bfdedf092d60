/* The bill of materials of a phase, what it must buy beyond the phase before, and how installing the new parts disturbs
 * those in service. */
#pragma once

#include "analysis/plan/equipment.h"
#include "models/fabric/inventory.h"
#include "models/world/world.h"

typedef struct {
    double leaves, spines, cores, pluggables, engines, nvlink_engines, long_modules, links;
} FabricParts;

/* What one pool is made of. */
typedef struct {
    double racks;
    Wiring wiring;
    Inventory inventory;
    FabricParts owned; /* bought so far, and still of use to its fabric */
    Wiring last_built; /* its wiring in the latest phase in which it had racks */
} PoolBill;

/* What growing the fabric does to the part that is in service. */
typedef struct {
    double recabled_links, replaced_switches;
    double bandwidth_left; /* while one plane at a time is recabled */
    double emptiest_leaf, emptiest_pod;
    bool adds_tier;
    double two_tier_racks;       /* the most that two tiers would serve instead; NaN if they would not do */
    const char *two_tier_switch; /* the catalog's name for the switch that they would take */
} Disturbance;

typedef struct {
    double racks, need_w;
} HallBill;

typedef struct {
    LIST(PoolBill) pools;
    LIST(HallBill) halls;
    double count[ITEMS], added[ITEMS], cost[ITEMS]; /* `cost` is the price of what is added */
    double worth[ITEMS];                            /* the price of the whole count */
    double owned[ITEMS];   /* bought so far; kept only for items that belong to the whole site, not to a pool */
    double capital[ITEMS]; /* spent up to and including this phase */
    double tiers;
    GearList equipment;
    GearList bought; /* all that any phase has bought; see equipment_list */
    Disturbance disturbance;
} Bill;

extern const Metric item_metrics[], hall_bill_metrics[], plant_metrics[], disturbance_metrics[];

/* The bill before the first phase. It need not be destroyed. */
Bill bill_empty(void);
/* The bill of a phase without racks, which only carries over what has been spent. It need not be destroyed. */
Bill bill_without_racks(const Bill *before);
/* The bill of `site`, which is the world's site as it stands after the phase `growth`. */
Bill bill_create(const World *world, const Site *site, const Growth *growth, const Bill *before);
void bill_destroy(Bill *bill);
/* All that has been spent, up to and including its phase. */
double bill_capital(const Bill *bill);
/* Adds "halls", "materials", "plant", "equipment" and "disturbs". */
void bill_write(const Bill *bill, const World *world, double date_s, cJSON *phase);
