#include "models/world/expansion.h"

#include "models/cluster/cluster.h"
#include "models/operations/bringup/arrivals.h"
#include "sim/integers.h"
#include "sim/moment.h"

enum { MOST_GROWTHS = 100 };

#define LAID_OVER(field, text)                                                                                     \
    {                                                                                                              \
        .key = #field, CUSTOM(Growth, field), .absent = "as before", .form = "an object with the keys of " #field, \
        .schema = "{\"$ref\": \"#/properties/" #field "\"}", .help = (text)                                        \
    }

#define COUNTS(field, text)                                                                                            \
    {                                                                                                                  \
        .key = #field, CUSTOM(Growth, field),                                                                          \
        .absent = "as bringup." #field " gives them, and otherwise sized for this phase",                              \
        .form = "an object that gives each a count, or \"unlimited\"",                                                 \
        .schema = "{\"type\": \"object\", \"additionalProperties\": {\"type\": [\"integer\", \"string\", \"null\"]}}", \
        .help = (text)                                                                                                 \
    }

const Param growth_params[] = {
    {.key = "date",
     TEXT(Growth, date),
     .form = MOMENT_FORM,
     .help = "When its first racks are due, and its ratings apply"},
    {.key = "add_racks", COUNT(Growth, add_racks, 0, MOST_RACKS), .fallback = "0", .help = "Racks that it adds"},
    {.key = "pool", TEXT(Growth, pool_name), .absent = "the only pool", .help = "The pool that they join"},
    {.key = "hall",
     TEXT(Growth, hall_name),
     .absent = "the halls fill in order",
     .help = "The hall that they stand in"},
    {.key = "delivery",
     NESTED(PARAM_SECTION, Growth, delivery, delivery_pace_params),
     .absent = "as bringup.delivery says, in lots that by default are sized for this phase",
     .help = "How they arrive from that date on"},
    COUNTS(crews, "Crews by trade, until its last rack is admitted"),
    COUNTS(equipment, "Equipment by kind, until its last rack is admitted"),
    LAID_OVER(power, "Changes to the site's power from this phase on"),
    LAID_OVER(cooling, "Likewise, to its cooling"),
    LAID_OVER(halls, "Likewise, to halls that the scenario names"),
    LAID_OVER(fabric, "Likewise, to the fabric of its pool"),
    {0},
};

static const char *const section_names[] = {"cluster", "halls", "fabric", "power", "cooling"};

/* The short form of a cluster is its own one pool. */
static cJSON *pool_at(const cJSON *sections, size_t index) {
    cJSON *cluster = json_get(sections, "cluster"), *pools = json_get(cluster, "pools");
    return pools ? cJSON_GetArrayItem(pools, (int)index) : cluster;
}

/* Among the members of `named`, which may be NULL for just the default one. */
static bool find_named(Document *document, const cJSON *named, const char *noun, const char *name, const cJSON *place,
                       uint32_t *index) {
    Suggestion suggestion = {.typed = name};
    *index = 0;
    if (!named || !named->child) {
        suggestion_offer(&suggestion, DEFAULT_PLACE);
        if (text_equal(name, DEFAULT_PLACE))
            return true;
    }
    for (const cJSON *member = named ? named->child : NULL; member; member = member->next, ++*index) {
        if (text_equal(member->string, name))
            return true;
        suggestion_offer(&suggestion, member->string);
    }
    return document_reject(document, place, "there is no %s \"%s\"\n%s", noun, name,
                           suggestion_remedy(&suggestion).text);
}

static bool check_changes(Document *document, const Expansion *expansion, const Growth *growth) {
    const cJSON *const changes[] = {growth->power, growth->cooling, growth->fabric, growth->halls};
    for (size_t i = 0; i < COUNT_OF(changes); i++)
        if (changes[i] && !cJSON_IsObject(changes[i]))
            return document_reject(document, changes[i], "this cannot be %s\nwrite an object with the keys of \"%s\"",
                                   json_kind(changes[i]), changes[i]->string);
    for (const cJSON *hall = growth->halls ? growth->halls->child : NULL; hall; hall = hall->next)
        if (!json_get(json_get(expansion->first, "halls"), hall->string) || !cJSON_IsObject(hall))
            return document_reject(document, hall,
                                   "this is not an object for one of the scenario's halls\nadd \"%s\" to the top-level "
                                   "\"halls\"; it may stand empty until then",
                                   hall->string);
    return !json_get(growth->cooling, "weather") ||
           document_reject(document, json_get(growth->cooling, "weather"),
                           "the weather is the same in every phase\nmove it to the top-level \"cooling\"");
}

