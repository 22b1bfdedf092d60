/* The keys of a phase, and reading them. */
#include "models/expansion/expansion_state.h"

#include "models/bringup/arrivals.h"
#include "models/cluster/cluster.h"
#include "models/fabric/wiring.h"
#include "models/facility/specs.h"
#include "sim/base/integers.h"
#include "sim/input/moment.h"

enum { MOST_GROWTHS = 100 };

#define LAID_OVER(field)                                                                                       \
    .key = #field, CUSTOM(Growth, field), .absent = "as before", .form = "an object with the keys of " #field, \
    .schema = "{\"$ref\": \"#/properties/" #field "\"}"

#define COUNTS(field, text)                                                                                            \
    {                                                                                                                  \
        .key = #field, CUSTOM(Growth, field),                                                                          \
        .absent = "as bringup." #field " gives them, and otherwise sized for this phase",                              \
        .form = "an object that gives each a count, or \"unlimited\"",                                                 \
        .schema = "{\"type\": \"object\", \"additionalProperties\": {\"type\": [\"integer\", \"string\", \"null\"]}}", \
        .help = (text)                                                                                                 \
    }

const Param recabling_params[] = {
    {.key = "link_time",
     QUANTITY(RecablingSpec, link_s, UNIT_TIME, 0, 86400),
     .fallback = "5 min",
     .assumed = true,
     .help = "The time that a crew takes to move one link and check it"},
    {.key = "crews",
     COUNT(RecablingSpec, crews, 1, 1e6),
     .absent = "a quarter of the root of the number of links (assumed)",
     .help = "Crews that move links at once, day and night"},
    {0},
};

const Param growth_params[] = {
    {.key = "date",
     TEXT(Growth, date),
     .form = MOMENT_FORM,
     .help = "When its first racks are due, and its other keys apply"},
    {.key = "add_racks", COUNT(Growth, add_racks, 0, MOST_RACKS), .fallback = "0", .help = "Racks that it adds"},
    {.key = "pool", TEXT(Growth, pool_name), .absent = "the only pool", .help = "The pool that they join"},
    {.key = "hall",
     TEXT(Growth, hall_name),
     .absent = "the halls fill in order",
     .help = "The hall that they stand in"},
    {.key = "retire_racks",
     COUNT(Growth, retire_racks, 0, MOST_RACKS),
     .absent = "none",
     .help = "Racks that it takes out for good, the oldest first, before it adds any"},
    {.key = "retire_pool",
     TEXT(Growth, retire_pool_name),
     .absent = "as pool says",
     .help = "The pool that they leave"},
    {.key = "retire_hall",
     TEXT(Growth, retire_hall_name),
     .absent = "as hall says; without that, any",
     .help = "The hall that they leave"},
    {.key = "delivery",
     NESTED(PARAM_SECTION, Growth, delivery, delivery_pace_params),
     .absent = "as bringup.delivery says, in lots that by default are sized for this phase",
     .help = "How they arrive from that date on"},
    COUNTS(crews, "Crews by trade, until its last rack is admitted"),
    COUNTS(equipment, "Equipment by kind, until its last rack is admitted"),
    {.key = "recabling",
     NESTED(PARAM_SECTION, Growth, recabling, recabling_params),
     .absent = "its defaults",
     .help = "How fast the links in service are moved, if its fabric needs that"},
    {LAID_OVER(power), .patches = power_params, .help = "Changes to the site's power from this phase on"},
    {LAID_OVER(cooling), .patches = cooling_params, .help = "Changes to the site's cooling from this phase on"},
    {LAID_OVER(halls), .help = "Changes to halls that the scenario names, from this phase on"},
    {LAID_OVER(fabric), .patches = fabric_params, .help = "Changes to the fabric of its pool from this phase on"},
    {0},
};

static const char *const section_names[] = {"cluster", "halls", "fabric", "power", "cooling"};

bool expansion_find_named(Document *document, const cJSON *named, const char *noun, const char *name,
                          const cJSON *place, uint32_t *index) {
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
    if (json_get(growth->cooling, "schedule"))
        return document_reject(
            document, json_get(growth->cooling, "schedule"),
            "the schedule's times count from the start of the run\nmove it to the top-level \"cooling\"");
    return !json_get(growth->cooling, "weather") ||
           document_reject(document, json_get(growth->cooling, "weather"),
                           "the weather is the same in every phase\nmove it to the top-level \"cooling\"");
}

