#include "analysis/plan/limits.h"

#include "models/facility/needs.h"
#include "sim/base/integers.h"

#define USUAL_STORAGE_BYTES 1e12
#define ROUNDING 1e-9

const LimitInfo limit_infos[LIMITS] = {
    [LIMIT_LEAF_PORTS] = {.key = "leaf_ports", .label = "Leaf ports", .unit = UNIT_NONE, .judged = true},
    [LIMIT_SPINE_PORTS] = {.key = "spine_ports", .label = "Spine ports", .unit = UNIT_NONE, .judged = true},
    [LIMIT_SITE_POWER] =
        {.key = "site_power", .label = "Site power", .unit = UNIT_POWER, .judged = true, .trips_breakers = true},
    [LIMIT_HALL_POWER] = {.key = "hall_power",
                          .label = "Hall power",
                          .unit = UNIT_POWER,
                          .judged = true,
                          .trips_breakers = true,
                          .feels_other_halls = true},
    [LIMIT_FEED_POWER] = {.key = "feed_power",
                          .label = "Power on a feed",
                          .unit = UNIT_POWER,
                          .judged = true,
                          .trips_breakers = true,
                          .feels_other_halls = true},
    [LIMIT_BUSWAY_POWER] = {.key = "busway_power",
                            .label = "Power on a busway",
                            .unit = UNIT_POWER,
                            .judged = true,
                            .trips_breakers = true,
                            .feels_other_halls = true},
    [LIMIT_CDU_HEAT] =
        {.key = "cdu_heat", .label = "Heat on a CDU", .unit = UNIT_POWER, .judged = true, .feels_other_halls = true},
    [LIMIT_CDU_FLOW] = {.key = "cdu_flow",
                        .label = "Flow through a CDU",
                        .unit = UNIT_FLOW,
                        .judged = true,
                        .feels_other_halls = true},
    [LIMIT_AIR_COOLING] =
        {.key = "air_cooling", .label = "Air cooling", .unit = UNIT_POWER, .judged = true, .feels_other_halls = true},
    [LIMIT_HEAT_REJECTION] = {.key = "heat_rejection",
                              .label = "Heat rejection",
                              .unit = UNIT_POWER,
                              .judged = true,
                              .feels_other_halls = true},
    [LIMIT_POSITIONS] = {.key = "positions", .label = "Rack positions", .unit = UNIT_NONE, .judged = true},
    [LIMIT_FLOOR_LOAD] = {.key = "floor_load", .label = "Floor load", .unit = UNIT_MASS, .judged = true},
    [LIMIT_STORAGE] = {.key = "storage", .label = "Storage space", .unit = UNIT_BYTES, .judged = true},
    [LIMIT_SITE_POWER_PEAK] = {.key = "site_power_peak", .label = "Site power at peak", .unit = UNIT_POWER},
    [LIMIT_HALL_POWER_PEAK] = {.key = "hall_power_peak", .label = "Hall power at peak", .unit = UNIT_POWER},
    [LIMIT_FEED_LOST] = {.key = "feed_lost", .label = "A feed, with one lost", .unit = UNIT_POWER},
    [LIMIT_STORAGE_WRITES] = {.key = "storage_writes", .label = "Checkpoint writes", .unit = UNIT_BYTE_RATE},
};

#define AMOUNTS(suffix, its_unit, what)                                                           \
    {"need" suffix, .unit = (its_unit), .help = "What it needs of " what}, {                      \
        "capacity" suffix, .unit = (its_unit), .help = "What there is of that; null for no limit" \
    }

/* For the reference and for checks. Each limit has the pair that suits it. */
const Metric limit_metrics[] = {
    AMOUNTS("", UNIT_NONE, "leaf_ports, spine_ports or positions"),
    AMOUNTS("_w", UNIT_POWER,
            "site_power, hall_power, either with _peak, feed_power, feed_lost, busway_power, cdu_heat, air_cooling or "
            "heat_rejection"),
    AMOUNTS("_m3_s", UNIT_FLOW, "cdu_flow"),
    AMOUNTS("_kg", UNIT_MASS, "floor_load"),
    AMOUNTS("_bytes", UNIT_BYTES, "storage"),
    AMOUNTS("_Bps", UNIT_BYTE_RATE, "storage_writes"),
    {.key = "headroom",
     .unit = UNIT_SHARE,
     .help = "The share of the capacity that is left; negative if it is exceeded"},
    {0},
};