static bool read_growth(Document *document, const Scenario *scenario, const Expansion *expansion, cJSON *section,
                        Growth *growth) {
    const cJSON *pools = json_find(expansion->first, "cluster.pools");
    *growth = (Growth){section->string, section, .hall = NO_INDEX};
    if (text_equal(growth->name, FIRST_PHASE))
        return document_reject(document, section,
                               "\"" FIRST_PHASE "\" is the site as first built\ngive this phase another name");
    if (!param_read(document, section, growth_params, growth) ||
        !moment_read(document, json_get(section, "date"), scenario->start ? &scenario->start_time : NULL,
                     &growth->at_s) ||
        (growth->pool_name &&
         !find_named(document, pools, "pool", growth->pool_name, json_get(section, "pool"), &growth->pool)) ||
        (growth->hall_name && !find_named(document, json_get(expansion->first, "halls"), "hall", growth->hall_name,
                                          json_get(section, "hall"), &growth->hall)))
        return false;
    if (growth->at_s < 0)
        return document_reject(document, json_get(section, "date"),
                               "this is before the start\nmove it, or put its racks in \"cluster\"");
    if (!growth->pool_name && expansion->pools > 1 && (growth->add_racks || growth->fabric))
        return document_reject(document, section, "the site has several pools\nadd \"pool\"");
    return check_changes(document, expansion, growth);
}

bool expansion_read(Document *document, const Scenario *scenario, Expansion *expansion) {
    *expansion = (Expansion){.first = memory_checked(cJSON_Duplicate(scenario->root, false))};
    for (size_t i = 0; i < COUNT_OF(section_names); i++)
        if (json_get(scenario->root, section_names[i]))
            cJSON_AddItemToObject(expansion->first, section_names[i],
                                  cJSON_Duplicate(json_get(scenario->root, section_names[i]), true));
    if (!cluster_check_shape(document, json_get(expansion->first, "cluster")))
        return false;
    expansion->pools = larger(1, (uint32_t)cJSON_GetArraySize(json_find(expansion->first, "cluster.pools")));
    expansion->halls = larger(1, (uint32_t)cJSON_GetArraySize(json_get(expansion->first, "halls")));
    LIST_PUSH(expansion->phases, (Growth){FIRST_PHASE, .hall = NO_INDEX});
    if (cJSON_GetArraySize(scenario->expansion) > MOST_GROWTHS)
        return document_reject(document, scenario->expansion,
                               "there are at most %d phases\nmerge some, and give them a \"delivery\"", MOST_GROWTHS);
    for (cJSON *section = scenario->expansion ? scenario->expansion->child : NULL; section; section = section->next) {
        Growth growth;
        if (!read_growth(document, scenario, expansion, section, &growth))
            return false;
        LIST_PUSH(expansion->phases, growth);
        for (Growth *at = &expansion->phases.items[expansion->phases.count - 1]; at[-1].at_s > growth.at_s; at--) {
            at[0] = at[-1];
            at[-1] = growth;
        }
    }
    return true;
}

void expansion_destroy(Expansion *expansion) {
    cJSON_Delete(expansion->first);
    free(expansion->phases.items);
}

typedef struct {
    size_t pool, hall;
    uint32_t racks;
} Lot;

/* The racks of each pool in each hall. */
typedef struct {
    const Expansion *expansion;
    const cJSON *halls;
    uint32_t *racks;
    LIST(Lot) lots; /* in the order in which they came */
} Floor;

static uint32_t *racks_at(const Floor *floor, size_t pool, size_t hall) {
    return &floor->racks[pool * floor->expansion->halls + hall];
}

/* What no hall has room for goes in the last. */
static void install(Floor *floor, size_t pool, uint32_t hall, uint32_t count) {
    const size_t halls = floor->expansion->halls;
    for (size_t at = hall == NO_INDEX ? 0 : hall; count; at++) {
        double room = json_number(cJSON_GetArrayItem(floor->halls, (int)at), "positions");
        for (size_t each = 0; each < floor->expansion->pools; each++)
            room -= *racks_at(floor, each, at);
        const uint32_t taken =
            hall != NO_INDEX || at + 1 == halls || isnan(room) ? count : (uint32_t)fmin(count, fmax(0, room));
        *racks_at(floor, pool, at) += taken;
        count -= taken;
        if (taken)
            LIST_PUSH(floor->lots, (Lot){pool, at, taken});
    }
}

/* The newest go first. */
static void take_out(const Floor *floor, int64_t count) {
    for (size_t index = floor->lots.count; index-- > 0;) {
        const Lot *lot = &floor->lots.items[index];
        const uint32_t taken = count < lot->racks ? (uint32_t)count : lot->racks;
        *racks_at(floor, lot->pool, lot->hall) -= taken;
        count -= taken;
    }
}

