#include "models/world/costs.h"

#include "sim/clock.h"

#define PRICE(value, each)                                                                                \
    {                                                                                                     \
        .key = "price", QUANTITY(Quote, price, UNIT_NONE, 0, 1e15), .fallback = (value), .assumed = true, \
        .help = "Price of " each                                                                          \
    }
#define LEAD(value)                                                                                          \
    {                                                                                                        \
        .key = "lead_time", QUANTITY(Quote, lead_time_s, UNIT_TIME, 0, LONGEST_TIME_S), .fallback = (value), \
        .assumed = true, .help = "From the order until it is on site and fitted"                             \
    }
#define ITEM(name, item, text, ...)                                                                       \
    {                                                                                                     \
        .key = (name), NESTED(PARAM_SECTION, Costs, sections[item], ((const Param[]){__VA_ARGS__, {0}})), \
        .fallback = "{}", .help = (text)                                                                  \
    }

/* The defaults are round guesses in US dollars. No price list stands behind them. */
const Param costs_params[] = {
    ITEM("racks", ITEM_RACKS, "Racks",
         {.key = "price",
          QUANTITY(Quote, price, UNIT_NONE, 0, 1e15),
          .absent = "each platform's price in the catalog",
          .help = "Price of a rack of any platform"},
         LEAD("180 d")),
    ITEM("leaves", ITEM_LEAVES, "Leaf switches", PRICE("80000", "one"), LEAD("120 d")),
    ITEM("spines", ITEM_SPINES, "Spine switches", PRICE("80000", "one"), LEAD("120 d")),
    ITEM("cores", ITEM_CORES, "Core switches", PRICE("80000", "one"), LEAD("120 d")),
    ITEM("pluggables", ITEM_PLUGGABLES, "Pluggable modules", PRICE("700", "one"), LEAD("90 d")),
    ITEM("engines", ITEM_ENGINES, "Co-packaged engines", PRICE("1000", "one, on top of its switch or its rack"),
         LEAD("120 d")),
    ITEM("cables", ITEM_CABLES, "Scale-out links and NVLink uplinks", PRICE("60", "the fibre for one, laid"),
         LEAD("60 d")),
    ITEM("storage", ITEM_STORAGE, "Storage, TB", PRICE("300", "a terabyte"), LEAD("90 d")),
    ITEM("cdus", ITEM_CDUS, "CDUs", PRICE("250000", "one"), LEAD("180 d")),
    ITEM("electrical", ITEM_ELECTRICAL, "Electrical plant, kW",
         PRICE("5000", "a kilowatt of full load at the meter: transformers, generators, UPSs, feeds and busways"),
         LEAD("540 d")),
    ITEM("cooling", ITEM_COOLING, "Cooling plant, kW",
         PRICE("2000", "a kilowatt of heat: dry coolers, chillers and pipes"), LEAD("365 d")),
    ITEM("recabling", ITEM_RECABLING, "Links to move", PRICE("40", "moving one"), LEAD("30 d")),
    {.key = "kwh",
     QUANTITY(Costs, kilowatt_hour, UNIT_NONE, 0, 1e12),
     .fallback = "0.1",
     .assumed = true,
     .help = "Price of a kilowatt-hour"},
    {.key = "upkeep",
     QUANTITY(Costs, upkeep, UNIT_SHARE, 0, 1),
     .fallback = "5%",
     .assumed = true,
     .help = "Staff, spares and support for a year, as a share of the capital"},
    {.key = "life",
     QUANTITY(Costs, life_s, UNIT_TIME, 86400, LONGEST_TIME_S),
     .fallback = "5 y",
     .assumed = true,
     .help = "The time over which racks, fabric and storage are written off, evenly"},
    {.key = "plant_life",
     QUANTITY(Costs, plant_life_s, UNIT_TIME, 86400, LONGEST_TIME_S),
     .fallback = "15 y",
     .assumed = true,
     .help = "The same for CDUs, and the electrical and cooling plant"},
    {0},
};

const Param planning_params[] = {
    {.key = "window",
     QUANTITY(Costs, window_s, UNIT_TIME, 1e-3, LONGEST_TIME_S),
     .word = "auto",
     .fallback = "auto",
     .help = "Time for which each phase is simulated. \"auto\" is 90 days or, from 16,384 GPUs on, as many GPU-hours"},
    {0},
};

bool costs_read(Document *document, Scenario *scenario, bool needed, Costs *costs) {
    bool serves = false;
    for (const cJSON *job = scenario->jobs ? scenario->jobs->child : NULL; job; job = job->next)
        serves = serves || json_get(job, "traffic");
    if ((needed || serves) && !scenario->costs)
        scenario->costs = document_choose(document, scenario->root, "costs", "{}");
    if (needed && !scenario->planning)
        scenario->planning = document_choose(document, scenario->root, "planning", "{}");
    costs->quotes[ITEM_RACKS].price = NAN;
    bool good = (!scenario->planning || param_read(document, scenario->planning, planning_params, costs)) &&
                (!scenario->costs || param_read(document, scenario->costs, costs_params, costs));
    for (Item item = 0; good && scenario->costs && item < ITEMS; item++)
        good = param_read(document, costs->sections[item], costs_params[item].children, &costs->quotes[item]);
    return good;
}

double costs_per_j(const Costs *costs) {
    return costs->kilowatt_hour / JOULES_PER_KWH;
}

double costs_write_off(const Costs *costs, Item item) {
    return YEAR_S / (item >= ITEM_CDUS && item != ITEM_RECABLING ? costs->plant_life_s : costs->life_s);
}

double costs_upkeep(const Costs *costs, Item item) {
    return item == ITEM_RECABLING ? 0 : costs->upkeep;
}

double costs_per_gpu_s(const Costs *costs, const Platform *platform) {
    const double quoted = costs->quotes[ITEM_RACKS].price;
    return (isnan(quoted) ? platform->price : quoted) / platform_rack_gpus(platform) *
           (costs_write_off(costs, ITEM_RACKS) + costs_upkeep(costs, ITEM_RACKS)) / YEAR_S;
}
