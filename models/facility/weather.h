/* The outside air, hour by hour.
 *
 * A record of a whole year or more starts on 1 January, is entered on the scenario's `start` and repeats. A shorter one
 * starts with the run, and must cover it. */
#pragma once

#include "models/catalog/catalog.h"

enum { HOURS_IN_YEAR = 8760, MOST_WEATHER_HOURS = 30 * 8784 };
#define HOUR_S 3600.0
#define COLDEST_AIR_C (-70.0)
#define HOTTEST_AIR_C 60.0

typedef struct {
    LIST(double) hours_c;
    size_t first; /* the hour in which the run starts */
} Weather;

/* A file's readings replace its name in `node`, so that the resolved scenario stands alone. */
bool weather_read(Document *document, Catalog *catalog, cJSON *node, uint32_t start_day, double duration_s,
                  Weather *weather);
bool weather_read_file(const char *path, Weather *weather, Error *error);

double weather_at_c(const Weather *weather, size_t hour_of_run);
double weather_hottest_c(const Weather *weather);
