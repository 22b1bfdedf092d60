/* The scenario's prices and lead times, and its keys for planning. Prices are in any one currency. */
#pragma once

#include "models/catalog/platform.h"
#include "models/world/scenario.h"

#define YEAR_S (365.25 * 86400)
#define JOULES_PER_KWH 3.6e6

typedef enum {
    ITEM_RACKS,
    ITEM_LEAVES,
    ITEM_SPINES,
    ITEM_CORES,
    ITEM_PLUGGABLES,
    ITEM_ENGINES,
    ITEM_CABLES,
    ITEM_STORAGE,
    ITEM_CDUS, /* from here on the plant, which lasts longer */
    ITEM_ELECTRICAL,
    ITEM_COOLING,
    ITEM_RECABLING, /* work, which is paid for and leaves nothing to keep up */
    ITEMS,
} Item;

typedef struct {
    double price, lead_time_s; /* the former is NaN for racks at their platforms' prices */
} Quote;

typedef struct {
    cJSON *sections[ITEMS];
    Quote quotes[ITEMS];
    double kilowatt_hour, upkeep, life_s, plant_life_s;
    double window_s; /* 0 if left to the plan */
} Costs;

extern const Param costs_params[], planning_params[]; /* the first begins with the items, in order */

/* With `needed`, sections that are absent get their defaults; as do the prices if a job serves. */
bool costs_read(Document *document, Scenario *scenario, bool needed, Costs *costs);
double costs_per_j(const Costs *costs);
/* Shares of its price, a year. */
double costs_write_off(const Costs *costs, Item item);
double costs_upkeep(const Costs *costs, Item item);
/* The write-off and upkeep of a GPU's part of its rack. */
double costs_per_gpu_s(const Costs *costs, const Platform *platform);
