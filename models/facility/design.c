/* Reading the facility's keys, hall by hall. sizing.c chooses what they leave out. */
#include "models/facility/design.h"

#include "sim/base/integers.h"

enum { USUAL_GROUP_CDUS = 3 };

/* A named hall gets the top-level section without the site's own keys, and with the hall's laid over it. */
static cJSON *hall_section(Document *document, cJSON *hall, const cJSON *top, const Param *table) {
    const cJSON *own = json_get(hall, top->string);
    if (own && !cJSON_IsObject(own)) {
        document_reject(document, own, "this cannot be %s\nwrite an object with the keys of \"%s\"", json_kind(own),
                        top->string);
        return NULL;
    }
    cJSON *section = memory_checked(cJSON_Duplicate(own ? own : hall, false)); /* empty, but in its place */
    for (const cJSON *member = top->child; member; member = member->next)
        if (param_find(table, member->string) && !text_equal(member->string, "capacity"))
            cJSON_AddItemToObject(section, member->string, cJSON_Duplicate(member, true));
    if (own)
        document_merge(section, own);
    cJSON_DeleteItemFromObjectCaseSensitive(hall, top->string);
    cJSON_AddItemToObject(hall, top->string, section);
    return section;
}

static bool read_own(Document *document, cJSON *section, const Param *site_table, const Param *table, void *spec) {
    for (const cJSON *member = section ? section->child : NULL; member; member = member->next)
        if (param_find(site_table, member->string) && !param_find(table, member->string))
            return document_reject(document, member,
                                   "\"%s\" is the same for the whole site\nmove it to the top-level \"%s\"",
                                   member->string, section->string);
    return section && param_read(document, section, table, spec);
}

static void choose_cdu_groups(Document *document, HallDesign *hall) {
    CoolingSpec *cooling = &hall->cooling;
    if (!json_get(hall->cooling_section, "cdu_redundancy")) {
        cooling->cdu_redundancy = cooling->racks_per_cdu ? CDUS_N : CDUS_N_PLUS_1;
        document_choose(document, hall->cooling_section, "cdu_redundancy", cooling->racks_per_cdu ? "N" : "N+1");
    }
    if (!cooling->cdus_per_group)
        cooling->cdus_per_group = cooling->cdu_redundancy == CDUS_N ? 1 : USUAL_GROUP_CDUS;
    param_choose_count(document, hall->cooling_section, "cdus_per_group", cooling->cdus_per_group);
}

static bool choose_counts(Document *document, HallDesign *hall) {
    static const uint32_t feeds[] = {
        [REDUNDANCY_N] = 1, [REDUNDANCY_N_PLUS_1] = 3, [REDUNDANCY_2N] = 2, [REDUNDANCY_4_MAKES_3] = 4};
    PowerSpec *power = &hall->power;
    CoolingSpec *cooling = &hall->cooling;
    if (power->feeds &&
        (power->redundancy == REDUNDANCY_N_PLUS_1 ? power->feeds < 2 : power->feeds != feeds[power->redundancy]))
        return document_reject(document, json_get(hall->power_section, "feeds"),
                               "%s does not go with the redundancy %s\nremove \"feeds\", or use N+1 with 2 to %d",
                               label_plural(power->feeds, "feed").text, json_text(hall->power_section, "redundancy"),
                               MOST_FEEDS);
    power->feeds = power->feeds ? power->feeds : feeds[power->redundancy];
    if (!json_get(hall->cooling_section, "spare_pumps"))
        cooling->spare_pumps = cooling->pumps > 1;
    choose_cdu_groups(document, hall);
    param_choose_count(document, hall->power_section, "feeds", power->feeds);
    param_choose_count(document, hall->cooling_section, "spare_pumps", cooling->spare_pumps);
    if (cooling->air_limit_c < cooling->air_supply_c + 5)
        return document_reject(document, json_get(hall->cooling_section, "air_limit"),
                               "the racks would turn off within 5 K of air_supply\nuse at least %g C",
                               cooling->air_supply_c + 5);
    return cooling->spare_pumps < cooling->pumps ||
           document_reject(document, json_get(hall->cooling_section, "spare_pumps"),
                           "every pump would stand by\nuse from 0 to %u", cooling->pumps - 1);
}

static bool read_hall(Design *design, Document *document, const DesignSetup *setup, const CoolingSpec *cooling,
                      size_t index) {
    const Hall *named = &design->cluster->halls.items[index];
    HallDesign *hall = &design->halls[index];
    cJSON *section = json_get(setup->halls, named->name);
    *hall = (HallDesign){.name = named->name,
                         .power_section = setup->power,
                         .cooling_section = setup->cooling,
                         .power = design->power.hall,
                         .cooling = *cooling,
                         .racks = named->racks};
    hall->power.capacity_w = 0;
    if (section) {
        hall->power_section = hall_section(document, section, setup->power, hall_power_params);
        hall->cooling_section = hall_section(document, section, setup->cooling, hall_cooling_params);
    }
    return (!section ||
            (read_own(document, hall->power_section, power_params, hall_power_params, &hall->power) &&
             read_own(document, hall->cooling_section, cooling_params, hall_cooling_params, &hall->cooling))) &&
           choose_counts(document, hall);
}

