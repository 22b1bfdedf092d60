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

const Param delivery_pace_params[] = {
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

const Param delivery_params[] = {
    {.key = "pool",
     TEXT(Delivery, pool),
     .absent = "every pool, one after another",
     .help = "The pool that it is for. Pools that have no delivery are in service from the start"},
    {.key = "first", TEXT(Delivery, first), .form = MOMENT_FORM, .fallback = "0 d", .help = "When the first is due"},
    CONTINUE_WITH(delivery_pace_params),
};

/* What the readers below share. */
typedef struct {
    Document *document;
    const Plan *plan;
    const Cluster *cluster;
    PlanClock clock;
    uint64_t seed;
    Arrival *racks;
} Reader;

/* Those of a wave in a run of racks, in order. `name` keys their slips. */
static bool deliver(const Reader *reader, const Delivery *delivery, uint32_t wave, GpuRange racks, double first_s,
                    const char *name) {
    uint32_t position = 0;
    for (uint32_t number = racks.first; number < racks.first + racks.count; number++) {
        Arrival *rack = &reader->racks[number];
        if (plan_wave_of(reader->plan, number) != wave)
            continue;
        if (!rack->in_service)
            return document_reject(reader->document, reader->plan->delivery,
                                   "rack%u has two deliveries\ngive each a \"pool\" of its own", number);
        const uint32_t batch = delivery->racks ? position++ / delivery->racks : 0;
        RandomStream stream = random_stream(random_mix(reader->seed, batch), "delivery", name);
        rack->in_service = false;
        rack->slip = delivery->slip;
        rack->from[NEEDS_RACK] =
            arrival_time(first_s + batch * delivery->every_s + random_draw(&stream, &delivery->slip));
    }
    return true;
}

static bool read_delivery(const Reader *reader, cJSON *section, Delivery *delivery) {
    Document *document = reader->document;
    double first_s;
    *delivery = (Delivery){0};
    if (!cJSON_IsObject(section))
        return document_reject(document, section,
                               "this cannot be %s\nwrite an object such as { \"racks\": 16, \"every\": \"7 d\" }",
                               json_kind(section));
    if (!param_read(document, section, delivery_params, delivery) ||
        !moment_read(document, json_get(section, "first"), reader->clock.start, &first_s))
        return false;
    const Pool *pool = delivery->pool ? cluster_pool_for(reader->cluster, document, section) : NULL;
    const GpuRange racks = pool ? (GpuRange){pool->parts[PART_RACK].first_number, pool_racks(pool)}
                                : (GpuRange){0, reader->cluster->racks};
    return (pool || !delivery->pool) && (reader->plan->covers == COVERS_ADDED ||
                                         deliver(reader, delivery, 0, racks, first_s, pool ? pool->name : ""));
}

/* A phase without a pace of its own takes that of the plan's last delivery. */
static bool read_deliveries(const Reader *reader) {
    const Plan *plan = reader->plan;
    const bool several = cJSON_IsArray(plan->delivery);
    Delivery usual = {0};
    for (cJSON *section = several ? plan->delivery->child : plan->delivery; section;
         section = several ? section->next : NULL)
        if (!read_delivery(reader, section, &usual))
            return false;
    for (uint32_t index = 1; index < plan->waves.count; index++) {
        const RackWave *wave = &plan->waves.items[index];
        Delivery own = usual;
        if ((wave->delivery && !param_read(reader->document, wave->delivery, delivery_pace_params, &own)) ||
            !deliver(reader, &own, index, (GpuRange){0, reader->cluster->racks}, wave->at_s, wave->name))
            return false;
    }
    return true;
}

static bool read_date(const Reader *reader, const cJSON *node, const char *names, Need need) {
    Document *document = reader->document;
    const Cluster *cluster = reader->cluster;
    PartList parts = {0};
    Error error;
    double seconds;
    bool good = moment_read(document, node, reader->clock.start, &seconds) &&
                (names_expand(cluster, names, &parts, &error) || document_reject(document, node, "%s", error.text));
    for (const Part *part = parts.items; good && part < parts.items + parts.count; part++) {
        good =
            part->kind == PART_RACK || document_reject(document, node, "%s is not a rack\nname racks, halls or pools",
                                                       cluster_part_name(cluster, *part).text);
        if (good)
            reader->racks[cluster->pools.items[part->pool].parts[PART_RACK].first_number + part->index].from[need] =
                arrival_time(seconds);
    }
    free(parts.items);
    return good;
}

static bool read_dates(const Reader *reader, const cJSON *node, Need need) {
    if (!cJSON_IsObject(node))
        return !node || read_date(reader, node, "rack*", need);
    for (const cJSON *member = node->child; member; member = member->next)
        if (!read_date(reader, member, member->string, need))
            return false;
    return true;
}

bool arrivals_read(Document *document, const Plan *plan, const Cluster *cluster, PlanClock clock, uint64_t seed,
                   Arrival *racks) {
    const Reader reader = {document, plan, cluster, clock, seed, racks};
    for (uint32_t rack = 0; rack < cluster->racks; rack++)
        racks[rack].in_service = true;
    if (!read_deliveries(&reader))
        return false;
    bool any = plan->waves.count > 0;
    for (uint32_t rack = 0; rack < cluster->racks; rack++)
        any = any || !racks[rack].in_service;
    return (any || document_reject(document, plan->section,
                                   "there are no racks to bring up\nname a pool that has some, or add an expansion")) &&
           read_dates(&reader, plan->cooling_on, NEEDS_COOLING) && read_dates(&reader, plan->power_on, NEEDS_POWER) &&
           (!plan->progress || progress_read(document, plan, cluster, clock, seed, racks));
}
