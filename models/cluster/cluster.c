#include "models/cluster/cluster.h"

#include "models/cluster/conditions.h"
#include "models/cluster/naming.h"
#include "models/cluster/site_names.h"
#include "sim/base/integers.h"

typedef struct {
    const char *platform;
    cJSON *racks, *names, *fabric, *pools;
} PoolSpec;

const Param hall_params[] = {
    {.key = "positions",
     COUNT(Hall, positions, 1, MOST_RACKS),
     .absent = "no limit",
     .help = "Racks that the hall has room for"},
    {.key = "building",
     TEXT(Hall, building),
     .absent = "one building with every other hall that names none",
     .help = "The building that it is in. Fibre joins the buildings: see fabric.between_buildings"},
    {.key = "floor_load",
     QUANTITY(Hall, floor_load_kg, UNIT_MASS, 1, 1e12),
     .absent = "no limit",
     .help = "The weight of racks that its floor bears in all. Only \"plan\" judges it"},
    {.key = "power",
     CUSTOM(Hall, power),
     .absent = "the top-level power",
     .form = "an object with the keys of power",
     .schema = "{\"$ref\": \"#/properties/power\"}",
     .help = "This hall's power, laid over the top-level one. Its capacity is the hall's own"},
    {.key = "cooling",
     CUSTOM(Hall, cooling),
     .absent = "the top-level cooling",
     .form = "an object with the keys of cooling",
     .schema = "{\"$ref\": \"#/properties/cooling\"}",
     .help = "This hall's cooling, laid over the top-level one"},
    {0},
};

#define PLATFORM_HELP "A platform in the catalog, or the path of a JSON file that describes one"
#define RACKS                                                                                                \
    CUSTOM(PoolSpec, racks), .form = "a whole number, or an object of them keyed by hall",                   \
                             .schema = "{\"type\": [\"integer\", \"object\"], \"minimum\": 0, "              \
                                       "\"additionalProperties\": {\"type\": \"integer\", \"minimum\": 0}}", \
                             .help = "Racks installed. A plain number fills the halls in order"
#define NAMES                                                            \
    NESTED(PARAM_SECTION, PoolSpec, names, naming_params),               \
        .absent = "those in the fabric's files, or else rackcast's own", \
        .help = "What the site calls these racks, their hosts and their switches"

static const Param pool_params[] = {
    {.key = "platform", FILE_NAME(PoolSpec, platform), .help = PLATFORM_HELP},
    {.key = "racks", RACKS},
    {.key = "names", NAMES},
    {.key = "fabric",
     CUSTOM(PoolSpec, fabric),
     .absent = "the top-level fabric",
     .form = "an object with the keys of fabric",
     .schema = "{\"$ref\": \"#/properties/fabric\"}",
     .help = "This pool's fabric, laid over the top-level one"},
    {0},
};

const Param cluster_params[] = {
    {.key = "platform", FILE_NAME(PoolSpec, platform), .absent = "give pools instead", .help = PLATFORM_HELP},
    {.key = "racks", RACKS, .absent = "give pools instead"},
    {.key = "names", NAMES},
    {.key = "pools",
     NESTED(PARAM_NAMED, PoolSpec, pools, pool_params),
     .absent = "one pool, \"" DEFAULT_PLACE "\"",
     .help = "Groups of racks of one platform, each with its own fabric"},
    {0},
};

static bool read_halls(Cluster *cluster, Document *document, cJSON *halls) {
    cJSON *section;
    cJSON_ArrayForEach (section, halls) {
        Hall hall = {.name = section->string, .building = DEFAULT_PLACE};
        if (!param_read(document, section, hall_params, &hall))
            return false;
        LIST_PUSH(cluster->halls, hall);
    }
    if (!cluster->halls.count)
        LIST_PUSH(cluster->halls, (Hall){.name = DEFAULT_PLACE, .building = DEFAULT_PLACE});
    return true;
}