/* The racks that retire are in the phase's own pool and hall, unless it names others. */
static bool read_retirement(Document *document, const Expansion *expansion, Growth *growth) {
    const cJSON *pool = json_get(growth->section, "retire_pool"), *hall = json_get(growth->section, "retire_hall");
    growth->retire_pool = growth->pool;
    growth->retire_hall = growth->hall;
    if ((pool || hall) && !json_get(growth->section, "retire_racks"))
        return document_reject(document, pool ? pool : hall, "the phase retires no racks\nadd \"retire_racks\"");
    if (growth->retire_racks && !pool && !growth->pool_name && expansion->pools > 1)
        return document_reject(document, json_get(growth->section, "retire_racks"),
                               "the site has several pools\nadd \"pool\" or \"retire_pool\"");
    return (!pool || expansion_find_named(document, json_find(expansion->first, "cluster.pools"), "pool",
                                          growth->retire_pool_name, pool, &growth->retire_pool)) &&
           (!hall || expansion_find_named(document, json_get(expansion->first, "halls"), "hall",
                                          growth->retire_hall_name, hall, &growth->retire_hall));
}

static bool read_growth(Document *document, const time_t *start, const Expansion *expansion, cJSON *section,
                        Growth *growth) {
    const cJSON *pools = json_find(expansion->first, "cluster.pools");
    *growth = (Growth){.name = section->string, .section = section, .hall = NO_INDEX};
    if (text_equal(growth->name, FIRST_PHASE))
        return document_reject(document, section,
                               "\"" FIRST_PHASE "\" is the site as first built\ngive this phase another name");
    if (!param_read(document, section, growth_params, growth) ||
        !moment_read(document, json_get(section, "date"), start, &growth->at_s) ||
        (growth->pool_name &&
         !expansion_find_named(document, pools, "pool", growth->pool_name, json_get(section, "pool"), &growth->pool)) ||
        (growth->hall_name && !expansion_find_named(document, json_get(expansion->first, "halls"), "hall",
                                                    growth->hall_name, json_get(section, "hall"), &growth->hall)))
        return false;
    if (growth->at_s < 0)
        return document_reject(document, json_get(section, "date"),
                               "this is before the start\nmove it, or put its racks in \"cluster\"");
    if (!growth->pool_name && expansion->pools > 1 && (growth->add_racks || growth->fabric))
        return document_reject(document, section, "the site has several pools\nadd \"pool\"");
    return read_retirement(document, expansion, growth) && check_changes(document, expansion, growth) &&
           (!growth->recabling || param_read(document, growth->recabling, recabling_params, &(RecablingSpec){0}));
}

bool expansion_read(Document *document, const cJSON *root, const time_t *start, Expansion *expansion) {
    const cJSON *phases = json_get(root, "expansion");
    *expansion = (Expansion){.first = memory_checked(cJSON_Duplicate(root, false))};
    for (size_t i = 0; i < COUNT_OF(section_names); i++)
        if (json_get(root, section_names[i]))
            cJSON_AddItemToObject(expansion->first, section_names[i],
                                  cJSON_Duplicate(json_get(root, section_names[i]), true));
    if (!cluster_check_shape(document, json_get(expansion->first, "cluster")))
        return false;
    expansion->pools = larger(1, (uint32_t)cJSON_GetArraySize(json_find(expansion->first, "cluster.pools")));
    expansion->halls = larger(1, (uint32_t)cJSON_GetArraySize(json_get(expansion->first, "halls")));
    LIST_PUSH(expansion->phases, (Growth){.name = FIRST_PHASE, .hall = NO_INDEX});
    if (cJSON_GetArraySize(phases) > MOST_GROWTHS)
        return document_reject(document, phases,
                               "there are at most %d phases\nmerge some, and give them a \"delivery\"", MOST_GROWTHS);
    for (cJSON *section = phases ? phases->child : NULL; section; section = section->next) {
        Growth growth;
        if (!read_growth(document, start, expansion, section, &growth))
            return false;
        LIST_PUSH(expansion->phases, growth);
        for (Growth *at = &expansion->phases.items[expansion->phases.count - 1]; at[-1].at_s > growth.at_s; at--) {
            at[0] = at[-1];
            at[-1] = growth;
        }
    }
    return expansion_check_retirements(document, expansion);
}

void expansion_destroy(Expansion *expansion) {
    cJSON_Delete(expansion->first);
    free(expansion->phases.items);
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
            copy_member(expansion_pool_at(keepers[i], pool), expansion_pool_at(resolved, pool), "platform");
    }
}

Label expansion_key(const Expansion *expansion, size_t phase, const char *key) {
    return phase ? label_format("expansion.%s.%s", expansion->phases.items[phase].name, key) : label_format("%s", key);
}
