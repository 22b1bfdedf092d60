#include "analysis/plan/bill.h"

#include "analysis/plan/limits.h"
#include "analysis/plan/recabling.h"
#include "models/facility/needs.h"
#include "sim/dates.h"

typedef struct {
    double count, added, cost, capital, order_by_s;
} ItemResult;

const Metric item_metrics[] = {
    {"count", MEASURE(ItemResult, count, UNIT_NONE),
     .help = "How many of an item of \"costs\" the phase has; storage in TB, and plant in kW"},
    {"added", MEASURE(ItemResult, added, UNIT_NONE), .help = "How many must be bought for it"},
    {"cost", MEASURE(ItemResult, cost, UNIT_NONE), .help = "Their price"},
    {"capital", MEASURE(ItemResult, capital, UNIT_NONE),
     .help = "What has been spent on the item up to and with the phase"},
    {"order_by_s", MEASURE(ItemResult, order_by_s, UNIT_TIME),
     .help = "The phase's date less their lead time; negative if that is before the start"},
    {0},
};

const Metric hall_bill_metrics[] = {
    {"racks", MEASURE(HallBill, racks, UNIT_NONE), .help = "Racks that stand in a hall"},
    {"need_w", MEASURE(HallBill, need_w, UNIT_POWER), .help = "Its power at full load, with its share of the fabric"},
    {0},
};

typedef struct {
    double feeds, generators, chillers, dry_coolers, busways, shelves;
} PlantCount;