static bool install(Cluster *cluster, Document *document, Pool *pool, uint32_t hall_index, uint32_t racks,
                    const cJSON *node) {
    const Platform *platform = pool->platform;
    Hall *hall = &cluster->halls.items[hall_index];
    const uint32_t rack_gpus = platform_rack_gpus(platform);
    const uint32_t room = (MOST_GPUS - cluster->gpus) / rack_gpus;
    const uint32_t hall_racks = hall->racks + racks;
    if (hall->positions && hall_racks > hall->positions) {
        const bool waived = document_reject_as(
            document, REJECTION_NO_ROOM, node,
            "hall \"%s\" has %u positions, too few for %u racks\ninstall %u fewer, or raise halls.%s.positions",
            hall->name, hall->positions, hall_racks, hall_racks - hall->positions, hall->name);
        if (!waived)
            return false;
    }
    if (racks > room)
        return document_reject(document, node,
                               "the site would pass the limit of %s GPUs\ninstall at most %u racks here",
                               label_count(MOST_GPUS).text, room);
    for (uint32_t left = racks * rack_gpus; left > 0;) {
        const GpuRange domain = {.first = (uint32_t)pool->tray_domains.count * platform->gpus_per_tray,
                                 .count = smaller(left, platform->domain_gpus)};
        if (domain.count < platform->domain_gpus)
            document_warn(document, node,
                          "the last NVLink domain, domain%zu, has only %s of the %u that make a whole one\nwhole "
                          "domains need %s racks",
                          cluster->domains + pool->domains.count,
                          label_plural((double)domain.count / rack_gpus, "rack").text,
                          platform->domain_gpus / rack_gpus,
                          label_nearest_multiples(racks, platform->domain_gpus / rack_gpus).text);
        for (uint32_t gpu = 0; gpu < domain.count; gpu += platform->gpus_per_tray)
            LIST_PUSH(pool->tray_domains, (uint32_t)pool->domains.count);
        LIST_PUSH(pool->domains, domain);
        left -= domain.count;
    }
    for (uint32_t rack = 0; rack < racks; rack++)
        LIST_PUSH(pool->rack_halls, hall_index);
    hall->racks += racks;
    cluster->gpus += racks * rack_gpus;
    return true;
}

static bool install_by_hall(Cluster *cluster, Document *document, Pool *pool, cJSON *by_hall) {
    Param *table = NEW(Param, cluster->halls.count + 1);
    uint32_t *racks = NEW(uint32_t, cluster->halls.count);
    for (size_t hall = 0; hall < cluster->halls.count; hall++)
        table[hall] = (Param){.key = cluster->halls.items[hall].name,
                              .offset = hall * sizeof *racks,
                              .type = PARAM_COUNT,
                              .max = MOST_RACKS,
                              .absent = "0"};
    bool good = param_read(document, by_hall, table, racks);
    for (uint32_t hall = 0; good && hall < cluster->halls.count; hall++)
        good = install(cluster, document, pool, hall, racks[hall], json_get(by_hall, table[hall].key));
    free(table);
    free(racks);
    return good;
}

static bool install_in_order(Cluster *cluster, Document *document, Pool *pool, cJSON *node) {
    uint32_t left;
    if (!param_read_value(document, node, &(Param){.type = PARAM_COUNT, .max = MOST_RACKS}, &left))
        return false;
    for (uint32_t index = 0; index < cluster->halls.count; index++) {
        const Hall *hall = &cluster->halls.items[index];
        const bool overflows = hall->positions && index + 1 < cluster->halls.count;
        const uint32_t racks = overflows ? smaller(left, hall->positions - hall->racks) : left;
        if (!install(cluster, document, pool, index, racks, node))
            return false;
        left -= racks;
    }
    return true;
}

