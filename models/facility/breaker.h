/* A breaker that trips on an inverse-time curve.
 *
 * Method:  an overload uses up dt / (its trip time); at or below the rating that wear fades. Between and beyond the
 *          table's points, the trip time is a power of the excess over the rating.
 * Checked: against its table, in tests/models/facility/power_test.c. */
#pragma once

#include "sim/engine/queue.h"
#include "sim/input/param.h"

enum { MOST_TRIP_POINTS = 16 };

typedef struct {
    double load;   /* as a multiple of the breaker's rating */
    double time_s; /* until it trips at this load */
} TripPoint;

typedef struct {
    TripPoint points[MOST_TRIP_POINTS];
    size_t count;
} TripCurve;

/* A zeroed breaker is closed and cold. */
typedef struct {
    double load, wear;
    bool open;
    uint32_t trips_in_a_row;
    TimeNs closed_at;
    EventTicket reset;
} Breaker;

extern const Param trip_point_params[];

bool breaker_read_curve(Document *document, const cJSON *list, TripCurve *curve);
/* The time until the breaker trips at its present load; INFINITY if it never will. */
double breaker_time_left_s(const Breaker *breaker, const TripCurve *curve);
/* Lets `seconds` pass, and returns true if the breaker has just tripped. Wear fades in `cooling_s`. */
bool breaker_accrue(Breaker *breaker, const TripCurve *curve, double cooling_s, double seconds);