#define PLANT(field, text) \
    { #field, MEASURE(PlantCount, field, UNIT_NONE), .help = (text) }
const Metric plant_metrics[] = {
    PLANT(feeds, "Feeds, each with its UPS"),
    PLANT(generators, "Generators"),
    PLANT(busways, "Busways"),
    PLANT(shelves, "Power shelves"),
    PLANT(chillers, "Chillers"),
    PLANT(dry_coolers, "Banks of dry coolers"),
    {0},
};

const Metric disturbance_metrics[] = {
    {"recabled_links", MEASURE(Disturbance, recabled_links, UNIT_NONE),
     .help = "The fewest links in service that must be moved"},
    {"replaced_switches", MEASURE(Disturbance, replaced_switches, UNIT_NONE),
     .help = "Switches in service that the new fabric cannot use"},
    {"bandwidth_left", MEASURE(Disturbance, bandwidth_left, UNIT_SHARE),
     .help = "Of the scale-out fabric, while one plane at a time is recabled"},
    {"two_tier_racks", MEASURE(Disturbance, two_tier_racks, UNIT_NONE),
     .help = "If the phase is sized with a third tier that a larger switch would avoid, the most racks of the pool "
             "that two tiers would serve; otherwise null"},
    {"emptiest_leaf", MEASURE(Disturbance, emptiest_leaf, UNIT_SHARE),
     .help = "How full the last leaf with racks is, in every rail and plane"},
    {"emptiest_pod", MEASURE(Disturbance, emptiest_pod, UNIT_SHARE),
     .help = "How full of leaves the last pod of a plane is"},
    {0},
};

static void count_fabric(const Inventory *inventory, double *count) {
    count[ITEM_LEAVES] = inventory->leaves;
    count[ITEM_SPINES] = inventory->spines;
    count[ITEM_CORES] = inventory->cores;
    count[ITEM_PLUGGABLES] = inventory->optics.pluggables;
    count[ITEM_ENGINES] = inventory->optics.engines + inventory->nvlink_optics.engines;
    count[ITEM_CABLES] =
        inventory->host_links + inventory->leaf_spine_links + inventory->spine_core_links + inventory->nvlink_uplinks;
}

/* A fabric of other switches keeps only its fibre, and the optics of its NVLink layer. */
static void add_pool(Bill *bill, const PoolBill *now, const PoolBill *before) {
    double count[ITEMS] = {0}, kept[ITEMS] = {0};
    const bool replaced = before->racks > 0 && !recabling_keeps_switches(&before->wiring, &now->wiring);
    count_fabric(&now->inventory, count);
    count_fabric(&before->inventory, kept);
    for (Item item = ITEM_LEAVES; replaced && item < ITEM_CABLES; item++)
        kept[item] = item == ITEM_ENGINES ? before->inventory.nvlink_optics.engines : 0;
    for (Item item = ITEM_LEAVES; item <= ITEM_CABLES; item++) {
        bill->count[item] += count[item];
        bill->added[item] += fmax(0, count[item] - kept[item]);
    }
    bill->count[ITEM_RACKS] += now->racks;
    bill->added[ITEM_RACKS] += now->racks - before->racks;
    bill->cost[ITEM_RACKS] += (now->racks - before->racks) * now->price;
    bill->tiers = fmax(bill->tiers, now->inventory.tiers);
    recabling_add(now, before, &bill->disturbance);
}

static void add_plant(Bill *bill, const Design *design) {
    bill->count[ITEM_CDUS] = design->cdus;
    for (size_t hall = 0; hall < design->hall_count; hall++) {
        const HallNeeds needs = needs_of_hall(design, hall, 0);
        LIST_PUSH(bill->halls, (HallBill){design->halls[hall].racks, needs.meter_w});
        bill->count[ITEM_ELECTRICAL] += ceil(needs.meter_w / 1e3);
        bill->count[ITEM_COOLING] += ceil((needs.water_w + needs.air_w) / 1e3);
    }
}

Bill bill_empty(void) {
    return (Bill){.disturbance = {.bandwidth_left = 1, .emptiest_leaf = 1, .emptiest_pod = 1, .two_tier_racks = NAN}};
}

Bill bill_create(const Site *site, const Costs *costs, const Bill *before) {
    Bill bill = bill_empty();
    LIST_EACH (pool, site->cluster->pools) {
        const Fabric *fabric = site->fabrics[pool->index];
        const double price = costs->quotes[ITEM_RACKS].price;
        PoolBill own = {pool_racks(pool), isnan(price) ? pool->platform->price : price, fabric->wiring};
        if (own.racks > 0) {
            inventory_add(fabric, &own.inventory);
            add_pool(&bill, &own, before->pools.count ? &before->pools.items[pool->index] : &(PoolBill){0});
            bill.count[ITEM_STORAGE] += ceil(limits_storage_bytes(fabric) / 1e12);
        }
        LIST_PUSH(bill.pools, own);
    }
    add_plant(&bill, site->design);
    bill.equipment = equipment_list(site->design, &before->equipment);
    bill.count[ITEM_RECABLING] = bill.added[ITEM_RECABLING] = bill.disturbance.recabled_links;
    for (Item item = 0; item < ITEMS; item++) {
        if (item >= ITEM_STORAGE && item != ITEM_RECABLING)
            bill.added[item] = fmax(0, bill.count[item] - before->owned[item]);
        bill.owned[item] = fmax(bill.count[item], before->owned[item]);
        bill.cost[item] = item == ITEM_RACKS ? bill.cost[item] : bill.added[item] * costs->quotes[item].price;
        bill.capital[item] = before->capital[item] + bill.cost[item];
    }
    return bill;
}

void bill_destroy(Bill *bill) {
    free(bill->pools.items);
    free(bill->halls.items);
    free(bill->equipment.items);
}

static const char *unit_of(Item item) {
    return item == ITEM_STORAGE ? "TB" : item == ITEM_ELECTRICAL || item == ITEM_COOLING ? "kW" : "each";
}

static void add_order_date(const Scenario *scenario, double order_by_s, cJSON *entry) {
    if (scenario->start && !isnan(order_by_s))
        cJSON_AddStringToObject(entry, "order_by", dates_format(scenario->start_time + (time_t)floor(order_by_s)).text);
}

static void write_equipment(const GearList *list, const World *world, double date_s, cJSON *phase) {
    const PlantCount plant = {equipment_count(list, GEAR_FEEDS),    equipment_count(list, GEAR_GENERATORS),
                              equipment_count(list, GEAR_CHILLERS), equipment_count(list, GEAR_DRY_COOLERS),
                              equipment_count(list, GEAR_BUSWAYS),  equipment_count(list, GEAR_SHELVES)};
    metric_write(plant_metrics, &plant, json_section(phase, "plant"));
    cJSON *entries = cJSON_AddArrayToObject(phase, "equipment");
    LIST_EACH (gear, *list) {
        const Item item = gear_infos[gear->kind].item;
        const double order_by_s = gear->added_w > 0 ? date_s - world->costs.quotes[item].lead_time_s : NAN;
        cJSON *entry = json_append_object(entries);
        cJSON_AddStringToObject(entry, "item", gear_infos[gear->kind].key);
        cJSON_AddStringToObject(entry, "part_of", costs_params[item].key);
        cJSON_AddStringToObject(entry, "hall", world->design->halls[gear->hall].name);
        cJSON_AddNumberToObject(entry, "count", gear->count);
        cJSON_AddNumberToObject(entry, "rating_w", gear->rating_w);
        cJSON_AddNumberToObject(entry, "added", gear->added);
        cJSON_AddNumberToObject(entry, "added_w", gear->added_w);
        cJSON_AddNumberToObject(entry, "order_by_s", order_by_s);
        add_order_date(&world->scenario, order_by_s, entry);
    }
}

void bill_write(const Bill *bill, const World *world, double date_s, cJSON *phase) {
    for (size_t hall = 0; hall < world->design->hall_count; hall++)
        metric_write(hall_bill_metrics, hall < bill->halls.count ? &bill->halls.items[hall] : &(HallBill){0},
                     json_section(json_section(phase, "halls"), world->design->halls[hall].name));
    for (Item item = 0; item < ITEMS; item++) {
        const ItemResult result = {bill->count[item], bill->added[item], bill->cost[item], bill->capital[item],
                                   bill->added[item] > 0 ? date_s - world->costs.quotes[item].lead_time_s : NAN};
        cJSON *entry = json_section(json_section(phase, "materials"), costs_params[item].key);
        metric_write(item_metrics, &result, entry);
        cJSON_AddStringToObject(entry, "unit", unit_of(item));
        add_order_date(&world->scenario, result.order_by_s, entry);
    }
    write_equipment(&bill->equipment, world, date_s, phase);
    metric_write(disturbance_metrics, &bill->disturbance, json_section(phase, "disturbs"));
    cJSON_AddBoolToObject(json_get(phase, "disturbs"), "adds_tier", bill->disturbance.adds_tier);
    recabling_describe(&bill->disturbance, cJSON_AddArrayToObject(json_get(phase, "disturbs"), "notes"));
}