static bool add_pool(Cluster *cluster, Document *document, Catalog *catalog, cJSON *section, const char *name) {
    PoolSpec spec = {0};
    if (!param_read(document, section, pool_params, &spec))
        return false;
    cJSON *platform = json_get(section, "platform");
    CatalogEntry *entry = catalog_import(catalog, platform)
                              ? catalog_use(catalog, &platform_kind, platform->valuestring, platform)
                              : NULL;
    if (!entry)
        return false;
    LIST_PUSH(cluster->pools, (Pool){.name = name,
                                     .index = (uint32_t)cluster->pools.count,
                                     .section = section,
                                     .platform_entry = entry,
                                     .platform = entry->spec,
                                     .conditions = conditions_create(),
                                     .names = cluster->names});
    Pool *pool = &cluster->pools.items[cluster->pools.count - 1];
    const bool installed = cJSON_IsObject(spec.racks) ? install_by_hall(cluster, document, pool, spec.racks)
                                                      : install_in_order(cluster, document, pool, spec.racks);
    if (!installed)
        return false;
    pool_declare_parts(pool, PART_DOMAIN, PART_SITE, (uint32_t)pool->domains.count);
    pool_declare_parts(pool, PART_RACK, PART_SITE, (uint32_t)pool->rack_halls.count);
    pool_declare_parts(pool, PART_TRAY, PART_RACK, pool->platform->trays_per_rack);
    pool_declare_parts(pool, PART_GPU, PART_TRAY, pool->platform->gpus_per_tray);
    pool->parts[PART_DOMAIN].first_number = cluster->domains;
    pool->parts[PART_RACK].first_number = cluster->racks;
    pool->parts[PART_TRAY].first_number = cluster->trays;
    pool->parts[PART_GPU].first_number = cluster->gpus - pool_gpus(pool);
    pool->clocks = (Clocks){.gpus = NEW(GpuClock, pool_gpus(pool)), .changed = worklist_create(pool_gpus(pool))};
    cluster->domains += pool->parts[PART_DOMAIN].count;
    cluster->racks += pool_racks(pool);
    cluster->trays += pool->parts[PART_TRAY].count;
    return true;
}

static bool read_pools(Cluster *cluster, Document *document, Catalog *catalog, cJSON *section, const cJSON *halls) {
    PoolSpec spec = {0};
    if (!param_read(document, section, cluster_params, &spec))
        return false;
    if (!spec.pools)
        return add_pool(cluster, document, catalog, section, DEFAULT_PLACE);
    if (spec.platform || spec.racks)
        return document_reject(
            document, json_get(section, spec.platform ? "platform" : "racks"),
            "a cluster with \"pools\" has no platform or racks of its own\nmove this into a pool, or set it to null");
    if (spec.names)
        return document_reject(document, spec.names,
                               "a cluster with \"pools\" has no names of its own\nmove them into the pools");
    for (cJSON *pool = spec.pools->child; pool; pool = pool->next) {
        if (json_get(halls, pool->string))
            return document_reject(document, pool,
                                   "a hall is also called \"%s\", and either name may lead a part's\nrename one",
                                   pool->string);
        if (!add_pool(cluster, document, catalog, pool, pool->string))
            return false;
    }
    return true;
}

bool cluster_check_shape(Document *document, cJSON *section) {
    return param_read(document, section, cluster_params, &(PoolSpec){0});
}

Cluster *cluster_create(Document *document, Catalog *catalog, cJSON *section, cJSON *halls) {
    Cluster *cluster = NEW(Cluster, 1);
    cluster->names = site_names_create();
    if (read_halls(cluster, document, halls) && read_pools(cluster, document, catalog, section, halls) &&
        (cluster->racks ||
         document_reject(document, param_place(section, "racks"), "the cluster has no racks\ninstall at least 1")))
        return cluster;
    cluster_destroy(cluster);
    return NULL;
}

void cluster_destroy(Cluster *cluster) {
    if (!cluster)
        return;
    LIST_EACH (pool, cluster->pools) {
        free(pool->rack_halls.items);
        free(pool->domains.items);
        free(pool->tray_domains.items);
        free(pool->clocks.gpus);
        free(pool->withheld.trays);
        free(pool->withheld.changed.items);
        worklist_destroy(&pool->clocks.changed);
        conditions_destroy(pool->conditions);
    }
    conditions_destroy(cluster->site.conditions);
    site_names_destroy(cluster->names);
    free(cluster->equipment.items);
    free(cluster->pools.items);
    free(cluster->halls.items);
    free(cluster);
}