const char *limit_suffix(LimitKind kind) {
    static const char *const suffixes[] = {[UNIT_NONE] = "",    [UNIT_POWER] = "_w",     [UNIT_FLOW] = "_m3_s",
                                           [UNIT_MASS] = "_kg", [UNIT_BYTES] = "_bytes", [UNIT_BYTE_RATE] = "_Bps"};
    return suffixes[limit_infos[kind].unit];
}

static double strain(const Limit *limit) {
    return limit->need > 0 ? limit->need / limit->capacity : 0;
}

static bool is_exceeded(const Limit *limit) {
    return limit->applies && strain(limit) > 1 + ROUNDING;
}

/* One that is exceeded comes first, and then one that the scenario gives. */
void limits_consider(Limits *limits, LimitKind kind, Limit limit) {
    const Limit *held = &limits->all[kind];
    limit.applies = true;
    const int rank = 2 * is_exceeded(&limit) + limit.given;
    const int held_rank = 2 * is_exceeded(held) + held->given;
    if (!held->applies || rank > held_rank ||
        (rank == held_rank &&
         (strain(&limit) > strain(held) || (strain(&limit) == strain(held) && limit.need > held->need))))
        limits->all[kind] = limit;
}

LimitKind limits_worst(const Limits *limits) {
    LimitKind worst = LIMITS;
    for (LimitKind kind = 0; kind < LIMITS; kind++)
        if (limit_infos[kind].judged && is_exceeded(&limits->all[kind]) &&
            (worst == LIMITS || strain(&limits->all[kind]) > strain(&limits->all[worst])))
            worst = kind;
    return worst;
}

typedef struct {
    const Expansion *expansion;
    size_t phase;
    const Site *site;
    const cJSON *asked;
    Arena *arena;
    Limits limits;
} LimitSurvey;

/* Of the pools that share a hall, the one that is shortest stands for it. */
static void add_shortage(LimitSurvey *survey, LimitKind kind, Limit limit) {
    Shortage **place = &survey->limits.shortages;
    for (; *place && (*place)->kind <= kind; place = &(*place)->next)
        if ((*place)->kind == kind && text_equal((*place)->limit.where, limit.where)) {
            if (strain(&limit) > strain(&(*place)->limit))
                (*place)->limit = limit;
            return;
        }
    *place = arena_adopt(survey->arena,
                         memory_copy(&(Shortage){.kind = kind, .limit = limit, .next = *place}, 1, sizeof(Shortage)));
}

static void add_limit(LimitSurvey *survey, LimitKind kind, Limit limit) {
    limit.applies = true;
    limits_consider(&survey->limits, kind, limit);
    if (limit_infos[kind].judged && is_exceeded(&limit))
        add_shortage(survey, kind, limit);
}

/* Rounded up to three digits. */
static const char *enough(const LimitSurvey *survey, double value, double unit, const char *symbol) {
    const double grain = pow(10, floor(log10(fmax(1e-9, value / unit))) - 2);
    return arena_format(survey->arena, "%.12g %s", ceil(value / unit / grain) * grain, symbol);
}

static const char *enough_w(const LimitSurvey *survey, double power_w) {
    return power_w < 1e6 ? enough(survey, fmax(1e3, power_w), 1e3, "kW") : enough(survey, power_w, 1e6, "MW");
}

static const char *key_in_phase(const LimitSurvey *survey, const char *key) {
    return arena_format(survey->arena, "%s", expansion_key(survey->expansion, survey->phase, key).text);
}

/* A key of a hall, which may also stand at the top level unless it is the hall's `own`. */
static void add_for_hall(LimitSurvey *survey, LimitKind kind, const char *hall, const char *key, bool own,
                         Limit limit) {
    const cJSON *section = json_get(json_get(survey->asked, "halls"), hall);
    limit.given = limit.given || json_find(section, key) || (!own && json_find(survey->asked, key));
    limit.where = arena_format(survey->arena, "%s", hall);
    limit.key = key_in_phase(survey, section || own ? label_format("halls.%s.%s", hall, key).text : key);
    add_limit(survey, kind, limit);
}