/* In a mixed site a cap may be above the limit of some of its GPUs, but not of all. */
static bool check_cap(const Design *design, Document *document, const HallDesign *hall, const Pool *pool,
                      const Envelope *envelope) {
    const double cap_w = hall->power.gpu_cap_w;
    const double least_w = envelope->least_share * pool->platform->gpu_power_w;
    double most_w = 0;
    LIST_EACH (other, design->cluster->pools)
        most_w = fmax(most_w, other->platform->gpu_power_w);
    return cap_w == 0 || (cap_w >= least_w * (1 - 1e-12) && cap_w <= most_w) ||
           document_reject(document, json_get(hall->power_section, "gpu_cap"),
                           "%g W is out of range for %s\nwrite a power from %g W to %g W", cap_w,
                           pool->platform_entry->name, least_w, pool->platform->gpu_power_w);
}

static bool add_zone(Design *design, Document *document, Catalog *catalog, Pool *pool, uint32_t first_rack) {
    const Platform *platform = pool->platform;
    const uint32_t index = pool->rack_halls.items[first_rack];
    HallDesign *hall = &design->halls[index];
    CatalogEntry *envelope =
        catalog_use(catalog, &envelope_kind, platform->envelope, param_place(pool->section, "platform"));
    if (!envelope || !check_cap(design, document, hall, pool, envelope->spec))
        return false;
    const SmoothingSpec *smoothing = &design->power.smoothing;
    const double nvswitch_w = platform->nvswitch_power_w * pool->parts[PART_NVSWITCH].count / pool_gpus(pool);
    Zone zone = {.pool = pool,
                 .hall = index,
                 .first_rack = first_rack,
                 .gpu = gpu_power_create(platform, envelope->spec, hall->power.gpu_cap_w, smoothing->floor_share),
                 .host_w = platform->host_power_w / platform->gpus_per_tray + nvswitch_w,
                 .conversion = (1 + platform->fan_share) / platform->shelf_efficiency,
                 .stored_j = isnan(smoothing->stored_j) ? platform->stored_j : smoothing->stored_j,
                 .liquid = platform->liquid_share > 0};
    const double slot_w = zone_slot_w(&zone, platform->gpu_power_w, true);
    zone.rack_w = slot_w * platform_rack_gpus(platform);
    zone.liquid_share =
        fmax(0, (platform->liquid_share * slot_w - platform->gpu_power_w) / fmax(1e-9, slot_w - platform->gpu_power_w));
    zone.gpu_j_k = zone.gpu.envelope->heat_capacity_j_k_kw * platform->gpu_power_w / 1000;
    LIST_PUSH(design->zones, zone);
    catalog_rely_on(envelope, zone.liquid ? "junction_rise" : "air_rise");
    return true;
}

static bool add_zones(Design *design, Document *document, Catalog *catalog) {
    LIST_EACH (pool, design->cluster->pools)
        for (uint32_t rack = 0; rack < pool_racks(pool); rack++) {
            if ((!rack || pool->rack_halls.items[rack] != pool->rack_halls.items[rack - 1]) &&
                !add_zone(design, document, catalog, pool, rack))
                return false;
            design->zones.items[design->zones.count - 1].racks++;
        }
    return true;
}

static const void *use(Catalog *catalog, const CatalogKind *kind, const cJSON *name) {
    const CatalogEntry *entry = catalog_use(catalog, kind, name->valuestring, name);
    return entry ? entry->spec : NULL;
}

static void choose_supply(const Design *design, HallDesign *hall) {
    LIST_EACH (zone, design->zones)
        if (zone->liquid && &design->halls[zone->hall] == hall) {
            const Platform *platform = zone->pool->platform;
            const double own_c = fmin(platform->design_supply_c, platform->max_supply_c);
            hall->cooling.supply_c = fmax(10, fmin(hall->cooling.supply_c, own_c));
        }
}

static void choose_tree(const Design *design, Document *document, HallDesign *hall) {
    if (!json_get(hall->power_section, "distribution")) {
        bool all_take_dc = hall->racks > 0;
        LIST_EACH (zone, design->zones)
            if (&design->halls[zone->hall] == hall && !zone->pool->platform->takes_800_vdc)
                all_take_dc = false;
        hall->power.distribution = all_take_dc ? TREE_800_VDC : TREE_AC;
        document_choose(document, hall->power_section, "distribution", tree_names[hall->power.distribution]);
    }
    for (const Param *param = tree_params[hall->power.distribution]; param->key; param++)
        if (!json_get(hall->power_section, param->key)) {
            document_choose(document, hall->power_section, param->key, param->fallback);
            REQUIRE(param_read_value(document, json_get(hall->power_section, param->key), param,
                                     (char *)&hall->power + param->offset));
        }
}

