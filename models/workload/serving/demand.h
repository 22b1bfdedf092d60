/* The traffic of a serving job: who asks, when, and for how many tokens.
 *
 * Users either stay at a fixed number, each asking again when answered; or come at random, at a rate that follows the
 * day and its spikes; or come as a trace says. Each may chain several calls, as an agent does.
 *
 * Checked: in tests/models/workload/serving/demand_test.c. */
#pragma once

#include "models/workload/traces/request_trace.h"
#include "sim/engine/clock.h"
#include "sim/engine/random.h"
#include "sim/input/param.h"

#define USUAL_PEAK_S (14 * 3600.0) /* of the daily cycle */

typedef struct {
    double at_s, length_s, factor;
} Surge;

typedef struct {
    double input, output;
    double reused; /* the part of the input that an earlier request has already had */
} Lengths;

typedef struct {
    Distribution input, output, calls, think;
    uint32_t concurrency, rounds, shared_prefix;
    double rate, swing, peak_s, timeout_s;
    const char *file;
    cJSON *surge_list;
    LIST(Surge) surges;
    TraceOptions playing;
    RequestTrace trace;
    Lengths mean; /* of a request */
    double mean_calls, mean_think_s;
    double quit_share; /* see demand_cut_chains */
    bool uniform;      /* every request has the same lengths */
} Demand;

extern const Param demand_params[];

/* The document owns what it allocates. */
bool demand_read(Document *document, cJSON *section, Demand *demand);
/* Returns the users that arrive each second from `now` on, and sets `until` to when this rate next changes. */
double demand_rate(const Demand *demand, TimeNs now, TimeNs *until);
/* The mean requests a second of a trace, over its first `seconds` or as long as it lasts. */
double demand_traced_per_s(const Demand *demand, double seconds);
/* Requests a second: for a rate, at its highest between two times; for a trace, on average. 0 for a concurrency. */
double demand_peak_per_s(const Demand *demand, TimeNs from, TimeNs until);
/* For sampling an overload: makes `quit_share` of the users quit after each call, and updates the mean lengths to
 * match. */
void demand_cut_chains(Demand *demand, double quit_share);
/* Whether a user who has calls left makes the next. */
bool demand_goes_on(const Demand *demand, RandomStream *stream);
/* Draws a whole number, which is at least 1. */
uint32_t demand_draw(RandomStream *stream, const Distribution *distribution);