static bool gives(const LimitSurvey *survey, const Pool *pool, const char *path) {
    return json_find(json_get(json_find(survey->asked, "cluster.pools"), pool->name), path) ||
           json_find(survey->asked, path);
}

static void add_for_pool(LimitSurvey *survey, LimitKind kind, const Pool *pool, const char *key, Limit limit) {
    const cJSON *own = json_get(json_find(survey->asked, "cluster.pools"), pool->name);
    const Label path = label_format("fabric.%s", key);
    limit.given = limit.given || gives(survey, pool, path.text);
    limit.where = arena_format(survey->arena, "%s", pool->name);
    limit.key = !own || (survey->phase && survey->expansion->phases.items[survey->phase].pool == pool->index)
                    ? key_in_phase(survey, path.text)
                    : arena_format(survey->arena, "cluster.pools.%s.%s", pool->name, path.text);
    add_limit(survey, kind, limit);
}

double limits_storage_bytes(const Fabric *fabric) {
    const double each_bytes = fabric->wiring.spec.storage.gpu_bytes;
    return pool_gpus(fabric->links->pool) * (each_bytes > 0 ? each_bytes : USUAL_STORAGE_BYTES);
}

static double or_unlimited(double capacity) {
    return capacity > 0 ? capacity : INFINITY;
}

/* Where the scenario fixes a size or a shape, the ports are those of the most racks that it allows. Otherwise they are
 * those of the switches as sized. */
static void survey_pool(LimitSurvey *survey, const Pool *pool) {
    const Fabric *fabric = survey->site->fabrics[pool->index];
    const Wiring *wiring = &fabric->wiring;
    const double planes = wiring->spec.planes, ports = platform_rack_gpus(pool->platform) * planes,
                 uplinks = ports / wiring->spec.oversubscription, space_bytes = limits_storage_bytes(fabric);
    const bool bounded = wiring->most_racks < MOST_GPUS / platform_rack_gpus(pool->platform);
    add_for_pool(survey, LIMIT_LEAF_PORTS, pool, "built_for_racks",
                 (Limit){.need = ports * pool_racks(pool),
                         .capacity = gives(survey, pool, "fabric.built_for_racks")
                                         ? ports * wiring->asked_racks
                                         : planes * wiring->leaves * wiring->trays_per_leaf,
                         .value = arena_format(survey->arena, "%u", pool_racks(pool))});
    add_for_pool(survey, LIMIT_SPINE_PORTS, pool, "tiers",
                 (Limit){.given = bounded,
                         .need = bounded ? uplinks * wiring->spec.built_for_racks
                                         : planes * wiring->leaves * wiring->leaf_uplinks,
                         .capacity = bounded
                                         ? uplinks * wiring->most_racks
                                         : planes * wiring->pods * wiring->pod_spines * wiring->spec.spine_downlinks,
                         .value = gives(survey, pool, "fabric.tiers") && wiring->spec.tiers == 3 ? "3" : NULL});
    add_for_pool(survey, LIMIT_STORAGE, pool, "storage.capacity",
                 (Limit){.need = space_bytes,
                         .capacity = or_unlimited(wiring->spec.storage.capacity_bytes),
                         .value = enough(survey, space_bytes, 1e12, "TB")});
}

static void survey_zone(LimitSurvey *survey, const Zone *zone) {
    const HallDesign *hall = &survey->site->design->halls[zone->hall];
    const RackNeeds rack = needs_of_rack(survey->site->design, zone);
    const double on_cdu = smaller(zone->racks, zone->racks_per_cdu);
    const double busway_w = smaller(zone->racks, hall->power.racks_per_busway) * rack.power_w *
                            divide_up(zone->shelves, hall->power.feeds) / zone->shelves;
    add_for_hall(survey, LIMIT_BUSWAY_POWER, hall->name, "power.busway_rating", false,
                 (Limit){.need = busway_w, .capacity = zone->busway_rating_w, .value = enough_w(survey, busway_w)});
    if (!zone->liquid)
        return;
    const char *most = arena_format(survey->arena, "%u", cdu_most_racks(&zone->loop));
    add_for_hall(survey, LIMIT_CDU_HEAT, hall->name, "cooling.racks_per_cdu", false,
                 (Limit){.need = on_cdu * rack.water_w, .capacity = zone->loop.setup.cdu->duty_w, .value = most});
    add_for_hall(survey, LIMIT_CDU_FLOW, hall->name, "cooling.racks_per_cdu", false,
                 (Limit){.need = on_cdu * zone->loop.rack_flow_m3_s,
                         .capacity = zone->loop.setup.cdu->flow_m3_s,
                         .value = most});
}