/* `by_hall` says whether the last were given hall by hall. */
static bool install_first(Document *document, Floor *floor, const cJSON *sections, bool *by_hall) {
    static const Param whole = {.type = PARAM_COUNT, .max = MOST_RACKS};
    for (size_t pool = 0; pool < floor->expansion->pools; pool++) {
        cJSON *node = json_get(pool_at(sections, pool), "racks");
        const bool split = cJSON_IsObject(node);
        for (cJSON *part = split ? node->child : node; part; part = split ? part->next : NULL) {
            uint32_t count, hall = NO_INDEX;

            if (!param_read_value(document, part, &whole, &count) ||
                (split && !find_named(document, floor->halls, "hall", part->string, part, &hall)))
                return false;
            install(floor, pool, hall, count);
            *by_hall = count ? split : *by_hall;
        }
    }
    return true;
}

static bool lay_over(Document *document, cJSON *sections, const Growth *growth) {
    cJSON *pool = pool_at(sections, growth->pool);
    const cJSON *const changes[] = {growth->power, growth->cooling, growth->halls, growth->fabric};
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        if (!changes[i] || !changes[i]->child)
            continue;
        cJSON *target =
            json_section(changes[i] == growth->fabric && pool != json_get(sections, "cluster") ? pool : sections,
                         changes[i]->string);
        if (!cJSON_IsObject(target))
            return document_reject(document, target, "this cannot be %s\nwrite an object", json_kind(target));
        document_merge(target, changes[i]);
    }
    return true;
}

/* Messages about a pool's racks point at the last phase that added to it. */
static void write_racks(const Floor *floor, cJSON *sections, size_t phase) {
    for (size_t pool = 0; pool < floor->expansion->pools; pool++) {
        cJSON *node = json_get(pool_at(sections, pool), "racks");
        if (!node)
            continue;
        for (const Growth *growth = floor->expansion->phases.items; growth <= floor->expansion->phases.items + phase;
             growth++)
            if (growth->pool == pool && growth->add_racks)
                node->valueint = json_get(growth->section, "add_racks")->valueint;
        json_reset(node, cJSON_Object);
        for (size_t hall = 0; hall < floor->expansion->halls; hall++) {
            const cJSON *section = cJSON_GetArrayItem(floor->halls, (int)hall);
            cJSON_AddNumberToObject(node, section ? section->string : DEFAULT_PLACE, *racks_at(floor, pool, hall))
                ->valueint = node->valueint;
        }
    }
}

cJSON *expansion_sections(Document *document, const Expansion *expansion, size_t phase, int64_t more, uint32_t *racks) {
    cJSON *sections = memory_checked(cJSON_Duplicate(expansion->first, true));
    Floor floor = {expansion, json_get(sections, "halls"), NEW(uint32_t, expansion->pools * expansion->halls)};
    bool by_hall = false, good = install_first(document, &floor, sections, &by_hall);
    for (const Growth *growth = expansion->phases.items + 1; good && growth <= expansion->phases.items + phase;
         growth++) {
        good = lay_over(document, sections, growth);
        install(&floor, growth->pool, growth->hall, growth->add_racks);
        by_hall = growth->add_racks ? growth->hall != NO_INDEX : by_hall;
    }
    const Lot last = floor.lots.count ? floor.lots.items[floor.lots.count - 1] : (Lot){0};
    if (more < 0)
        take_out(&floor, -more);
    else
        install(&floor, last.pool, by_hall ? (uint32_t)last.hall : NO_INDEX, (uint32_t)more);
    write_racks(&floor, sections, phase);
    for (size_t i = 0; racks && i < expansion->pools * expansion->halls; i++)
        racks[i] = floor.racks[i];
    free(floor.racks);
    free(floor.lots.items);
    if (good)
        return sections;
    cJSON_Delete(sections);
    return NULL;
}

static void copy_member(cJSON *to, const cJSON *from, const char *key) {
    if (json_get(to, key))
        cJSON_ReplaceItemInObjectCaseSensitive(to, key, cJSON_Duplicate(json_get(from, key), true));
}

void expansion_keep_imports(const Expansion *expansion, const cJSON *resolved, cJSON *root) {
    cJSON *const keepers[] = {expansion->first, root};
    for (size_t i = 0; i < COUNT_OF(keepers); i++) {
        copy_member(json_get(keepers[i], "cooling"), json_get(resolved, "cooling"), "weather");
        for (size_t pool = 0; pool < expansion->pools; pool++)
            copy_member(pool_at(keepers[i], pool), pool_at(resolved, pool), "platform");
    }
}

Label expansion_key(const Expansion *expansion, size_t phase, const char *key) {
    return phase ? label_format("expansion.%s.%s", expansion->phases.items[phase].name, key) : label_format("%s", key);
}
