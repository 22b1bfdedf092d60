#include "analysis/plan/climate.h"

#include <gsl/gsl_sort_double.h>

enum { HOURS_IN_DAY = 24 };

bool climate_choose(Document *document, World *world, SiteClimate *climate) {
    cJSON *cooling = json_get(world->expansion.first, "cooling");
    *climate = (SiteClimate){.assumed = !json_get(cooling, "weather")};
    if (climate->assumed)
        document_choose(document, cooling, "weather", DESIGN_CLIMATE);
    return weather_read(document, world->catalog, json_get(cooling, "weather"), 0, 0, &climate->weather);
}

void climate_destroy(SiteClimate *climate) {
    free(climate->weather.hours_c.items);
}

/* The hours of a run, from the coolest to the warmest, were its days spaced evenly through the record. The caller frees
 * them. */
static size_t *rank_hours(const Weather *weather, size_t hours) {
    const double days = ceil((double)hours / HOURS_IN_DAY);
    const double days_in_record = (double)weather->hours_c.count / HOURS_IN_DAY;
    double *pattern_c = NEW(double, hours);
    size_t *ranked = NEW(size_t, hours);
    for (size_t hour = 0; hour < hours; hour++) {
        const size_t day = hour / HOURS_IN_DAY;
        const size_t day_in_record = (size_t)(((double)day + 0.5) / days * days_in_record);
        pattern_c[hour] = weather_at_c(weather, day_in_record * HOURS_IN_DAY + hour % HOURS_IN_DAY);
    }
    gsl_sort_index(ranked, pattern_c, 1, hours);
    free(pattern_c);
    return ranked;
}

/* The mean of a sorted record from position `from` to `to`, which need not be whole. */
static double band_mean_c(const double *sorted_c, size_t count, double from, double to) {
    double sum = 0;
    for (size_t at = (size_t)from; at < count && (double)at < to; at++)
        sum += sorted_c[at] * (fmin(to, (double)at + 1) - fmax(from, (double)at));
    return fmin(sorted_c[count - 1], fmax(sorted_c[0], sum / (to - from)));
}

void climate_set_typical_hours(const SiteClimate *climate, double window_s, cJSON *cooling) {
    const Weather *weather = &climate->weather;
    const size_t count = weather->hours_c.count;
    const size_t hours = (size_t)ceil(window_s / HOUR_S);
    if (count == 1 || (count >= HOURS_IN_YEAR && hours + 1 >= HOURS_IN_YEAR))
        return; /* the weather never changes, or the run lives through a whole year of it */
    const double band = (double)count / (double)hours;
    double *sorted_c = memory_copy(weather->hours_c.items, count, sizeof(double));
    double *typical_c = NEW(double, hours + 1);
    size_t *ranked = rank_hours(weather, hours);
    gsl_sort(sorted_c, 1, count);
    for (size_t rank = 0; rank < hours; rank++)
        typical_c[ranked[rank]] = band_mean_c(sorted_c, count, (double)rank * band, (double)(rank + 1) * band);
    /* The run ends before this hour. It is there because the plant is sized for the hottest hour of its weather. */
    typical_c[hours] = sorted_c[count - 1];
    cJSON_ReplaceItemInObjectCaseSensitive(cooling, "weather",
                                           memory_checked(cJSON_CreateDoubleArray(typical_c, (int)hours + 1)));
    free(ranked);
    free(typical_c);
    free(sorted_c);
}

Label climate_caution(const SiteClimate *climate) {
    if (!climate->assumed)
        return (Label){.text = {0}};
    return label_format("No weather is given, so fit is judged on a design summer: the \"" DESIGN_CLIMATE
                        "\" climate, whose hottest hour is %s. Set cooling.weather to the site's own.",
                        units_format(weather_hottest_c(&climate->weather), UNIT_TEMPERATURE).text);
}