/* The chillers cool the air first, and then what the dry coolers leave of the water. */
static void survey_cooling(LimitSurvey *survey, const HallDesign *hall, const HallNeeds *needs) {
    const CoolingSpec *spec = &hall->cooling;
    const double chillers_w = spec->chillers * spec->chiller_rating_w,
                 left_w = fmax(0, needs->water_w - needs->coolers_w);
    const char *rating = enough_w(survey, (needs->air_w + (spec->chill_water ? left_w : 0)) / spec->chillers);
    add_for_hall(survey, LIMIT_AIR_COOLING, hall->name, "cooling.chiller_rating", false,
                 (Limit){.need = needs->air_w, .capacity = chillers_w, .value = rating});
    if (needs->water_w > 0)
        add_for_hall(
            survey, LIMIT_HEAT_REJECTION, hall->name,
            spec->chill_water ? "cooling.chiller_rating" : "cooling.chill_water", false,
            (Limit){.need = needs->water_w,
                    .capacity = needs->coolers_w + (spec->chill_water ? fmax(0, chillers_w - needs->air_w) : 0),
                    .value = spec->chill_water ? rating : "true"});
}

static HallNeeds survey_hall(LimitSurvey *survey, size_t index) {
    const Design *design = survey->site->design;
    const HallDesign *hall = &design->halls[index];
    const Hall *room = &survey->site->cluster->halls.items[index];
    const HallNeeds needs = needs_of_hall(design, index, 0);
    const double capacity_w = or_unlimited(hall->power.capacity_w);
    const double feed_w = needs.input_w / hall->power.feeds;
    double weight_kg = 0;
    LIST_EACH (zone, design->zones)
        weight_kg += zone->hall == index ? zone->racks * zone->pool->platform->rack_weight_kg : 0;
    add_for_hall(survey, LIMIT_HALL_POWER, hall->name, "power.capacity", true,
                 (Limit){.need = needs.meter_w, .capacity = capacity_w, .value = enough_w(survey, needs.meter_w)});
    add_for_hall(survey, LIMIT_HALL_POWER_PEAK, hall->name, "power.capacity", true,
                 (Limit){.need = needs.peak_w, .capacity = capacity_w});
    add_for_hall(survey, LIMIT_FEED_POWER, hall->name, "power.feed_rating", false,
                 (Limit){.need = feed_w, .capacity = hall->power.feed_rating_w, .value = enough_w(survey, feed_w)});
    add_for_hall(survey, LIMIT_FEED_LOST, hall->name, "power.feed_rating", false,
                 (Limit){.need = needs.input_w * hall->lost_feed_share,
                         .capacity = hall->power.feeds > 1 ? hall->power.feed_rating_w : 0});
    add_for_hall(survey, LIMIT_POSITIONS, hall->name, "positions", true,
                 (Limit){.need = room->racks,
                         .capacity = or_unlimited(room->positions),
                         .value = arena_format(survey->arena, "%u", room->racks)});
    add_for_hall(survey, LIMIT_FLOOR_LOAD, hall->name, "floor_load", true,
                 (Limit){.need = weight_kg,
                         .capacity = or_unlimited(room->floor_load_kg),
                         .value = enough(survey, weight_kg, 1, "kg")});
    survey_cooling(survey, hall, &needs);
    return needs;
}

static bool power_suffices(const Design *design, double gpu_cap_w) {
    double site_w = 0;
    for (size_t index = 0; index < design->hall_count; index++) {
        const double hall_w = needs_of_hall(design, index, gpu_cap_w).meter_w;
        site_w += hall_w;
        if (hall_w > or_unlimited(design->halls[index].power.capacity_w))
            return false;
    }
    return site_w <= design->power.hall.capacity_w;
}

