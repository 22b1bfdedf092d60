#include "models/facility/breaker.h"

#include <math.h>

#define ROUNDING 1e-9

const Param trip_point_params[] = {
    {.key = "load", QUANTITY(TripPoint, load, UNIT_SHARE, 1.001, 1000), .help = "Load over the rating"},
    {.key = "time", QUANTITY(TripPoint, time_s, UNIT_TIME, 1e-3, 1e6), .help = "How long a cold breaker carries it"},
    {0},
};

bool breaker_read_curve(Document *document, const cJSON *list, TripCurve *curve) {
    const int count = cJSON_GetArraySize(list);
    if (count < 2 || count > MOST_TRIP_POINTS)
        return document_reject(document, list, "a trip curve cannot have %s\ngive from 2 to %d",
                               label_plural(count, "point").text, MOST_TRIP_POINTS);
    curve->count = 0;
    for (cJSON *node = list->child; node; node = node->next) {
        TripPoint *point = &curve->points[curve->count++];
        if (!param_read(document, node, trip_point_params, point))
            return false;
        if (point > curve->points && (point->load <= point[-1].load || point->time_s >= point[-1].time_s))
            return document_reject(document, node, "this point is out of order\nlist rising loads, with falling times");
    }
    return true;
}

static double trip_time_s(const TripCurve *curve, double load) {
    if (load <= 1 + ROUNDING)
        return INFINITY;
    const TripPoint *low = curve->points;
    while (low + 2 < curve->points + curve->count && load > low[1].load)
        low++;
    const double slope = log(low[1].time_s / low->time_s) / log((low[1].load - 1) / (low->load - 1));
    return fmax(ROUNDING, low->time_s * pow((load - 1) / (low->load - 1), slope));
}

double breaker_time_left_s(const Breaker *breaker, const TripCurve *curve) {
    return breaker->open ? INFINITY : (1 - breaker->wear) * trip_time_s(curve, breaker->load);
}

bool breaker_accrue(Breaker *breaker, const TripCurve *curve, double cooling_s, double seconds) {
    if (breaker->open || (breaker->load <= 1 && breaker->wear == 0))
        return false;
    const double time_s = trip_time_s(curve, breaker->load);
    breaker->wear = isinf(time_s) ? fmax(0, breaker->wear - seconds / cooling_s) : breaker->wear + seconds / time_s;
    breaker->open = breaker->wear >= 1 - ROUNDING;
    breaker->wear = breaker->open ? 0 : breaker->wear;
    return breaker->open;
}