Pool *cluster_pool_for(const Cluster *cluster, Document *document, const cJSON *section) {
    const cJSON *name = json_get(section, "pool");
    Suggestion suggestion = {.typed = name ? name->valuestring : ""};
    LIST_EACH (pool, cluster->pools) {
        if (name ? text_equal(pool->name, name->valuestring) : cluster->pools.count == 1)
            return pool;
        suggestion_offer(&suggestion, pool->name);
    }
    if (name)
        document_reject(document, name, "there is no pool \"%s\"\n%s", name->valuestring,
                        suggestion_remedy(&suggestion).text);
    else
        document_reject(document, section, "the site has several pools\nadd \"pool\", with one of: %s",
                        suggestion.all.text);
    return NULL;
}

bool cluster_read_hall(const Cluster *cluster, Document *document, const cJSON *name, uint32_t *hall) {
    Suggestion suggestion = {.typed = name->valuestring};
    for (*hall = 0; *hall < cluster->halls.count; ++*hall) {
        if (text_equal(cluster->halls.items[*hall].name, name->valuestring))
            return true;
        suggestion_offer(&suggestion, cluster->halls.items[*hall].name);
    }
    return document_reject(document, name, "there is no hall \"%s\"\n%s", name->valuestring,
                           suggestion_remedy(&suggestion).text);
}

void cluster_close_equipment(Cluster *cluster) {
    Pool *site = &cluster->site;
    conditions_destroy(site->conditions);
    *site = (Pool){.index = (uint32_t)cluster->pools.count, .conditions = conditions_create()};
    for (PartKind kind = 0; kind < PART_KINDS; kind++)
        if (part_is_facility(kind))
            site->parts[kind].count = (uint32_t)cluster->equipment.count;
}

Pool *cluster_pool(const Cluster *cluster, uint32_t index) {
    return index < cluster->pools.count ? &cluster->pools.items[index] : (Pool *)&cluster->site;
}

Part cluster_numbered_part(const Cluster *cluster, PartKind kind, uint32_t number) {
    const Pool *pool = cluster->pools.items;
    while (number >= pool->parts[kind].first_number + pool->parts[kind].count)
        pool++;
    return (Part){.pool = pool->index, .kind = kind, .index = number - pool->parts[kind].first_number};
}

uint32_t cluster_hall_of(const Cluster *cluster, Part part) {
    const Pool *pool = &cluster->pools.items[part.pool];
    return pool->rack_halls
        .items[pool_rack_of(pool, (GpuId){.index = pool_gpus_in(pool, part.kind, part.index).first})];
}

void cluster_forget_changes(Cluster *cluster) {
    for (uint32_t pool = 0; pool <= cluster->pools.count; pool++)
        conditions_forget_changes(cluster_pool(cluster, pool)->conditions);
    LIST_EACH (pool, cluster->pools)
        pool->withheld.changed.count = 0;
}

bool cluster_is_down(const Cluster *cluster, Part part) {
    const Pool *pool = cluster_pool(cluster, part.pool);
    if (!part_is_made_of_gpus(part.kind))
        return conditions_health(pool->conditions, part.kind, part.index) == 0;
    const GpuRange gpus = pool_gpus_in(pool, part.kind, part.index);
    for (uint32_t gpu = gpus.first; gpu < gpus.first + gpus.count; gpu++)
        if (conditions_health(pool->conditions, PART_GPU, gpu) > 0)
            return false;
    return true;
}

Part cluster_rack_valve(const Cluster *cluster, Part rack) {
    const uint32_t number = cluster->pools.items[rack.pool].parts[PART_RACK].first_number + rack.index;
    LIST_EACH (item, cluster->equipment)
        if (item->kind == PART_RACK_VALVE && item->rack == number)
            return (Part){.pool = cluster->site.index,
                          .kind = PART_RACK_VALVE,
                          .index = (uint32_t)(item - cluster->equipment.items)};
    return rack;
}

const PartKind cluster_single_kinds[SINGLE_KINDS] = {PART_UTILITY, PART_STORAGE, PART_MANAGER};

Part cluster_single(const Cluster *cluster, PartKind kind) {
    uint32_t index = 0;
    while (index < SINGLE_KINDS && cluster_single_kinds[index] != kind)
        index++;
    REQUIRE(index < SINGLE_KINDS);
    return (Part){.pool = cluster->site.index, .kind = kind, .index = index};
}