/* In whole watts. A level rounds a cap down, so each is tried one level higher. */
static double highest_cap_w(const Design *design) {
    double fitting = 0, failing = 0, step_w = 0;
    LIST_EACH (zone, design->zones) {
        fitting = fmax(fitting, ceil(gpu_power_busy_w(&zone->gpu, 0)));
        failing = fmax(failing, zone->gpu.cap_w);
        step_w = fmax(step_w, zone->gpu.limit_w / FULL_LEVEL);
    }
    if (power_suffices(design, 0) || !power_suffices(design, fitting + step_w))
        return NAN;
    while (failing - fitting > 1) {
        const double middle = floor((fitting + failing) / 2);
        *(power_suffices(design, middle + step_w) ? &fitting : &failing) = middle;
    }
    return fitting;
}

Limits limits_assess(const Expansion *expansion, size_t phase, const Site *site, const cJSON *asked, Arena *arena) {
    const Design *design = site->design;
    LimitSurvey survey = {.expansion = expansion,
                          .phase = phase,
                          .site = site,
                          .asked = asked,
                          .arena = arena,
                          .limits = {.gpu_cap_w = highest_cap_w(design)}};
    HallNeeds total = {0};
    LIST_EACH (pool, site->cluster->pools)
        if (pool_racks(pool))
            survey_pool(&survey, pool);
    LIST_EACH (zone, design->zones)
        survey_zone(&survey, zone);
    for (size_t index = 0; index < design->hall_count; index++) {
        const HallNeeds needs = design->halls[index].racks ? survey_hall(&survey, index) : (HallNeeds){0};
        total = (HallNeeds){.meter_w = total.meter_w + needs.meter_w, .peak_w = total.peak_w + needs.peak_w};
    }
    Limit power = {.given = json_find(asked, "power.capacity") != NULL,
                   .need = total.meter_w,
                   .capacity = design->power.hall.capacity_w,
                   .where = "",
                   .key = key_in_phase(&survey, "power.capacity"),
                   .value = enough_w(&survey, total.meter_w)};
    add_limit(&survey, LIMIT_SITE_POWER, power);
    power.need = total.peak_w;
    add_limit(&survey, LIMIT_SITE_POWER_PEAK, power);
    return survey.limits;
}

Label limits_advice(const Limits *limits, LimitKind kind, const Limit *limit) {
    if (!limit->value)
        return label_format("use more planes, or a larger switch");
    const bool may_cap = (kind == LIMIT_SITE_POWER || kind == LIMIT_HALL_POWER) && !isnan(limits->gpu_cap_w);
    return label_format("set %s to %s%s", limit->key, limit->value,
                        may_cap ? label_format(", or cap the GPUs at %.0f W", limits->gpu_cap_w).text : "");
}

static void write_limit(LimitKind kind, const Limit *limit, cJSON *entry) {
    const Label need = label_format("need%s", limit_suffix(kind));
    const Label capacity = label_format("capacity%s", limit_suffix(kind));
    const double values[] = {limit->need, limit->capacity, isinf(limit->capacity) ? NAN : 1 - strain(limit)};
    metric_write((const Metric[]){{.key = need.text, .offset = 0},
                                  {.key = capacity.text, .offset = sizeof(double)},
                                  {.key = "headroom", .offset = 2 * sizeof(double)},
                                  {0}},
                 values, entry);
    cJSON_AddBoolToObject(entry, "given", limit->given);
    cJSON_AddBoolToObject(entry, "judged", limit_infos[kind].judged);
    cJSON_AddStringToObject(entry, "where", limit->where);
}

void limits_write(const Limits *limits, cJSON *phase) {
    cJSON *section = json_section(phase, "limits"), *list = cJSON_AddArrayToObject(phase, "shortages");
    for (LimitKind kind = 0; kind < LIMITS; kind++)
        if (limits->all[kind].applies)
            write_limit(kind, &limits->all[kind], json_section(section, limit_infos[kind].key));
    for (const Shortage *shortage = limits->shortages; shortage; shortage = shortage->next) {
        const Limit *limit = &shortage->limit;
        cJSON *entry = json_append_object(list);
        cJSON_AddStringToObject(entry, "limit", limit_infos[shortage->kind].key);
        write_limit(shortage->kind, limit, entry);
        cJSON_AddStringToObject(entry, "advice", limits_advice(limits, shortage->kind, limit).text);
        cJSON_AddStringToObject(entry, "key", limit->value ? limit->key : "");
        cJSON_AddStringToObject(entry, "value", limit->value ? limit->value : "");
    }
}
