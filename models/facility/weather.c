#include "models/facility/weather.h"

#include "models/catalog/equipment.h"
#include "sim/engine/random.h"

#include <gsl/gsl_randist.h>
#include <gsl/gsl_statistics.h>
#include <math.h>
#include <string.h>

#define SPELL_HOURS 48.0 /* how long a warm or cold spell is remembered; assumed */

/* Two cosines, and spells that wander about them. They do not follow the seed, so a climate is one fixed year. */
static void make_year(const Climate *climate, Weather *weather) {
    RandomStream stream = random_stream(0, "weather", "");
    const gsl_rng generator = random_generator(&stream);
    const double memory = exp(-1 / SPELL_HOURS);
    double spell = 0;
    for (int hour = 0; hour < HOURS_IN_YEAR; hour++) {
        spell = memory * spell + gsl_ran_gaussian(&generator, sqrt(1 - memory * memory));
        const double air_c = climate->mean_c + climate->spread_k * spell +
                             climate->seasonal_k * cos(2 * M_PI * (hour - 24 * climate->warmest_day) / HOURS_IN_YEAR) +
                             climate->daily_k * cos(2 * M_PI * (hour - climate->warmest_hour) / 24);
        LIST_PUSH(weather->hours_c, fmin(HOTTEST_AIR_C, fmax(COLDEST_AIR_C, air_c)));
    }
}

static bool import(Document *document, cJSON *node, Weather *weather) {
    Error error;
    if (!weather_read_file(document_file_named(document, node), weather, &error))
        return document_reject(document, node, "%s", error.text);
    json_reset(node, cJSON_Array);
    LIST_EACH (air_c, weather->hours_c)
        cJSON_AddItemToArray(node, cJSON_CreateNumber(*air_c));
    return true;
}

static bool read_hour(Document *document, cJSON *node, Unit unit, Weather *weather) {
    LIST_PUSH(weather->hours_c, 0);
    return param_read_value(document, node,
                            &(Param){.type = PARAM_QUANTITY, .unit = unit, .min = COLDEST_AIR_C, .max = HOTTEST_AIR_C},
                            &weather->hours_c.items[weather->hours_c.count - 1]);
}

static bool is_temperature(const cJSON *node) {
    char *end = NULL;
    if (cJSON_IsString(node))
        strtod(node->valuestring, &end);
    return !end || (end > node->valuestring && end[-1] != '.' && !strpbrk(end, "./"));
}

static bool read_record(Document *document, Catalog *catalog, cJSON *node, Weather *weather) {
    if (cJSON_IsArray(node)) {
        for (cJSON *hour = node->child; hour; hour = hour->next)
            if (!read_hour(document, hour, UNIT_NONE, weather))
                return false;
        return true;
    }
    if (strpbrk(node->valuestring, "./"))
        return import(document, node, weather);
    const CatalogEntry *climate = catalog_use(catalog, &climate_kind, node->valuestring, node);
    if (climate)
        make_year(climate->spec, weather);
    return climate != NULL;
}

bool weather_read(Document *document, Catalog *catalog, cJSON *node, uint32_t start_day, double duration_s,
                  Weather *weather) {
    if (!cJSON_IsArray(node) && is_temperature(node))
        return read_hour(document, node, UNIT_TEMPERATURE, weather);
    if (!read_record(document, catalog, node, weather))
        return false;
    const size_t hours = weather->hours_c.count;
    weather->first = hours >= HOURS_IN_YEAR ? 24 * (size_t)start_day : 0;
    return hours >= HOURS_IN_YEAR || (double)hours * HOUR_S >= duration_s ||
           document_reject(document, node,
                           "the weather covers %s, and the run lasts %s\ngive the whole run, or a whole year",
                           label_plural((double)hours, "hour").text, units_format(duration_s, UNIT_TIME).text);
}

double weather_at_c(const Weather *weather, size_t hour_of_run) {
    return weather->hours_c.items[(weather->first + hour_of_run) % weather->hours_c.count];
}

double weather_hottest_c(const Weather *weather) {
    return gsl_stats_max(weather->hours_c.items, 1, weather->hours_c.count);
}
