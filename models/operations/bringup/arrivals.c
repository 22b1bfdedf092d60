#include "models/operations/bringup/arrivals.h"

#include "models/cluster/names.h"
#include "sim/integers.h"
#include "sim/moment.h"

typedef struct {
    const char *pool, *first;
    uint32_t racks;
    double every_s;
    Distribution slip;
} Delivery;

const Param delivery_params[] = {
    {.key = "pool",
     TEXT(Delivery, pool),
     .absent = "every pool, one after another",
     .help = "The pool that it is for. Pools that have no delivery are in service from the start"},
    {.key = "first", TEXT(Delivery, first), .form = MOMENT_FORM, .fallback = "0 d", .help = "When the first is due"},
    {.key = "racks", COUNT(Delivery, racks, 1, MOST_RACKS), .word = "all", .fallback = "all", .help = "Racks in each"},
    {.key = "every",
     QUANTITY(Delivery, every_s, UNIT_TIME, 0, LONGEST_TIME_S),
     .fallback = "7 d",
     .help = "Time between two"},
    {.key = "slip",
     RANDOM_QUANTITY(Delivery, slip, UNIT_TIME, 0, LONGEST_TIME_S),
     .fallback = "0 d",
     .help = "How late each is, on its own; and so is each date in \"progress\" that has not come yet"},
    {0},
};

static bool read_delivery(Document *document, cJSON *section, const Cluster *cluster, PlanClock clock, uint64_t seed,
                          Arrival *racks) {
    Delivery delivery = {0};
    double first_s;
    if (!cJSON_IsObject(section))
        return document_reject(document, section,
                               "this cannot be %s\nwrite an object such as { \"racks\": 16, \"every\": \"7 d\" }",
                               json_kind(section));
    if (!param_read(document, section, delivery_params, &delivery) ||
        !moment_read(document, json_get(section, "first"), clock.start, &first_s))
        return false;
    const Pool *pool = delivery.pool ? cluster_pool_for(cluster, document, section) : NULL;
    if (delivery.pool && !pool)
        return false;
    const uint32_t first = pool ? pool->parts[PART_RACK].first_number : 0,
                   count = pool ? pool_racks(pool) : cluster->racks;
    for (uint32_t rack = 0; rack < count; rack++) {
        const uint32_t batch = delivery.racks ? rack / delivery.racks : 0;
        RandomStream stream = random_stream(random_mix(seed, batch), "delivery", pool ? pool->name : "");
        if (!racks[first + rack].in_service)
            return document_reject(document, section, "rack%u has two deliveries\ngive each a \"pool\" of its own",
                                   first + rack);
        racks[first + rack].in_service = false;
        racks[first + rack].slip = delivery.slip;
        racks[first + rack].from[NEEDS_RACK] =
            arrival_time(first_s + batch * delivery.every_s + random_draw(&stream, &delivery.slip));
    }
    return true;
}

static bool read_date(Document *document, const cJSON *node, const char *names, const Cluster *cluster, PlanClock clock,
                      Need need, Arrival *racks) {
    PartList parts = {0};
    Error error;
    double seconds;
    bool good = moment_read(document, node, clock.start, &seconds) &&
                (names_expand(cluster, names, &parts, &error) || document_reject(document, node, "%s", error.text));
    for (const Part *part = parts.items; good && part < parts.items + parts.count; part++) {
        good =
            part->kind == PART_RACK || document_reject(document, node, "%s is not a rack\nname racks, halls or pools",
                                                       cluster_part_name(cluster, *part).text);
        if (good)
            racks[cluster->pools.items[part->pool].parts[PART_RACK].first_number + part->index].from[need] =
                arrival_time(seconds);
    }
    free(parts.items);
    return good;
}

static bool read_dates(Document *document, const cJSON *node, const Cluster *cluster, PlanClock clock, Need need,
                       Arrival *racks) {
    if (!cJSON_IsObject(node))
        return !node || read_date(document, node, "rack*", cluster, clock, need, racks);
    for (const cJSON *member = node->child; member; member = member->next)
        if (!read_date(document, member, member->string, cluster, clock, need, racks))
            return false;
    return true;
}

bool arrivals_read(Document *document, const Plan *plan, const Cluster *cluster, PlanClock clock, uint64_t seed,
                   Arrival *racks) {
    for (uint32_t rack = 0; rack < cluster->racks; rack++)
        racks[rack].in_service = true;
    const bool several = cJSON_IsArray(plan->delivery);
    for (cJSON *section = several ? plan->delivery->child : plan->delivery; section;
         section = several ? section->next : NULL)
        if (!read_delivery(document, section, cluster, clock, seed, racks))
            return false;
    bool any = false;
    for (uint32_t rack = 0; rack < cluster->racks; rack++)
        any = any || !racks[rack].in_service;
    return (any || document_reject(document, plan->delivery, "this delivers no racks\nname a pool that has some")) &&
           read_dates(document, plan->cooling_on, cluster, clock, NEEDS_COOLING, racks) &&
           read_dates(document, plan->power_on, cluster, clock, NEEDS_POWER, racks) &&
           (!plan->progress || progress_read(document, plan, cluster, clock, seed, racks));
}