static bool read_spine_hall(Design *design, Document *document, const cJSON *section) {
    design->spine_hall = NO_INDEX;
    return !design->power.spine_hall ||
           cluster_read_hall(design->cluster, document, json_get(section, "spine_hall"), &design->spine_hall);
}

static bool design_loop(const Design *design, Document *document, Catalog *catalog, Zone *zone) {
    static const char *const figures[] = {"max_supply", "max_return", "pressure_drop", "coolant_volume"};
    HallDesign *hall = &design->halls[zone->hall];
    const Platform *platform = zone->pool->platform;
    const double gpus_w = platform->gpu_power_w * zone_rack_gpus(zone);
    const LoopSetup setup = {.cdu = use(catalog, &cdu_kind, json_get(hall->cooling_section, "cdu")),
                             .coolant = use(catalog, &coolant_kind, json_get(hall->cooling_section, "coolant")),
                             .pg25 = catalog_find(catalog, &coolant_kind, "pg25", NULL)->spec,
                             .water = catalog_find(catalog, &coolant_kind, "water", NULL)->spec,
                             .platform = platform,
                             .envelope = zone->gpu.envelope,
                             .spec = &hall->cooling,
                             .rack_heat_w = gpus_w + zone->liquid_share * (zone->rack_w - gpus_w)};
    if (!setup.cdu || !setup.coolant)
        return false;
    if (isnan(hall->cooling.supply_c))
        choose_supply(design, hall);
    if (hall->cooling.supply_c > platform->max_supply_c)
        document_warn(document, param_place(hall->cooling_section, "supply"),
                      "%s is rated for a supply of at most %g C\nit is simulated with the flow for that temperature",
                      zone->pool->platform_entry->name, platform->max_supply_c);
    if (hall->cooling.supply_c == platform->design_supply_c)
        catalog_rely_on(zone->pool->platform_entry, "design_supply");
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        catalog_rely_on(zone->pool->platform_entry, figures[i]);
    zone->loop = cdu_design(setup);
    return true;
}

static bool read(Design *design, Document *document, const DesignSetup *setup) {
    SiteCoolingSpec cooling = {.hall = {.supply_c = NAN, .facility_supply_c = NAN}};
    if (!specs_read_site_power(document, setup->power, &design->power) ||
        !param_read(document, setup->cooling, cooling_params, &cooling) ||
        !weather_read(document, setup->catalog, cooling.weather, setup->start_day, setup->duration_s, &design->weather))
        return false;
    for (size_t hall = 0; hall < design->hall_count; hall++)
        if (!read_hall(design, document, setup, &cooling.hall, hall))
            return false;
    if (!add_zones(design, document, setup->catalog) || !read_spine_hall(design, document, setup->power))
        return false;
    for (size_t hall = 0; hall < design->hall_count; hall++)
        choose_tree(design, document, &design->halls[hall]);
    bool liquid = false;
    LIST_EACH (zone, design->zones) {
        if (zone->liquid && !design_loop(design, document, setup->catalog, zone))
            return false;
        liquid = liquid || zone->liquid;
    }
    if (!liquid && json_get(setup->cooling, "supply"))
        document_warn(document, json_get(setup->cooling, "supply"),
                      "every rack is air-cooled, so no coolant is supplied\nset \"air_supply\" instead");
    return true;
}

Design *design_create(Document *document, DesignSetup setup) {
    Design *design = NEW(Design, 1);
    *design = (Design){.cluster = setup.cluster,
                       .fabrics = setup.fabrics,
                       .halls = NEW(HallDesign, setup.cluster->halls.count),
                       .hall_count = setup.cluster->halls.count};
    if (!read(design, document, &setup)) {
        design_destroy(design);
        return NULL;
    }
    design_size(design, document, &setup);
    const cJSON *schedule = json_get(setup.cooling, "schedule");
    const bool good = setup.fixed_set_points
                          ? set_points_check(document, schedule, design->cluster)
                          : set_points_read(document, schedule, design->cluster, setup.duration_s, &design->schedule);
    if (good)
        return design;
    design_destroy(design);
    return NULL;
}

void design_destroy(Design *design) {
    if (!design)
        return;
    LIST_EACH (zone, design->zones)
        gpu_power_destroy(&zone->gpu);
    set_points_destroy(&design->schedule);
    free(design->zones.items);
    free(design->weather.hours_c.items);
    free(design->halls);
    free(design);
}
